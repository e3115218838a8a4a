"""Take one table out of gzip, bzip2, xz or zip."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from fairlib.errors import InputError, listed, quoted
from fairlib.table.limits import MAX_BYTES, USE_ENGINE, check_limit

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
_STREAMS: dict[str, tuple[bytes, Callable[[io.BytesIO], Any]]] = {
    "gzip": (GZIP, gzip.open),
    "bzip2": (rb"BZh[1-9]1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
}
_MOST_LAYERS = 3
_MOST_GZIP_RATIO = 1100
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)
_ENCRYPTED = 0x1
_ABOUT_THE_DATA = re.compile(r"(?i)^(read.?me|licen[cs]e|code.?book)|\.(md|pdf|docx?|rtf|html?|names|png|jpe?g)$")
_OPEN_DOCUMENT = b"mimetypeapplication/vnd.oasis.opendocument."
_DOCUMENTS = {"word/document.xml": "a Word document", "ppt/presentation.xml": "a PowerPoint presentation"}


def is_packed(head: bytes) -> bool:
    return head.startswith(ZIP) or _stream_of(head) is not None


def unpack(content: bytes) -> tuple[bytes, list[str]]:
    """The file inside, with notes. A workbook is a zip too, and stays as it is."""
    notes: list[str] = []
    for _ in range(_MOST_LAYERS + 1):
        if stream := _stream_of(content):
            content = _decompress(content, stream)
        elif content.startswith(ZIP) and (inside := _unzip(content, notes)) is not None:
            content = inside
        else:
            return content, notes
    raise InputError("This is an archive inside other archives. Unpack it, and open the table.")


def _stream_of(content: bytes) -> str | None:
    return next((name for name, (start, _) in _STREAMS.items() if re.match(start, content)), None)


def _decompress(content: bytes, stream: str) -> bytes:
    """Measure first, holding nothing, so that a small file that unpacks to a vast one is refused."""
    try:
        with _STREAMS[stream][1](io.BytesIO(content)) as packed:
            if stream != "gzip" or len(content) * _MOST_GZIP_RATIO > MAX_BYTES:
                check_limit(packed.seek(MAX_BYTES + 1), MAX_BYTES, "bytes after decompression", USE_ENGINE)
                packed.seek(0)
            return packed.read()
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"The {stream} file is damaged or cut short ({error}). Copy it again.") from None


def _unzip(content: bytes, notes: list[str]) -> bytes | None:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if _is_workbook(archive, content):
                return None
            member = _only_table(archive)
            notes.append(f"Read {quoted(member.filename)} from the zip.")
            with archive.open(member) as packed:
                return packed.read(member.file_size + 1)  # bounded, should the stated size be false
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            "This is not a workbook or zip that can be opened: it is damaged or cut short. Copy it again."
        ) from None


def _is_workbook(archive: zipfile.ZipFile, content: bytes) -> bool:
    names = archive.namelist()
    for name, kind in _DOCUMENTS.items():
        if name in names:
            raise InputError(f"This is {kind}, not a table. Copy its table into a spreadsheet, and open that.")
    if any(name.startswith("Index/") and name.endswith(".iwa") for name in names):
        raise InputError("This is an Apple Numbers or Pages file. Export its table as Excel or CSV.")
    if _OPEN_DOCUMENT + b"text" in content[:100]:
        raise InputError("This is a text document, not a table. Copy its table into a spreadsheet, and open that.")
    return "content.xml" in names or any(name.startswith("xl/") for name in names)


def _only_table(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    tables = [member for member in archive.infolist() if _may_be_table(member)]
    if not tables:
        raise InputError(f"The zip holds no table, only {listed(archive.namelist())}. Open a file with the data.")
    if len(tables) > 1:
        names = listed(member.filename for member in tables)
        raise InputError(f"The zip holds several files: {names}. Unpack it, and open the table that you want.")
    table = tables[0]
    if table.flag_bits & _ENCRYPTED:
        raise InputError("The zip is locked with a password. Unpack it, and open the table.")
    if table.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without bound
        raise InputError("The zip uses an unusual kind of compression. Unpack it, and open the table.")
    check_limit(table.file_size, MAX_BYTES, "bytes after decompression", USE_ENGINE)
    return table


def _may_be_table(member: zipfile.ZipInfo) -> bool:
    name = PurePosixPath(member.filename).name
    return not (member.is_dir() or name.startswith((".", "~$")) or _ABOUT_THE_DATA.search(name))
