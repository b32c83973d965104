import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from opg.errors import RefusalError
from opg.reading.radiograph import read_radiograph
from tests.support import SAMPLE

CLEAN = read_radiograph(SAMPLE).pixels
DEEP = CLEAN.astype(np.uint16) * 16


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_twelve_bits_in_sixteen_give_the_clean_pixels(tmp_path, suffix, channels):
    planes = [DEEP] * min(channels, 3) + [np.full_like(DEEP, 65535)] * (channels == 4)
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), np.dstack(planes))
    assert np.array_equal(read_radiograph(tmp_path / f"a.{suffix}").pixels, CLEAN)


@pytest.mark.parametrize("pixels", [CLEAN, DEEP], ids=["8", "16"])
def test_a_tiff_whose_zero_is_white_is_not_read_as_a_negative(tmp_path, pixels):
    tifffile.imwrite(tmp_path / "a.tif", pixels.max() - pixels, photometric="miniswhite")
    assert np.array_equal(read_radiograph(tmp_path / "a.tif").pixels, CLEAN)


def test_the_content_tells_the_format_and_not_the_name(tmp_path):
    Image.fromarray(CLEAN).save(tmp_path / "a.jpg", "BMP")
    assert np.array_equal(read_radiograph(tmp_path / "a.jpg").pixels, CLEAN)


def test_a_tiff_may_have_a_thumbnail_but_no_second_page(tmp_path):
    image = Image.fromarray(CLEAN)
    image.save(tmp_path / "a.tif", save_all=True, append_images=[image.reduce(8)])
    image.save(tmp_path / "b.tif", save_all=True, append_images=[image])
    assert np.array_equal(read_radiograph(tmp_path / "a.tif").pixels, CLEAN)
    with pytest.raises(RefusalError, match="several pages"):
        read_radiograph(tmp_path / "b.tif")
