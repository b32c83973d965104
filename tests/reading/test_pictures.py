import zipfile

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


@pytest.mark.parametrize("pixels", [CLEAN, DEEP, np.dstack([DEEP] * 3)], ids=["8", "16", "48"])
@pytest.mark.parametrize("orientation, turns", [(3, 2), (6, 1), (8, 3)])
def test_a_turned_tiff_is_set_upright(tmp_path, pixels, orientation, turns):
    tag = ("Orientation", "H", 1, orientation)
    tifffile.imwrite(tmp_path / "a.tif", np.rot90(pixels, turns), extratags=[tag])
    assert np.array_equal(read_radiograph(tmp_path / "a.tif").pixels, CLEAN)


@pytest.mark.parametrize(
    "pixels, options",
    [
        (DEEP, {"bigtiff": True}),
        (DEEP.astype(float), {}),
        (4080 - DEEP, {"photometric": "miniswhite", "byteorder": ">"}),
        (np.stack([DEEP] * 3), {"photometric": "rgb", "planarconfig": "separate"}),
    ],
    ids=["big", "doubles", "big-endian negative", "planes"],
)
def test_an_unusual_tiff_gives_the_clean_pixels(tmp_path, pixels, options):
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    assert np.array_equal(read_radiograph(tmp_path / "a.tif").pixels, CLEAN)


@pytest.mark.parametrize(
    "suffix, error", [("webp", 0), ("gif", 0), ("jp2", 0), ("j2k", 0), ("avif", 2)]
)
def test_formats_of_the_web_are_read(tmp_path, suffix, error):
    part = CLEAN[200:400, 400:700]
    Image.fromarray(part).save(tmp_path / f"a.{suffix}", lossless=True)
    pixels = read_radiograph(tmp_path / f"a.{suffix}").pixels
    assert np.abs(pixels - part.astype(int)).mean() <= error


def test_an_animation_is_refused(tmp_path):
    frames = [Image.fromarray(CLEAN[start : start + 200, :300]) for start in (0, 200)]
    frames[0].save(tmp_path / "a.gif", save_all=True, append_images=frames[1:])
    with pytest.raises(RefusalError, match="GIF of several"):
        read_radiograph(tmp_path / "a.gif")


def test_what_may_hold_a_radiograph_but_is_not_read_is_not_called_damaged(tmp_path):
    Image.fromarray(CLEAN).save(tmp_path / "PDF", "PDF")
    with zipfile.ZipFile(tmp_path / "ZIP", "w") as archive:
        archive.write(SAMPLE, "a.jpg")
    (tmp_path / "HEIC").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    for name in "PDF", "ZIP", "HEIC":
        with pytest.raises(RefusalError, match=f"not read: a {name}"):
            read_radiograph(tmp_path / name)
