"""The bundled model, on real radiographs that it was not trained on."""

import json

import numpy as np
import pytest
from PIL import Image, ImageOps

import opg
from opg import dentition
from opg.evaluation.matching import match
from opg.inference.model_folder import BUNDLED_DIR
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


def test_the_bundled_files_are_within_their_budget():
    assert sum(path.stat().st_size for path in BUNDLED_DIR.iterdir()) < 60e6


def test_a_model_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(opg.OpgError, match="later version"):
        opg.Model(tmp_path)
