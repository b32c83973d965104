import numpy as np
import pytest
import scipy.stats

from opg.errors import OpgError
from opg.evaluation import bootstrap, metrics
from opg.evaluation.groups import Group, paired_difference
from tests.evaluation.simulated import evaluation, with_resamples

FOUND = np.random.default_rng(0).integers(1, 5, 30)


@pytest.fixture(scope="module")
def template():
    return evaluation(FOUND)


def test_a_gain_in_every_study_has_no_spread_once_paired(template):
    difference = paired_difference(Group([template]), Group([evaluation(FOUND - 1)]), "fa")
    assert template.metrics["standard_error"]["fa"] > 4
    assert (difference.value, difference.low, difference.high) == pytest.approx((25, 25, 25))


def test_studies_pair_by_name_when_the_dataset_was_sorted_in_between(template):
    backwards = metrics.measure(template.metrics, template.outcomes[::-1])
    difference = paired_difference(Group([backwards]), Group([template]), "fa")
    assert (difference.low, difference.high) == (0, 0)


def test_a_patients_repeated_visits_do_not_narrow_the_interval(template):
    patients = [str(4 * (n // 4)) for n in range(120)]
    errors = [
        evaluation(FOUND.repeat(4), patients=each).metrics["standard_error"]["fa"]
        for each in (patients, None)
    ]
    assert errors[0] == template.metrics["standard_error"]["fa"]
    assert errors[1] == pytest.approx(errors[0] / 2, rel=0.1)


@pytest.mark.parametrize("paired", [True, False])
def test_where_only_seeds_vary_the_interval_is_students(template, paired):
    ours, theirs = [91.0, 93.5, 92.0], [90.0, 92.0, 91.25]
    group = Group(with_resamples(template, n, [v] * 5) for n, v in enumerate(ours))
    numbered = list(enumerate(theirs, 0 if paired else 3))[::-1]
    baseline = Group(with_resamples(template, n, [v] * 5) for n, v in numbered)
    if paired:
        expected = scipy.stats.ttest_rel(ours, theirs)
    else:
        expected = scipy.stats.ttest_ind(ours, theirs, equal_var=False)
    difference = paired_difference(group, baseline, "fa")
    assert (difference.low, difference.high) == pytest.approx(expected.confidence_interval())
    assert group.mean("fa") == pytest.approx(np.mean(ours))
    assert group.deviation("fa") == pytest.approx(np.std(ours, ddof=1))


def test_the_interval_covers_the_true_gain_when_studies_and_seeds_both_vary(template):
    rng, weights = np.random.default_rng(0), bootstrap.study_weights(30) / 30

    def method(gain):
        by_study = gain + rng.normal(0, 5, 30)
        runs = (weights @ (by_study + rng.normal(0, 1.5)) for _ in range(3))
        return Group(with_resamples(template, seed, run) for seed, run in enumerate(runs))

    differences = [paired_difference(method(2), method(0), "fa") for _ in range(300)]
    assert 0.93 < np.mean([each.low < 2 < each.high for each in differences]) < 1


def test_a_metric_that_the_labels_cannot_give_has_no_mean_and_no_difference(template):
    group = Group([template])
    assert group.mean("macro_auc") is group.deviation("fa") is None
    assert paired_difference(group, group, "macro_auc") is None


def test_a_metric_that_one_study_carries_is_marked(template):
    carried = np.where(bootstrap.study_weights(30)[:, 0], 80, np.nan)
    rare, usual = Group([with_resamples(template, 0, carried)]), Group([template])
    assert paired_difference(rare, usual, "fa").rests_on_few_studies
    assert not paired_difference(usual, usual, "fa").rests_on_few_studies


def test_other_studies_are_refused(template):
    with pytest.raises(OpgError, match="only one of them has study 0"):
        Group([template, evaluation(FOUND, first_study=1)])
