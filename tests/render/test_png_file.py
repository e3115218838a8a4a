import io

import numpy as np
import pytest
from PIL import Image

from fairlib.render.png_file import png_file


@pytest.mark.parametrize("shape", [(1, 1), (7, 301), (300, 2)])
def test_pillow_reads_back_every_pixel_and_the_resolution(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    file = png_file(pixels, dpi=160)
    Image.open(io.BytesIO(file)).verify()  # the checksums
    picture = Image.open(io.BytesIO(file))
    assert np.array_equal(picture, pixels)
    assert picture.info["dpi"] == pytest.approx((160, 160), abs=0.02)
