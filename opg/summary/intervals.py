"""Proportions of sites with 95% intervals that allow for a mouth's teeth being alike.

The mouth is the unit of sampling. docs/study.md has the references.
"""

import dataclasses
from typing import NamedTuple

import numpy as np
from scipy import special

from opg.evaluation.bootstrap import ratio

_TAIL = 0.025


class Estimate(NamedTuple):
    """Values with their 95% intervals. All are NaN where there is nothing to estimate from."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class Counts:
    """For any number of proportions at once, each mouth's numerator and denominator."""

    cases: np.ndarray  # [mouths, ...]
    examined: np.ndarray  # [mouths, ...]

    def __getitem__(self, mouths: np.ndarray) -> "Counts":
        return Counts(self.cases[mouths], self.examined[mouths])

    @property
    def share(self) -> np.ndarray:
        return ratio(self.cases.sum(axis=0), self.examined.sum(axis=0))


def proportion(counts: Counts) -> Estimate:
    """Korn and Graubard's interval: Clopper and Pearson's, at the effective sample size."""
    return _clopper_pearson(counts.share, effective_size(counts))


def effective_size(counts: Counts) -> np.ndarray:
    """The number of independent sites that would tell as much as these mouths do.

    It is at most the number of sites, and at least what it would be if each mouth's sites were all
    the same. Without a case, or with nothing else, the correlation within a mouth cannot be
    measured, and the lower bound is taken.
    """
    share, sites = counts.share, counts.examined.sum(axis=0)
    mouths = np.count_nonzero(counts.examined, axis=0)
    residuals = counts.cases - share * counts.examined
    variance = ratio(mouths * (residuals**2).sum(axis=0), (mouths - 1.0) * sites**2)
    binomial = share * (1 - share)
    size = ratio(binomial, np.maximum(variance, ratio(binomial, sites)))
    size *= (t_quantile(sites - 1) / t_quantile(mouths - 1)) ** 2
    return np.fmax(size, ratio(sites**2, (counts.examined**2).sum(axis=0)))


def corrected_proportion(model: Counts, final: Counts, sampled: np.ndarray) -> Estimate:
    """The difference estimator of two-phase sampling: the model's count, plus its measured error.

    `final` has the readers' counts in the `sampled` mouths, which must be a simple random sample.
    The interval joins three by Zou and Donner's method (MOVER): one for which patients were
    radiographed, one for the cases that the model missed, and one for those that it added.
    """
    read, charted = final[sampled], model[sampled]
    weight = len(sampled) / sampled.sum()
    errors = read.cases - charted.cases
    cases = model.cases.sum(axis=0) + weight * errors.sum(axis=0)
    examined = model.examined.sum(axis=0) + weight * (read.examined - charted.examined).sum(axis=0)
    share = ratio(cases, examined).clip(0, 1)

    patients = _clopper_pearson(share, effective_size(final))
    missed, added = _error_shares(read, charted, model.share)
    unread = 1 - 1 / weight  # The finite population correction: a full review leaves no error.
    down = (missed.value - missed.low) ** 2 + (added.high - added.value) ** 2
    up = (missed.high - missed.value) ** 2 + (added.value - added.low) ** 2
    low = share - np.sqrt((share - patients.low) ** 2 + unread * down)
    high = share + np.sqrt((patients.high - share) ** 2 + unread * up)
    return Estimate(np.where(np.isnan(low), np.nan, share), low.clip(0, 1), high.clip(0, 1))


def _error_shares(
    read: Counts, charted: Counts, model_share: np.ndarray
) -> tuple[Estimate, Estimate]:
    """The cases that the model missed and those that it added, as shares of what was examined.

    Within a mouth the two cancel, as when a filling is charted on the wrong tooth. If a kind of
    error was never seen, its limit would allow for whole mouths of it. Only a case can be missed
    and only a charted case added, so the limits of the sensitivity and of the predictive value
    hold too, and are the closer ones for a rare finding.
    """
    either = np.maximum(read.examined, charted.examined)
    fewer, more = (read.cases - charted.cases).clip(0), (charted.cases - read.cases).clip(0)
    of_true = proportion(Counts(fewer, read.cases)).high
    of_charted = proportion(Counts(more, charted.cases)).high

    def share_of(errors: np.ndarray, limit_if_none: np.ndarray) -> Estimate:
        value, low, high = proportion(Counts(errors, either))
        return Estimate(value, low, np.where(value == 0, np.fmin(high, limit_if_none), high))

    missed = share_of(fewer, model_share * ratio(of_true, 1 - of_true))
    return missed, share_of(more, model_share * of_charted)


def t_quantile(degrees_of_freedom: np.ndarray | int) -> np.ndarray:
    """Student's t for a 95% interval, or NaN without a degree of freedom."""
    return special.stdtrit(np.where(degrees_of_freedom > 0, degrees_of_freedom, np.nan), 1 - _TAIL)


def _clopper_pearson(share: np.ndarray, size: np.ndarray) -> Estimate:
    cases, others = share * size, (1 - share) * size
    low = np.where(share == 0, 0, special.betaincinv(cases, others + 1, _TAIL))
    high = np.where(share == 1, 1, special.betaincinv(cases + 1, others, 1 - _TAIL))
    return Estimate(share, low, high)
