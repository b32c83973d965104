"""The bootstrap over patients, or over studies where patients are not known.

A resample is a row of weights: how often it drew each study. Metrics take [resamples, studies]
weights and give one value a row, NaN where it is undefined. Row 0 is the sample itself.
"""

from collections.abc import Sequence

import numpy as np
import scipy.sparse

RESAMPLES = 1000


def study_weights(count: int) -> np.ndarray:
    """[1 + RESAMPLES, count]. The seed is fixed, so two models meet the same resamples."""
    drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    return np.vstack([np.ones(count), drawn])


def patient_weights(patients: Sequence[str]) -> np.ndarray:
    """[1 + RESAMPLES, studies], from each study's patient, whose studies are drawn together."""
    places = {patient: place for place, patient in enumerate(dict.fromkeys(patients))}
    if not places:
        return np.zeros((1 + RESAMPLES, 0))
    return study_weights(len(places))[:, [places[patient] for patient in patients]]


def running_counts(
    owners: np.ndarray, counted: np.ndarray, ends: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """[ends, resamples]: how many of the `counted` items a resample has, up to each of `ends`.

    Args:
        owners: int [N]: the study of each of N ranked items.
        counted: bool [N].
        ends: Rising places in the ranking. The item at an end is included.
        weights: [studies, resamples], which is the transpose of the usual.
    """
    places = np.flatnonzero(counted)
    starts = np.searchsorted(places, np.r_[0, ends + 1])
    studies = owners[places[: starts[-1]]]
    between_ends = scipy.sparse.csr_array(
        (np.ones(len(studies)), studies, starts), shape=(len(ends), len(weights))
    )
    return np.cumsum(between_ends @ weights, axis=0)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """NaN where the denominator is 0."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def weighted_mean(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of one value a study, leaving out those that are NaN."""
    return ratio(weights @ np.nan_to_num(values), weights @ ~np.isnan(values))


def spread(values: np.ndarray) -> tuple[float, float, float] | None:
    """The standard error and the 95% interval's ends, from the resamples that are defined."""
    resampled = values[1:][~np.isnan(values[1:])]
    if np.isnan(values[0]) or len(resampled) < 2:
        return None
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(resampled.std(ddof=1)), float(low), float(high)


def wilson_interval(share: float, count: int) -> np.ndarray:
    """The 95% interval of a share of `count` independent cases."""
    pull = 1.96**2 / count
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (share + pull / 2 + np.array([-reach, reach])) / (1 + pull)
