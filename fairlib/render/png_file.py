"""Pixels as a PNG file (ISO/IEC 15948).

Pillow tries five filters on every row and cannot be told not to. For a chart's flat colours that takes three times
as long, and gives no smaller a file.
"""

import struct
import zlib

import numpy as np

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BITS, _RGB, _NO_FILTER, _IN_METRES = 8, 2, 0, 1
_METRES_IN_AN_INCH = 0.0254


def png_file(pixels: np.ndarray, dpi: int) -> bytes:
    """`pixels` holds bytes by row, column, and red, green or blue."""
    height, width, _ = pixels.shape
    rows = np.insert(pixels.reshape(height, -1), 0, _NO_FILTER, axis=1)
    density = round(dpi / _METRES_IN_AN_INCH)
    chunks = [
        _chunk(b"IHDR", struct.pack(">IIBB3x", width, height, _BITS, _RGB)),
        _chunk(b"pHYs", struct.pack(">IIB", density, density, _IN_METRES)),
        _chunk(b"IDAT", zlib.compress(rows.data, level=1)),
        _chunk(b"IEND", b""),
    ]
    return b"".join([_SIGNATURE, *chunks])


def _chunk(name: bytes, content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))
