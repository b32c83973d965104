"""The bundled model, on real radiographs that it was not trained on."""

import concurrent.futures
import json

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

import opg
from opg import dentition
from opg.charting.model_folder import BUNDLED_DIR
from opg.evaluation.matching import match
from tests.support import SAMPLE


def test_the_charts_agree_with_the_labels(model, studies):
    tested = studies["51"], studies["361"]
    charts = [model.chart(study.image_path) for study in tested]
    for chart, study in zip(charts, tested, strict=True):
        assert match(chart.objects, study.objects, (640, 1280)).hits(0.5).mean() >= 0.85
    said, truth = np.array([c.positive for c in charts]), np.array([s.findings for s in tested])
    assert np.mean(said == truth) >= 0.95
    assert said[..., 1:][truth[..., 1:] == 1].mean() >= 0.75


def test_implants_are_found_and_given_sites(model, studies):
    chart = model.chart(studies["399"].image_path)
    assert [fdi // 10 for fdi in chart.sites("implant")] == [1, 2, 2]
    assert set(chart.sites("implant")) <= set(chart.sites("missing"))


def test_an_array_gives_the_files_chart(model, chart):
    again = model.chart(np.asarray(Image.open(SAMPLE).convert("RGB")))
    assert np.array_equal(again.scores, chart.scores)


def test_a_mirrored_radiograph_gives_the_mirrored_chart(model, chart):
    mirrored = model.chart(np.asarray(ImageOps.mirror(Image.open(SAMPLE))))
    assert np.mean(mirrored.positive[dentition.MIRRORED_SITE_ORDER] == chart.positive) >= 0.97


@pytest.mark.parametrize("size", [(2560, 1280), (900, 900)])
def test_outlines_are_in_the_originals_pixels(model, chart, size):
    other = model.chart(np.asarray(Image.open(SAMPLE).resize(size)))
    ours, theirs = ({o.fdi: o.outline for o in c.objects} for c in (other, chart))
    assert ours[21].min(axis=0) / size == pytest.approx(
        theirs[21].min(axis=0) / (1280, 640), abs=0.01
    )


@pytest.mark.train
def test_litert_and_tensorflow_give_the_same_charts(model, studies):
    reference = opg.Model(runtime="tensorflow")
    paths = [studies[name].image_path for name in ("51", "361", "399")]
    charts = [[each.chart(path) for path in paths] for each in (model, reference)]
    ours, theirs = (np.array([chart.scores for chart in each]) for each in charts)
    sure = np.abs(theirs - model.thresholds) > 0.15
    differing = (ours >= model.thresholds) != (theirs >= model.thresholds)
    # A speck at the edge of the U-Net's belief can come and go with int8's rounding.
    assert sure.mean() > 0.95 and differing[sure].sum() <= 1
    gaps = np.abs(ours - theirs).mean(axis=(1, 2))
    # Rounding differs between processors. Changing a few pixels by one level gives up to 0.006.
    assert gaps.max() < 0.01 and gaps.mean() < 0.0075
    for one, other in zip(*charts, strict=True):
        assert np.mean(one.functional_pixels() == other.functional_pixels()) > 0.99


def test_threads_may_share_a_model(model, chart):
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        charts = list(pool.map(model.chart, [SAMPLE] * 6))
    assert all(np.array_equal(each.scores, chart.scores) for each in charts)


def test_the_bundled_files_are_within_their_budget():
    assert sum(path.stat().st_size for path in BUNDLED_DIR.rglob("*")) < 90e6


def test_a_model_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(opg.OpgError, match="later version"):
        opg.Model(tmp_path)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_toothless_mouth_has_32_missing_teeth(model, studies):
    pixels = np.asarray(Image.open(SAMPLE).convert("L").reduce(2))
    teeth = np.zeros_like(pixels)
    for tooth in studies["51"].objects:
        cv2.fillPoly(teeth, [(tooth.polygons[0] / 2).astype(np.int32)], 1)
    gone = cv2.dilate(teeth, np.ones((7, 7)))
    # Inpainting alone leaves facets that look like retained roots.
    bone = cv2.blur(cv2.inpaint(pixels, gone, 3, cv2.INPAINT_TELEA), (25, 5))
    chart = model.chart(np.where(gone, bone, pixels))
    assert chart.objects == () and chart.positive.sum(axis=0).tolist() == [32, 0, 0, 0, 0, 0]


def test_a_tight_field_of_view_gives_the_same_teeth(model, chart):
    points = np.vstack([found.outline for found in chart.objects]).astype(int)
    (left, top), (right, bottom) = points.min(axis=0) - 45, points.max(axis=0) + 45
    tight = model.chart(np.asarray(Image.open(SAMPLE))[top:bottom, left:right])
    assert tight.sites("missing") == chart.sites("missing")
