import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opg.charting.compact.probabilities import (
    NUMBER,
    PRIOR_WEIGHTS,
    Evidence,
    finding_probability,
    site_scores,
)
from opg.dentition import FINDINGS, SITES, Function
from opg.training.calibration.fitting import fit_weights


def evidence_of(likely, charted, shares, disagreement=0):
    each = np.zeros(shares.shape[:-2])
    return Evidence(
        likely, charted, shares, each > 0, np.zeros((*each.shape, 2)), each + disagreement
    )


def test_a_number_is_less_sure_if_the_passes_disagree_unless_the_model_has_no_weight_for_it():
    likely, charted, shares = np.zeros((1, 2, 32)), np.zeros((1, 2, 32)), np.zeros((1, 7, 2))
    likely[0, 0, [5, 6]], charted[0, 0, 5] = (0.9, 0.1), 1

    def sure(disagreement, weights):
        evidence = evidence_of(likely, charted, shares, disagreement)
        return finding_probability(evidence, NUMBER, weights)[5]

    assert sure(0, [0, 1, 0, -0.3]) == pytest.approx(0.9, abs=1e-3)
    assert sure(0.5, [0, 1, 0, -0.3]) < 0.5
    assert sure(0.5, [0, 1, 0]) == pytest.approx(0.9, abs=1e-3)


def test_a_crown_is_shared_between_the_sites_that_its_tooth_may_have():
    likely, charted, shares = np.zeros((1, 2, 32)), np.zeros((1, 2, 32)), np.zeros((1, 7, 2))
    likely[0, 0, [5, 6]], charted[0, 0, 5], shares[0, Function.CROWN_BRIDGE] = (0.6, 0.4), 1, 0.5
    scores = finding_probability(
        evidence_of(likely, charted, shares), "crown_bridge", [np.log(9), 1, 1]
    )
    assert scores[4:8] == pytest.approx([0, 0.8 * 0.9, 0.2 * 0.9, 0])


@given(st.integers(0, 10**6))
def test_no_weights_or_thresholds_can_make_a_chart_contradict_its_objects(seed):
    rng = np.random.default_rng(seed)
    charted = (rng.random((9, 2, 32)) < 0.04).astype(float)
    likely = rng.dirichlet(np.full(64, 0.02), 9).reshape(9, 2, 32)
    weights = {name: rng.normal(0, 3, 3).tolist() for name in PRIOR_WEIGHTS}
    thresholds = rng.uniform(0.001, 1, 6)
    evidence = evidence_of(likely, charted, rng.random((9, 7, 2)))
    scores = site_scores(evidence, weights, dict(zip(FINDINGS, thresholds, strict=True)))
    positive, (has_tooth, has_implant) = scores >= thresholds, charted.any(axis=0)
    assert scores.min() >= 0 and scores.max() <= 1
    assert np.array_equal(positive[:, 0], ~has_tooth)
    assert not positive[~has_tooth, 1:5].any() and not positive[has_tooth | ~has_implant, 5].any()
    assert not scores[positive[:, 5], 1:5].any()


def test_fitting_finds_the_weights_that_made_the_labels():
    rng = np.random.default_rng(0)
    sure = np.zeros((150, 32, 2, 32))
    sure[:, range(32), 0, range(32)] = 1
    evidence = evidence_of(sure, sure, rng.beta(0.5, 1, (150, 32, 7, 2)))
    weights = [-1, 0.4, 0.9, 0.6]
    truth = rng.random((150, 32)) < finding_probability(evidence, "restoration", weights)
    fitted = fit_weights(evidence, "restoration", truth.ravel().astype(float))
    assert fitted == pytest.approx(weights, abs=0.15)


def test_a_little_impaction_counts_for_more_in_a_canine_than_in_a_wisdom_tooth():
    sure = np.zeros((32, 2, 32))
    sure[range(32), 0, range(32)] = 1
    evidence = evidence_of(sure, sure, np.full((32, 7, 2), 0.2))
    scores = finding_probability(evidence, "impacted", [0, 1, 0])
    assert np.array(SITES)[scores > 0.5].tolist() == [13, 23, 33, 43]
