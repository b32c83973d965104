"""Screenshots, photos, pages, sheets of two, pictures cut short, and kept primary teeth."""

import dataclasses

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import opg
from opg.charting.jaws import Jaws, usual_places
from opg.charting.site_marks import site_marks
from opg.dentition import SITES
from opg.evaluation.robustness import intake, surroundings
from opg.geometry import Box
from opg.outlines import outline_centre
from opg.reading.radiograph import radiograph_from_array, read_radiograph
from opg.reporting.picture import crop_to_jaws
from tests.support import ROOT, SAMPLES

CLEAN, OTHER = (read_radiograph(SAMPLES / f"images/{name}.jpg").pixels for name in (51, 361))


def marked(marks, reason):
    return {mark.fdi for mark in marks if mark.reason == reason}


def surrounded(name, pixels=CLEAN):
    return surroundings.SURROUNDINGS[name](np.random.default_rng(0), pixels)


@pytest.mark.parametrize("name", surroundings.SURROUNDINGS)
def test_a_radiograph_within_a_picture_is_charted_and_no_name_is_shown(model, name):
    # No number is a toss-up in this study. tools/input_check.py measures the harder ones.
    pixels = read_radiograph(SAMPLES / "images/87.jpg").pixels
    copy = surrounded(name, pixels)
    found = model.chart(copy.pixels)
    assert (found.positive != model.chart(pixels).positive).sum() <= 2
    assert copy.text.any() and not intake.shows_text(copy, found)


@pytest.mark.parametrize("name", ["screenshot", "photo", "scanned page"])
def test_plain_surroundings_are_outside_the_view_that_training_gets_too(name):
    copy = surrounded(name)
    radiograph = radiograph_from_array(copy.pixels)
    height, width = radiograph.view.shape
    assert radiograph.view.size < 0.7 * copy.pixels.size and 1.7 < width / height < 2.3


@pytest.mark.parametrize("tones", [lambda x: x // 5 + 100, lambda x: 255 * (x / 255) ** 2.2])
def test_a_flat_or_dark_radiograph_keeps_its_jaws_in_view(chart, tones):
    framing = radiograph_from_array(tones(CLEAN).astype(np.uint8)).framing
    teeth = framing.to_relative(np.vstack([each.outline for each in chart.objects]))
    assert teeth.min() > 0.05 and teeth.max() < 0.95


def test_the_search_finds_a_mirrored_radiograph_at_the_mirrored_place(model):
    pixels = surrounded("cluttered photo").pixels
    usual, mirrored = model.chart(pixels), model.chart(pixels[:, ::-1], mirrored=True)
    assert mirrored.framing.mirrored and np.sum(usual.positive != mirrored.positive) <= 2
    assert mirrored.framing.left == pytest.approx(pixels.shape[1] - usual.framing.right, abs=20)


def test_an_ordinary_radiograph_is_not_searched():
    model = opg.Model()
    assert model.chart(CLEAN).framing == radiograph_from_array(CLEAN).framing
    assert "_jaw_search" not in vars(model)


def test_a_childs_radiograph_in_a_photo_is_still_refused(model):
    child = read_radiograph(ROOT / "tests/fixtures/mixed_dentition.jpg").pixels
    with pytest.raises(opg.RefusalError, match="mixed"):
        model.chart(surrounded("cluttered photo", child).pixels)


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.vstack([CLEAN, OTHER]),
        lambda: np.hstack([CLEAN, OTHER]),
        lambda: np.vstack([CLEAN, np.full((40, CLEAN.shape[1]), 255, np.uint8), OTHER]),
        lambda: np.block([[CLEAN, OTHER], [OTHER, CLEAN]]),
        lambda: np.vstack([CLEAN, OTHER])[::2],
        lambda: surrounded("screenshot", np.vstack([CLEAN, OTHER])).pixels,
    ],
    ids=["stacked", "side by side", "apart", "four", "squeezed", "on a screen"],
)
def test_several_radiographs_on_a_sheet_are_refused_as_such(model, make):
    with pytest.raises(opg.RefusalError, match="two radiographs"):
        model.chart(make())


