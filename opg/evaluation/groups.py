"""Runs that differ in seed alone, and the paired difference between two groups of them."""

import dataclasses
import statistics
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import scipy.special

from opg.errors import OpgError
from opg.evaluation import bootstrap
from opg.evaluation.metrics import Evaluation, metric_names

SEED_SETTINGS = ("seed", "weak_supervision.seed")

_MAX_UNDEFINED = 0.025  # Resamples miss all of three given studies more often than this.

# All that results of version 1 say of their labels.
_LABEL_COUNTS = (
    *("studies", "untrusted_numbering", "with_outlines", "with_functional_map", "with_findings"),
    *("positive_sites", "negative_sites", "positive_studies"),
)


@dataclasses.dataclass(frozen=True)
class Difference:
    """One group's lead over another, in percentage points, with its 95% interval."""

    value: float
    low: float
    high: float
    # Whether many resamples cannot give the metric, as when one study has all the implants.
    rests_on_few_studies: bool = False

    def __str__(self) -> str:
        return f"{self.value:+.2f} ({self.low:+.2f} to {self.high:+.2f})"


class Group:
    """One or more evaluations on the same studies, which stand for one method."""

    def __init__(self, evaluations: Iterable[Evaluation]) -> None:
        self.evaluations = tuple(evaluations)
        for other in self.evaluations[1:]:
            _require_same_data(self.evaluations[0], other)

    def values(self, metric: str) -> list[float]:
        """Each run's value in percent, or nothing if any run lacks the metric."""
        values = [each.metrics.get(metric) for each in self.evaluations]
        return [] if None in values else [float(value or 0) for value in values]

    def mean(self, metric: str) -> float | None:
        values = self.values(metric)
        return statistics.fmean(values) if values else None

    def deviation(self, metric: str) -> float | None:
        """The sample standard deviation between the runs; None for a single run."""
        values = self.values(metric)
        return statistics.stdev(values) if len(values) > 1 else None

    @property
    def metrics(self) -> dict[str, Any]:
        """As `metrics.json`, with the runs' means and their `deviation`: a row for `tables`."""
        every = [each.metrics for each in self.evaluations]
        if len(every) == 1:
            return every[0]
        names = metric_names(every[0])
        return {
            **every[0],
            **{name: self.mean(name) for name in names},
            **{
                key: _mean_by_name([metrics[key] or {} for metrics in every])
                for key in ("standard_error", "interval_95", "thresholds")
            },
            "deviation": {name: self.deviation(name) for name in names},
            "reliability": None,
        }


def paired_difference(group: Group, baseline: Group, metric: str) -> Difference | None:
    """The difference of the means, or None if either group cannot give the metric's resamples.

    Both groups meet the same resamples of the studies. Each side of that bootstrap interval is
    then joined, as a root sum of squares, with Student's interval for the spread between seeds.
    """
    _require_same_data(baseline.evaluations[0], group.evaluations[0])
    everyone = (*baseline.evaluations, *group.evaluations)
    if not all(each.outcomes for each in everyone) and any(map(_repeats_patients, everyone)):
        return None  # Version 1 resampled studies, and not patients.
    reference = next((each for each in everyone if each.outcomes), None)
    ours, theirs = (_resamples(each, reference, metric) for each in (group, baseline))
    if ours is None or theirs is None:
        return None
    differences = ours.mean(axis=0) - theirs.mean(axis=0)
    if not (spread := bootstrap.spread(differences)):
        return None
    value, (_, low, high) = float(differences[0]), spread
    seeds = [[seeds_of(each) for each in side.evaluations] for side in (group, baseline)]
    if sorted(seeds[0]) == sorted(seeds[1]) and len(set(seeds[0])) == len(ours):
        by_seed = dict(zip(seeds[1], theirs[:, 0], strict=True))
        margin = _seed_margin([ours[:, 0] - [by_seed[seed] for seed in seeds[0]]])
    else:
        margin = _seed_margin([ours[:, 0], theirs[:, 0]])
    below, above = np.hypot([max(value - low, 0), max(high - value, 0)], margin).tolist()
    is_rare = bool(np.isnan(differences).mean() > _MAX_UNDEFINED)
    return Difference(value, value - below, value + above, is_rare)


def seeds_of(evaluation: Evaluation) -> tuple[int, ...]:
    """The values of `SEED_SETTINGS`; empty where the results name no settings."""
    settings = evaluation.metrics["run"]["settings"]
    return tuple(settings.get(name, 0) for name in SEED_SETTINGS) if settings else ()


def data_mismatch(first: Evaluation, other: Evaluation) -> str | None:
    """Why two evaluations cannot be compared, if they cannot."""
    ours, theirs = first.metrics, other.metrics
    if not ours["data_digest"] or not theirs["data_digest"]:
        if (ours["dataset"], ours["split"]) != (theirs["dataset"], theirs["split"]):
            return "they name other datasets or splits"
        differing = [key for key in _LABEL_COUNTS if ours["counts"][key] != theirs["counts"][key]]
        return f"their counts of {differing[0]} differ" if differing else None
    if ours["data_digest"] == theirs["data_digest"]:
        return None
    if apart := set(_names(first)) ^ set(_names(other)):
        return f"they are of other studies (only one of them has study {min(apart)})"
    return "their studies have the same names, but other images, labels or patients"


def _require_same_data(first: Evaluation, other: Evaluation) -> None:
    if cause := data_mismatch(first, other):
        names = " and ".join(each.metrics["run"]["name"] for each in (first, other))
        raise OpgError(f"the results of {names} cannot be compared: {cause}")


def _names(evaluation: Evaluation) -> list[str]:
    return [outcome.study for outcome in evaluation.outcomes]


def _repeats_patients(evaluation: Evaluation) -> bool:
    return any(outcome.patient != outcome.study for outcome in evaluation.outcomes)


def _resamples(group: Group, reference: Evaluation | None, metric: str) -> np.ndarray | None:
    """[runs, 1 + resamples]."""
    for each in group.evaluations:
        if reference and each.outcomes and _names(each) != _names(reference):
            # A resample draws studies by their place, and `studies.csv` may have been sorted.
            by_name = dict(zip(_names(each), each.outcomes, strict=True))
            each.outcomes, each.known_resamples = [by_name[n] for n in _names(reference)], None
    if not group.values(metric) or any(metric not in e.resamples for e in group.evaluations):
        return None
    return np.array([each.resamples[metric] for each in group.evaluations])


def _seed_margin(samples: Sequence[np.ndarray]) -> float:
    """Half of Welch's 95% interval for a sum of the samples' means. A single run adds nothing."""
    counts = np.array([len(each) for each in samples if len(each) > 1])
    variances = np.array([each.var(ddof=1) / len(each) for each in samples if len(each) > 1])
    if not variances.any():
        return 0.0
    freedom = variances.sum() ** 2 / np.sum(variances**2 / (counts - 1))
    return float(scipy.special.stdtrit(freedom, 0.975) * np.sqrt(variances.sum()))


def _mean_by_name(tables: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {
        name: np.mean([table[name] for table in tables], axis=0).tolist()
        for name in tables[0]
        if all(name in table for table in tables)
    }
