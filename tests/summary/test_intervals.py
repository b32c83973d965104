import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from opg.summary.intervals import Counts, corrected_proportion, proportion


def of_32(cases):
    return Counts(np.asarray(cases, float), np.full(np.shape(cases), 32.0))


def coverage(estimate, truth):
    return np.mean((estimate.low <= truth) & (truth <= estimate.high))


def mouths(rng, share, likeness, shape):
    """Beta-binomial counts: `likeness` is the correlation of two sites of one mouth."""
    spread = 1 / likeness - 1
    return rng.binomial(32, rng.beta(share * spread, (1 - share) * spread, shape))


@pytest.mark.parametrize("cases, patients", [(0, 1), (1, 1), (0, 7), (1, 2), (3, 10), (500, 500)])
def test_one_site_has_the_exact_binomial_interval(cases, patients):
    found = proportion(Counts((np.arange(patients) < cases) * 1.0, np.ones(patients)))
    exact = stats.binomtest(cases, patients).proportion_ci()
    assert found == pytest.approx((cases / patients, exact.low, exact.high))


def test_pooled_sites_have_the_interval_of_a_cluster_robust_variance():
    rng = np.random.default_rng(0)
    examined = rng.integers(20, 33, 40)
    cases = rng.binomial(examined, rng.beta(1, 5, 40))
    sites = np.concatenate([np.arange(n) < k for k, n in zip(cases, examined, strict=True)]) * 1.0
    clusters = {"groups": np.repeat(np.arange(40), examined)}
    fit = sm.OLS(sites, np.ones(len(sites))).fit(cov_type="cluster", cov_kwds=clusters)
    share = sites.mean()
    size = share * (1 - share) / fit.bse[0] ** 2
    size *= (stats.t.ppf(0.975, len(sites) - 1) / stats.t.ppf(0.975, 39)) ** 2
    expected = share, *proportion_confint(share * size, size, method="beta")
    assert proportion(Counts(cases * 1.0, examined * 1.0)) == pytest.approx(expected)


@pytest.mark.parametrize("affected", [0, 3, 10])
def test_mouths_whose_sites_are_all_the_same_count_once_each(affected):
    exact = stats.binomtest(affected, 10).proportion_ci()
    assert proportion(of_32(32 * (np.arange(10) < affected)))[1:] == pytest.approx(exact)


def test_mouths_that_agree_by_chance_give_no_more_than_independent_sites():
    found, independent = proportion(of_32([4, 4, 4])), stats.binomtest(12, 96).proportion_ci()
    assert found.low < independent.low and independent.high < found.high < 1


def test_nothing_examined_gives_no_estimate():
    assert np.isnan(proportion(Counts(np.zeros(3), np.zeros(3)))).all()


@pytest.mark.parametrize("patients", [3, 10, 30, 200])
@pytest.mark.parametrize("share, likeness", [(0.2, 0.3), (0.1, 0.1), (0.02, 0.05), (0.003, 0.1)])
def test_pooled_intervals_cover_the_truth(patients, share, likeness):
    counts = of_32(mouths(np.random.default_rng(0), share, likeness, (patients, 2000)))
    assert coverage(proportion(counts), share) >= 0.91


@pytest.mark.parametrize("patients, sampled", [(30, 5), (300, 20), (300, 60), (100, 95)])
@pytest.mark.parametrize("share, likeness", [(0.2, 0.3), (0.03, 0.05)])
@pytest.mark.parametrize("measure", ["sites", "teeth", "patients"])
def test_corrected_intervals_cover_the_truth(patients, sampled, share, likeness, measure):
    """The model misses a quarter of the cases, and far more in some mouths than in others."""
    rng, shape = np.random.default_rng(0), (patients, 1000)
    true = mouths(rng, share, likeness, shape)
    charted = rng.binomial(true, rng.beta(1.5, 0.5, shape)) + rng.binomial(32 - true, 0.002)
    model, readers = of_32(charted), of_32(true)
    if measure == "teeth":  # The model also errs in the denominator.
        teeth = true + rng.binomial(32 - true, 0.75)
        seen = np.maximum(charted, teeth - rng.binomial(2, 0.3, shape))
        model, readers = Counts(charted * 1.0, seen * 1.0), Counts(true * 1.0, teeth * 1.0)
    elif measure == "patients":
        model, readers = (Counts((each > 0) * 1.0, np.ones(shape)) for each in (charted, true))
    truth, is_read = readers.cases.sum() / readers.examined.sum(), np.arange(patients) < sampled
    final = Counts(
        np.where(is_read[:, None], readers.cases, model.cases),
        np.where(is_read[:, None], readers.examined, model.examined),
    )
    found = corrected_proportion(model, final, is_read)
    assert coverage(found, truth) >= 0.91
    assert found.value.mean() == pytest.approx(truth, rel=0.03)
    if (patients, sampled, measure) == (300, 60, "sites"):
        assert coverage(proportion(final), truth) < 0.75
        alone = proportion(final[is_read])
        assert np.mean(found.high - found.low) < np.mean(alone.high - alone.low)


def test_a_full_review_is_its_own_correction():
    model, readers = of_32([0, 5, 9, 1]), of_32([1, 3, 12, 1])
    found = corrected_proportion(model, readers, np.ones(4, bool))
    np.testing.assert_allclose(found, proportion(readers))


def test_a_sample_without_errors_does_not_prove_the_model_right():
    counts = of_32(np.arange(200) % 5)
    found, plain = corrected_proportion(counts, counts, np.arange(200) < 10), proportion(counts)
    assert found.value == plain.value and found.high > 1.3 * plain.high
    assert 0 < found.low < 0.8 * plain.low


@pytest.mark.parametrize("sampled", [10, 40])
def test_rare_errors_that_fill_a_mouth_are_allowed_for(sampled):
    """In one mouth of 25 the model fails and charts nothing, so many samples show no error."""
    rng, shape, is_read = np.random.default_rng(0), (2000, 400), np.arange(2000) < sampled
    true = mouths(rng, 0.1, 0.1, shape)
    charted = true * (rng.random(shape) > 0.04)
    final = of_32(np.where(is_read[:, None], true, charted))
    assert coverage(corrected_proportion(of_32(charted), final, is_read), 0.1) >= 0.91
