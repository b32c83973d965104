"""ROC curves for many resamples at once, which scikit-learn would draw one by one."""

import dataclasses

import numpy as np

from opg.evaluation.bootstrap import ratio, running_counts


@dataclasses.dataclass(frozen=True, eq=False)
class Curves:
    """Counts at or above each of T descending thresholds, after a first point with none."""

    thresholds: np.ndarray  # [T]
    tp: np.ndarray  # [resamples, 1 + T]
    fp: np.ndarray  # [resamples, 1 + T]

    def auc(self) -> np.ndarray:
        area = np.sum(np.diff(self.fp) * (self.tp[:, 1:] + self.tp[:, :-1]) / 2, axis=1)
        return ratio(area, self.tp[:, -1] * self.fp[:, -1])

    def sensitivity_at(self, false_positive_rates: np.ndarray) -> np.ndarray:
        """[resamples, rates], along the straight lines that tied scores draw."""
        undefined = np.full(len(false_positive_rates), np.nan)
        return np.array(
            [
                np.interp(false_positive_rates, fp / fp[-1], tp / tp[-1])
                if tp[-1] and fp[-1]
                else undefined
                for tp, fp in zip(self.tp, self.fp, strict=True)
            ]
        )

    def at_specificity(self, specificity: float) -> tuple[np.ndarray, np.ndarray]:
        """Sensitivity and precision."""
        sensitivity = self.sensitivity_at(np.array([1 - specificity]))[:, 0]
        tp = sensitivity * self.tp[:, -1]
        return sensitivity, ratio(tp, tp + (1 - specificity) * self.fp[:, -1])


def curves(
    truth: np.ndarray, scores: np.ndarray, weights: np.ndarray, drop_intermediate: bool = True
) -> Curves:
    """From [studies, sites] labels, of which NaN is left out, and [resamples, studies] weights.

    `drop_intermediate` leaves out the points within a level or upright stretch, which are most.
    """
    studies, sites = np.nonzero(~np.isnan(truth))
    ranked = np.argsort(-scores[studies, sites], kind="stable")
    studies, sites = studies[ranked], sites[ranked]
    descending, positive = scores[studies, sites], truth[studies, sites] == 1
    ends = np.flatnonzero(np.diff(descending, append=-np.inf))  # the last of each tie
    if drop_intermediate:
        positive_share = np.diff(positive.cumsum()[ends], prepend=0) / np.diff(ends, prepend=-1)
        is_mixed = (positive_share > 0) & (positive_share < 1)
        ends = ends[is_mixed | (np.diff(positive_share, append=-1) != 0)]
    by_study = np.ascontiguousarray(weights.T)
    tp, fp = (
        np.pad(running_counts(studies, kind, ends, by_study).T, [(0, 0), (1, 0)])
        for kind in (positive, ~positive)
    )
    return Curves(descending[ends], tp, fp)


def best_f1_threshold(truth: np.ndarray, scores: np.ndarray) -> float:
    """Halfway between the lowest score that the best F1 calls positive, and the next one down."""
    curve = curves(truth[None], scores[None], np.ones((1, 1)), drop_intermediate=False)
    tp, fp = curve.tp[0, 1:], curve.fp[0, 1:]
    # A score of 0 is no evidence at all, so it is never positive.
    f1 = 2 * tp / (tp + fp + tp[-1]) * (curve.thresholds > 0)
    if not f1.any():
        return 0.5
    best = int(np.argmax(f1))
    return round(float(np.append(curve.thresholds, 0)[best : best + 2].mean()), 7)
