import base64
import io

import pytest
from PIL import ExifTags, Image

from repld_bridge.pictures import MAX_SIDE, picture_blocks

TOO_WIDE = (2 * MAX_SIDE, 20)


def as_shown(path):
    [block] = picture_blocks([str(path)])
    return Image.open(io.BytesIO(base64.b64decode(block.data)))


def test_a_photo_that_is_scaled_down_stays_upright(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # a quarter turn
    Image.new("RGB", TOO_WIDE).save(tmp_path / "photo.jpg", exif=exif)
    assert as_shown(tmp_path / "photo.jpg").size == (10, MAX_SIDE)


def test_a_16_bit_picture_that_is_scaled_down_keeps_its_greys(tmp_path):
    Image.new("I;16", TOO_WIDE, 0x4000).save(tmp_path / "scan.png")
    assert as_shown(tmp_path / "scan.png").convert("L").getpixel((0, 0)) == pytest.approx(0x40, abs=1)
