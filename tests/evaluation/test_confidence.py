import numpy as np
import pytest

from opg.chart import ChartObject
from opg.data.study import LabelledObject
from opg.evaluation import confidence
from opg.evaluation.matching import match
from tests.support import rectangle


def test_calibration_on_a_worked_example():
    truth = np.repeat([[[1.0], [0], [1], [1], [np.nan]]], 6, axis=2)
    scores = np.repeat([[[0.6], [0.6], [1], [1], [0]]], 6, axis=2)
    errors = confidence.calibration_metrics(truth, scores, np.ones((1, 1)))
    assert errors["calibration_error_missing"] == pytest.approx([0.05])
    assert confidence.reliability(truth, scores) == [
        {"scores": [50, 70], "cases": 12, "mean_score": 60, "observed": 50},
        {"scores": [98, 100], "cases": 12, "mean_score": 100, "observed": 100},
    ]


def test_marks_are_counted_against_teeth_and_wrong_numbers():
    outlines = [rectangle(20 * n, 0, 20 * n + 15, 40) for n in range(4)]
    labelled = [LabelledObject("tooth", 21 + n, (outline,)) for n, outline in enumerate(outlines)]
    found = [ChartObject("tooth", n, 1, o) for n, o in zip((21, 22, 24, 25), outlines, strict=True)]
    marks = match(found, labelled, (50, 100)), [25, 38]
    metrics = confidence.doubt_metrics([marks], np.ones((1, 1)))
    assert (metrics["teeth_marked"], metrics["wrong_numbers_marked"]) == (0.25, 0.5)


def test_marks_are_counted_against_sites_and_wrong_cells():
    truth, positive = np.zeros((1, 32, 6)), np.zeros((1, 32, 6), bool)
    truth[0, 0, :2], positive[0, 1:4, 3], truth[0, 3, 3] = 1, True, np.nan
    marked = np.isin(range(32), [0, 1, 3, 9])[None]
    metrics = confidence.mark_metrics(truth, positive, marked, np.ones((1, 1)))
    assert (metrics["sites_marked"], metrics["wrong_cells_marked"]) == (4 / 32, 3 / 4)
