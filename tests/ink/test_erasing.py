import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from opg.ink.erasing import erase_ink
from opg.outlines import outline_centre
from opg.reading.radiograph import radiograph_from_array, read_radiograph
from tests.support import ROOT, SAMPLE, SAMPLES

CLEAN = [*sorted(SAMPLES.glob("images/*.jpg")), ROOT / "tests/fixtures/asuncion_original.jpg"]


def drawn(image, colour, line_type=cv2.LINE_8):
    """A line, an arrow, a ring and a word among the teeth, at any size of image."""
    pixels, scale = np.array(image.convert("RGB")), image.width / 1280
    a, b, c, d, e, f = (
        (round(scale * x), round(scale * y))
        for x, y in [(600, 210), (608, 330), (330, 520), (420, 410), (850, 380), (720, 520)]
    )
    pen = {"color": colour, "thickness": round(3 * scale)}
    cv2.line(pixels, a, b, lineType=line_type, **pen)
    cv2.arrowedLine(pixels, c, d, line_type=line_type, tipLength=0.3, **pen)
    cv2.circle(pixels, e, round(50 * scale), lineType=line_type, **pen)
    cv2.putText(pixels, "LEFT", f, cv2.FONT_HERSHEY_SIMPLEX, scale, lineType=line_type, **pen)
    return Image.fromarray(pixels)


def as_jpeg(image):
    image.save(saved := io.BytesIO(), "JPEG", quality=85)
    return Image.open(saved)


def erased(image):
    radiograph, ink = erase_ink(radiograph_from_array(np.asarray(image)))
    return radiograph.pixels, ink


@pytest.mark.parametrize("width", [1000, 4400])
@pytest.mark.parametrize("save", [Image.Image.copy, as_jpeg])
@pytest.mark.parametrize("colour", [(255, 255, 255), (0, 0, 0), (255, 0, 0), (0, 255, 255)])
def test_ink_is_inpainted_and_nothing_else(colour, save, width):
    clean = Image.open(SAMPLE).resize((width, width // 2))
    image = drawn(clean, colour)
    is_ink = (np.asarray(image) != np.asarray(clean)[..., None]).any(axis=2)
    pixels, ink = erased(save(image))
    assert np.mean(cv2.absdiff(pixels, np.asarray(clean))[is_ink] < 30) > 0.9
    near = cv2.dilate(is_ink.view(np.uint8), np.ones((width // 100,) * 2))
    assert near[ink].mean() > 0.98  # A crown that the white ring crosses loses a little of its rim.


def block_arrow(pixels):
    corners = np.array([(0, 0), (-20, 30), (-8, 30), (-8, 55), (8, 55), (8, 30), (20, 30)])
    return cv2.fillPoly(pixels, [np.add(corners, (420, 440))], (255, 255, 255), cv2.LINE_AA)


def hairline(pixels):
    return cv2.line(pixels, (600, 200), (620, 330), (255, 255, 255), 1, cv2.LINE_AA)


def bordered_letter(pixels):
    image, font = Image.fromarray(pixels), ImageFont.load_default(60)
    ImageDraw.Draw(image).text((620, 440), "S", "yellow", font, stroke_width=2, stroke_fill="black")
    return np.asarray(image)


@pytest.mark.parametrize("draw", [block_arrow, hairline, bordered_letter])
def test_a_lone_drawing_is_inpainted(draw):
    clean = np.asarray(Image.open(SAMPLE))
    before = draw(np.dstack([clean] * 3))
    was_wrong, is_wrong = (cv2.absdiff(p, clean) > 30 for p in (before[..., 0], erased(before)[0]))
    assert is_wrong.sum() < 0.05 * was_wrong.sum()


@pytest.mark.parametrize("path", CLEAN, ids=lambda path: path.stem)
def test_an_undrawn_radiograph_stays_as_it_is(path):
    """Also when it is sharpened by scaling down, or tinted. Some have posts, wires and implants."""
    image = Image.open(path).convert("L")
    small = image.resize((900, 450), Image.Resampling.LANCZOS)
    blue_film = ImageOps.colorize(image, "black", "white", mid=(90, 130, 190))
    sepia = ImageOps.colorize(image, "black", (255, 220, 160))
    for copy in image, small, as_jpeg(blue_film), sepia:
        pixels, ink = erased(copy)
        assert not ink.any()
        assert np.array_equal(pixels, radiograph_from_array(np.asarray(copy)).pixels)


def test_a_file_keeps_its_ink_and_its_digest(tmp_path):
    image = drawn(Image.open(SAMPLE), (255, 255, 0))
    image.save(tmp_path / "a.png")
    radiograph = read_radiograph(tmp_path / "a.png").assuming_mirrored()
    assert radiograph.colours is not None and erase_ink(radiograph)[1].any()
    assert np.array_equal(radiograph.pixels, image.convert("L"))


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_line_along_a_tooth_is_no_root_filling_and_its_site_is_marked(model, chart, mirrored):
    pixels = read_radiograph(SAMPLE).pixels.copy()
    for tooth in (each for each in chart.objects if each.fdi in (13, 44)):
        x, y = outline_centre(tooth.outline).astype(int)
        cv2.line(pixels, (x, y - 50), (x + 3, y + 50), 255, 3)
    ruled = model.chart(pixels[:, ::-1] if mirrored else pixels, mirrored=mirrored)
    assert ruled.sites("root_filled") == chart.sites("root_filled")
    marked = {mark.fdi for mark in ruled.marks if mark.reason == "drawn_over"}
    assert {13, 44} <= marked <= {12, 13, 14, 43, 44, 45}
