"""A radiograph that lies askew in a picture is cut out along its edges, and charted upright."""

import dataclasses

import cv2
import numpy as np
import pytest

from opg.charting.edges import find_corners
from opg.charting.rectification import Rectification
from opg.geometry import Box
from opg.outlines import outline_centre
from opg.reading.radiograph import Radiograph, radiograph_from_array, read_radiograph
from tests.support import SAMPLES

CLEAN = read_radiograph(SAMPLES / "images/87.jpg")
CORNERS = np.array([(260, 330), (1370, 250), (1400, 830), (310, 880)], np.float32)
HOMOGRAPHY = cv2.getPerspectiveTransform(
    Box(0, 0, *CLEAN.pixels.shape).vertices.astype(np.float32), CORNERS
)


def askew(image, background=0, interpolation=cv2.INTER_LINEAR):
    return cv2.warpPerspective(
        image, HOMOGRAPHY, (1600, 1200), flags=interpolation, borderValue=background
    )


def photographed(background):
    grain = np.random.default_rng(0).normal(0, 3, (1200, 1600))
    return (0.8 * askew(CLEAN.pixels, background) + 20 + grain).astype(np.uint8)


@pytest.mark.parametrize("background", [25, 200], ids=["dark room", "paper"])
@pytest.mark.parametrize("margin", [-90, 0, 40])
def test_the_corners_are_found_from_a_view_that_is_too_small_or_too_large(background, margin):
    view = Box.around(CORNERS).padded(margin, margin)
    found = view.to_absolute(find_corners(photographed(background), view))
    assert np.abs(found - CORNERS).max() < 5


def test_grain_has_no_corners():
    grain = np.random.default_rng(0).normal(100, 3, (1200, 1600)).astype(np.uint8)
    assert find_corners(grain, Box.around(CORNERS)) is None


def test_the_hard_palate_is_not_taken_for_an_edge(model):
    chart = dataclasses.replace(model.chart(CLEAN), framing=Box(130, 260, 560, 1020))
    found = Rectification.find(CLEAN.pixels, chart)
    assert found is None or found.corners[:2, 1].max() < 30


@pytest.mark.parametrize("border", [0, 300])
def test_an_ordinary_or_a_bordered_radiograph_is_not_resampled(chart, border):
    radiograph = radiograph_from_array(np.pad(CLEAN.pixels, border))
    framed = dataclasses.replace(chart, framing=radiograph.framing)
    assert Rectification.find(radiograph.pixels, framed) is None


def test_edges_that_would_cut_off_a_tooth_are_not_used(model):
    pixels = photographed(25)
    chart = model.chart(pixels)
    assert Rectification.find(pixels, chart)
    stray = dataclasses.replace(chart.objects[0], outline=chart.framing.origin + np.eye(3, 2))
    assert not Rectification.find(
        pixels, dataclasses.replace(chart, objects=(stray, *chart.objects))
    )


@pytest.mark.parametrize("mirrored", [False, True])
def test_outlines_and_the_map_lie_on_the_photos_own_pixels(model, mirrored):
    clean, way = model.chart(CLEAN), -1 if mirrored else 1
    chart = model.chart(photographed(25)[:, ::way], mirrored=mirrored)
    assert (chart.width, chart.height, chart.framing.mirrored) == (1600, 1200, mirrored)

    expected = askew(clean.functional_pixels(), interpolation=cv2.INTER_NEAREST)[:, ::way] > 0
    mapped = chart.functional_pixels() > 0
    assert (expected & mapped).sum() > 0.9 * (expected | mapped).sum()

    moved = {o.fdi: cv2.perspectiveTransform(o.outline[None], HOMOGRAPHY)[0] for o in clean.objects}
    found = {o.fdi: o.outline * (way, 1) + (1600 * mirrored, 0) for o in chart.objects}
    errors = [
        outline_centre(found[fdi]) - outline_centre(moved[fdi]) for fdi in moved.keys() & found
    ]
    assert len(errors) >= len(moved) - 2 and np.median(np.abs(errors)) < 2


def test_the_rectangle_between_the_true_corners_is_the_radiograph_again():
    picture = Radiograph(askew(CLEAN.pixels), Box.around(CORNERS), "convention")
    upright = Rectification(CORNERS).apply(picture).view
    original = cv2.resize(CLEAN.pixels, upright.shape[::-1], interpolation=cv2.INTER_AREA)
    assert cv2.absdiff(upright, original).mean() < 3
