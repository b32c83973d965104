import numpy as np
import pytest
from PIL import Image, ImageOps

from opg.errors import RefusalError
from opg.reading.radiograph import radiograph_from_array, read_radiograph
from tests.support import SAMPLE

CLEAN = np.asarray(Image.open(SAMPLE).convert("L"))


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "P"])
def test_every_colour_mode_gives_the_grey_pixels(tmp_path, mode):
    Image.fromarray(CLEAN).convert(mode).save(tmp_path / "a.png")
    assert np.array_equal(read_radiograph(tmp_path / "a.png").pixels, CLEAN)


@pytest.mark.parametrize("factor", [257, 16])
def test_deep_pixels_are_spread_over_eight_bits(tmp_path, factor):
    Image.fromarray(CLEAN.astype(np.uint16) * factor).save(tmp_path / "a.png")
    assert np.array_equal(read_radiograph(tmp_path / "a.png").pixels, CLEAN)


def test_text_at_the_top_of_sixteen_bits_does_not_darken_a_twelve_bit_image():
    deep = CLEAN.astype(np.uint16) * 16
    deep[5:15, 300:500] = 65535
    assert np.array_equal(radiograph_from_array(deep).pixels[20:], CLEAN[20:])


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(CLEAN)).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_radiograph(tmp_path / "a.png").pixels, CLEAN)


@pytest.mark.parametrize("tone", [0, 255])
def test_a_border_with_a_caption_is_outside_the_view(tone):
    bordered = np.array(ImageOps.expand(Image.fromarray(CLEAN), (200, 90, 40, 150), tone))
    bordered[30:50, 100:900:3] = 255 - tone
    clean, framed = radiograph_from_array(CLEAN), radiograph_from_array(bordered)
    assert np.array_equal(framed.view, clean.view)
    place = np.array([0.25, 0.5])
    assert np.allclose(
        framed.framing.to_absolute(place) - clean.framing.to_absolute(place), (200, 90)
    )
    assert np.allclose(framed.framing.to_relative(framed.framing.to_absolute(place)), place)


@pytest.mark.parametrize(
    "content, cause",
    [(b"", "empty"), (b"Dear colleague", "not a"), (SAMPLE.read_bytes()[:30000], "truncated")],
    ids=["empty", "text", "truncated"],
)
def test_a_bad_file_is_refused_by_name_and_cause(tmp_path, content, cause):
    (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(RefusalError, match=f"bad.jpg: .*{cause}"):
        read_radiograph(tmp_path / "bad.jpg")


def test_a_dead_line_of_the_sensor_is_no_border():
    streaked = CLEAN.copy()
    streaked[:, 700:702] = 0
    assert radiograph_from_array(streaked).framing == radiograph_from_array(CLEAN).framing


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    Image.new("1", (15000, 7000)).save(tmp_path / "huge.png")
    (tmp_path / "huge.png").write_bytes((tmp_path / "huge.png").read_bytes()[:200])
    with pytest.raises(RefusalError, match="100 megapixels"):
        read_radiograph(tmp_path / "huge.png")


@pytest.mark.parametrize(
    "array, cause",
    [
        (np.full((600, 1200), 90, np.uint8), "blank"),
        (np.zeros((600, 1200), np.uint16), "blank"),
        (CLEAN[::20, ::20], "too small"),
        (np.full((600, 1200), np.nan), "not finite"),
        (CLEAN[None], "not an image"),
    ],
)
def test_a_bad_array_is_refused(array, cause):
    with pytest.raises(RefusalError, match=cause):
        radiograph_from_array(array)
