import numpy as np
import pytest
import scipy.stats
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st

from opg.evaluation import bootstrap, roc, segmentation


def tied_case(seed):
    rng = np.random.default_rng(seed)
    truth = rng.choice([0, 1, np.nan], (8, 32), p=[0.6, 0.3, 0.1])
    return truth, (rng.random(truth.shape) + 0.4 * (truth == 1)).round(1), rng.integers(1, 4, 8)


@given(st.integers(0, 10**6))
def test_auc_agrees_with_scikit_learn(seed):
    truth, scores, weights = tied_case(seed)
    sure = ~np.isnan(truth)
    each = np.broadcast_to(weights[:, None], truth.shape)[sure]
    expected = sklearn.metrics.roc_auc_score(truth[sure], scores[sure], sample_weight=each)
    assert roc.curves(truth, scores, weights[None]).auc()[0] == pytest.approx(expected)


@given(st.integers(0, 10**6))
def test_no_threshold_has_a_better_f1(seed):
    truth, scores, _ = tied_case(seed)
    sure = ~np.isnan(truth)
    threshold = roc.best_f1_threshold(truth.ravel(), scores.ravel())
    precision, recall, _ = sklearn.metrics.precision_recall_curve(truth[sure], scores[sure])
    best = np.max(2 * precision * recall / (precision + recall + 1e-12))
    assert sklearn.metrics.f1_score(truth[sure], scores[sure] >= threshold) == pytest.approx(best)


def test_sensitivity_and_precision_at_a_specificity():
    truth, scores = np.array([[1, 0, 1, 0, 1, 0, 0]]), np.array([[7, 6, 5, 4, 3, 2, 1]], float)
    sensitivity, precision = roc.curves(truth, scores, np.ones((1, 1))).at_specificity(0.625)
    assert (sensitivity[0], precision[0]) == pytest.approx((2 / 3, 2 / 3.5))


def test_the_bootstrap_gives_the_textbook_standard_error_of_a_mean():
    values = np.random.default_rng(0).normal(size=200)
    error, low, high = bootstrap.spread(
        bootstrap.weighted_mean(bootstrap.study_weights(200), values)
    )
    assert error == pytest.approx(values.std() / 200**0.5, rel=0.1)
    assert high - low == pytest.approx(3.92 * error, rel=0.1)


@pytest.mark.parametrize("hits, count", [(3, 3), (0, 5), (41, 50)])
def test_wilsons_interval_agrees_with_scipy(hits, count):
    expected = scipy.stats.binomtest(hits, count).proportion_ci(method="wilson")
    assert bootstrap.wilson_interval(hits / count, count) == pytest.approx(expected, abs=1e-4)


def test_segmentation_metrics_leave_out_unsure_pixels_and_other_classes():
    truth = np.array([1, 1, 1, 0, 0, 3, 255], np.uint8)
    predicted = np.array([1, 1, 0, 1, 0, 1, 1], np.uint8)
    metrics = segmentation.segmentation_metrics(
        segmentation.confusion(truth, predicted)[None], np.ones((1, 1))
    )
    assert metrics["iou_tooth"][0] == 2 / 5
    assert metrics["segmentation_precision"][0] == metrics["segmentation_recall"][0] == 2 / 3