def test_sites_beyond_the_pictures_edge_are_marked(model, chart):
    edge = int(next(outline_centre(each.outline)[0] for each in chart.objects if each.fdi == 27))
    outside = marked(model.chart(CLEAN[:, :edge], chart_anyway=True).marks, "outside")
    assert {27, 28, 38} <= outside <= {26, 27, 28, 36, 37, 38}
    assert not marked(chart.marks, "outside")


def test_a_short_canine_and_a_tooth_without_an_outline_may_be_primary(chart):
    def shortened(tooth):
        centre = outline_centre(tooth.outline)
        return dataclasses.replace(tooth, outline=centre + (tooth.outline - centre) * (1, 0.65))

    objects = [shortened(o) if o.fdi == 13 else o for o in chart.objects if o.fdi != 34]
    altered = dataclasses.replace(chart, objects=tuple(objects))
    assert marked(site_marks(altered), "primary") - marked(chart.marks, "primary") == {13, 34}


def test_a_molar_without_an_outline_is_marked(chart):
    altered = dataclasses.replace(chart, objects=tuple(o for o in chart.objects if o.fdi != 46))
    assert marked(site_marks(altered), "uncharted") - marked(chart.marks, "uncharted") == {46}


def test_the_frame_of_usual_jaws_is_the_box_that_they_were_put_in():
    box = Box(0.3, 0.1, 0.8, 0.7)
    jaws = Jaws(dict(zip(SITES, box.to_absolute(usual_places())[:, None], strict=True)))
    assert np.allclose(jaws.frame.corners, box.corners, atol=0.02)


@pytest.mark.parametrize("teeth", [slice(None), slice(0)], ids=["toothed", "toothless"])
def test_pictures_show_every_tooth_and_nothing_in_the_corners(chart, teeth):
    chart = dataclasses.replace(chart, objects=chart.objects[teeth])
    assert not intake.shows_text(surroundings.burnt_in(np.random.default_rng(0), CLEAN), chart)
    picture = crop_to_jaws(np.full_like(CLEAN, 255), chart)
    shown = np.asarray(picture.source.resize(picture.size))
    assert not shown[-1, [0, -1]].any()
    assert all(shown[y, x] for outline in picture.outlines for x, y in outline.astype(int))


@pytest.mark.parametrize("teeth", [slice(None), slice(0)], ids=["toothed", "toothless"])
def test_a_tight_view_shows_every_tooth_and_nothing_else_in_its_corners(chart, teeth):
    around = Box.around(np.vstack([each.outline for each in chart.objects])).padded(40, 30)
    framing = Box.around(around.corners.round())
    chart = dataclasses.replace(chart, objects=chart.objects[teeth], framing=framing)
    tooth_mask, corners = np.zeros((2, *CLEAN.shape), np.uint8)
    cv2.fillPoly(tooth_mask, [each.outline.astype(np.int32) for each in chart.objects], 1)
    view = framing.view(corners)
    tall, wide = len(view) // 7, view.shape[1] // 4
    view[np.ix_(np.r_[:tall, -tall:0], np.r_[:wide, -wide:0])] = 1
    away = cv2.distanceTransform(1 - tooth_mask, cv2.DIST_L2, 3) > 25
    assert not np.any(crop_to_jaws(corners & away, chart).source)
    bone = cv2.dilate(tooth_mask, np.ones((9, 9)))
    assert np.sum(crop_to_jaws(bone, chart).source) == bone.sum()


@pytest.mark.parametrize("tone", [255, 0])
def test_a_name_in_a_gap_between_the_teeth_is_left_out_of_the_picture(chart, tone):
    kept = tuple(each for each in chart.objects if each.fdi < 30)
    chart = dataclasses.replace(chart, objects=kept)
    image, text = Image.fromarray(CLEAN), Image.new("1", CLEAN.shape[::-1])
    place = (Jaws.of(chart).places[SITES.index(43)] * image.size).tolist()
    for layer, ink in (image, tone), (text, 1):
        ImageDraw.Draw(layer).text(place, "DOE, JANE 1980", ink, ImageFont.load_default(20))
    assert intake.shows_text(surroundings.Surrounded(CLEAN, np.asarray(text)), chart)
    written = surroundings.Surrounded(np.asarray(image), np.asarray(text))
    assert not intake.shows_text(written, chart)
