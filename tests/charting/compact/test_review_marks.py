import dataclasses

import numpy as np
import pytest

from opg.chart import ChartObject
from opg.charting.compact import review_marks
from opg.charting.compact.probabilities import Evidence
from opg.dentition import FINDING_INDEX, FINDINGS, SITE_INDEX, SITES
from opg.marks import Mark

THRESHOLDS = dict.fromkeys(FINDINGS, 0.45) | {review_marks.MARK: 0.4}


def marks(cells=(), numbers=(), contested=(), braces=(), thresholds=THRESHOLDS):
    """Of a sure, sound dentition, but for these (site, finding, score) and (site, score)."""
    scores = np.zeros((32, 6))
    for fdi, finding, score in cells:
        scores[SITE_INDEX[fdi], FINDING_INDEX[finding]] = score
    teeth = {fdi: ChartObject("tooth", fdi, 1, None) for fdi in SITES}
    teeth |= {fdi: dataclasses.replace(teeth[fdi], score=score) for fdi, score in numbers}
    objects = [teeth[fdi] for fdi in SITES if scores[SITE_INDEX[fdi], 0] < 0.45]
    charted = np.stack([np.eye(32), np.zeros((32, 32))], axis=1)
    lookalikes = np.column_stack([np.isin(SITES, braces), np.zeros(32, bool)])
    evidence = Evidence(charted, charted, None, np.isin(SITES, contested), lookalikes, None)
    doubts = review_marks.site_doubts(evidence, objects, scores, thresholds)
    return review_marks.marks_for(doubts, thresholds)


def test_a_sure_chart_has_no_marks():
    assert marks([(36, "restoration", 0.9), (36, "root_filled", 0.9), (18, "missing", 0.99)]) == []


@pytest.mark.parametrize("score", [0.36, 0.44, 0.45, 0.53, 0.64])
@pytest.mark.parametrize("finding, reason", [("restoration", "finding"), ("missing", "presence")])
def test_a_finding_near_its_threshold_is_marked_under_any_calibration(finding, reason, score):
    strictest = THRESHOLDS | {review_marks.MARK: review_marks.MAX_RISK}
    assert marks([(36, finding, score)], thresholds=strictest) == [Mark(36, reason, finding)]


def test_small_doubts_add_up_and_the_largest_are_named():
    assert marks([(36, "restoration", 0.2)]) == marks(numbers=[(36, 0.75)]) == []
    found = marks([(36, "restoration", 0.2), (36, "impacted", 0.05)], [(36, 0.75)])
    assert found == [Mark(36, "number"), Mark(36, "finding", "restoration")]


def test_an_unsure_tooth_marks_the_gap_that_it_may_belong_in_but_no_tooth_like_it():
    found = marks([(37, "missing", 0.75), (31, "missing", 0.75)], [(36, 0.2)])
    assert found == [Mark(36, "number"), Mark(37, "presence", "missing"), Mark(37, "neighbour")]


def test_shared_work_and_a_bare_root_filling_are_marked_however_sure_the_scores():
    found = marks([(11, "root_filled", 1)], contested=[24])
    assert found == [Mark(11, "bare_root_filling", "root_filled"), Mark(24, "shared_work")]


def test_a_doubtful_filling_beside_braces_is_marked_sooner_and_names_them():
    cells = [(36, "restoration", 0.25), (46, "restoration", 0.25)]
    found = marks(cells, braces=[36, 37])
    assert found == [Mark(36, "finding", "restoration"), Mark(36, "braces", "restoration")]


def test_a_model_without_a_fitted_risk_still_marks():
    assert marks([(36, "restoration", 0.53)], thresholds=dict.fromkeys(FINDINGS, 0.45))
