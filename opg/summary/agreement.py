"""How well two readers, or a reader and the model, agree: site by site, and on a mouth's counts."""

import collections
import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from opg import dentition
from opg.evaluation import bootstrap
from opg.reviewing.collection import MODEL_NAME
from opg.summary.cohort import ChartedRadiograph
from opg.summary.intervals import t_quantile


@dataclasses.dataclass(frozen=True)
class Agreement:
    """One row of `agreement.csv`. What cannot be estimated is NaN."""

    reader_a: str
    reader_b: str
    finding: str  # or "teeth", for a natural tooth being there
    kappa: float
    kappa_low: float
    kappa_high: float
    studies: int
    both: int  # sites, as are the next three
    only_a: int
    only_b: int
    neither: int
    bias: float  # the mean of a's count less b's
    bias_low: float
    bias_high: float
    limit_low: float
    limit_high: float


def agreements(radiographs: Sequence[ChartedRadiograph]) -> list[Agreement]:
    """For each pair of readers, and then for each reader and the model, on the studies of both."""
    pairs = collections.defaultdict(list)
    for each in radiographs:
        reviews = each.consensus.reviews if each.consensus else ()
        readings = {review.reader: review.findings for review in reviews}
        charts = [*sorted(readings.items()), (MODEL_NAME, each.model)]
        for (name_a, a), (name_b, b) in itertools.combinations(charts, 2):
            pairs[name_a, name_b].append(_cross_table(a, b))
    order = sorted(pairs, key=lambda pair: (pair[1] == MODEL_NAME, pair))
    return [row for pair in order for row in _pair_rows(pair, np.array(pairs[pair]))]


def cohen_kappa(tables: np.ndarray) -> np.ndarray:
    """From [..., 4] counts of both, only a, only b and neither. NaN if all are of one kind."""
    both, only_a, only_b, neither = np.moveaxis(tables, -1, 0)
    by_chance = (both + only_a) * (only_a + neither) + (both + only_b) * (only_b + neither)
    return bootstrap.ratio(2 * (both * neither - only_a * only_b), by_chance)


def bland_altman(differences: np.ndarray) -> tuple[float, ...]:
    """The bias, its 95% interval, and the 95% limits of agreement."""
    if len(differences) < 2:
        return float(differences[0]) if len(differences) else np.nan, *[np.nan] * 4
    bias, deviation = differences.mean(), differences.std(ddof=1)
    margin = t_quantile(len(differences) - 1) * deviation / np.sqrt(len(differences))
    return tuple(float(bias + x) for x in (0, -margin, margin, -1.96 * deviation, 1.96 * deviation))


def _cross_table(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """[6 findings, 4]: one study's sites by who ticked them. An unsure cell is in none."""
    return np.stack([((a == x) & (b == y)).sum(axis=0) for x in (1, 0) for y in (1, 0)], axis=-1)


def _pair_rows(pair: tuple[str, str], tables: np.ndarray) -> Iterator[Agreement]:
    """`tables` is [studies, 6 findings, 4]."""
    by_finding = dict(zip(dentition.FINDINGS, tables.swapaxes(0, 1), strict=True))
    by_finding["teeth"] = by_finding["missing"][:, ::-1]
    weights = bootstrap.study_weights(len(tables))
    for finding, table in by_finding.items():
        answered = table[table.any(axis=1)]
        kappa = _with_interval(cohen_kappa(weights @ table))
        both, only_a, only_b, neither = table.sum(axis=0).tolist()
        counts = bland_altman(answered[:, 1] - answered[:, 2])
        yield Agreement(
            *pair, finding, *kappa, len(answered), both, only_a, only_b, neither, *counts
        )


def _with_interval(kappas: np.ndarray) -> tuple[float, float, float]:
    """Resamples that are all alike, as without any disagreement, would claim a false certainty."""
    _, low, high = bootstrap.spread(kappas) or (0, 0, 0)
    return (float(kappas[0]), low, high) if low < high else (float(kappas[0]), np.nan, np.nan)
