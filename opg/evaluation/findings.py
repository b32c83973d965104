"""The metrics of the findings (Table 1, Figure 4), as fractions, one value a row of `weights`."""

from collections.abc import Iterator

import numpy as np

from opg import dentition
from opg.evaluation import roc
from opg.evaluation.bootstrap import ratio

COMPARED_SPECIFICITY = 0.804  # at which section 3.4 compares missing teeth
FALSE_POSITIVE_RATES = np.linspace(0, 1, 101) ** 2  # denser where the curves bend

_WEIGHTS_AT_ONCE = 500_000  # keeps memory small for thousands of studies


def finding_metrics(
    truth: np.ndarray, scores: np.ndarray, positive: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    """From arrays [studies, 32 sites, 6 findings]."""
    metrics = {}
    for finding, column in dentition.FINDING_INDEX.items():
        curves = _curves(truth[..., column], scores[..., column], weights)
        metrics[f"auc_{finding}"] = np.concatenate([each.auc() for each in curves])
        called = at_threshold(truth[..., column], positive[..., column], weights)
        metrics |= {f"{name}_{finding}": values for name, values in called.items()}
    for metric in "auc", "f1":
        each = [metrics[f"{metric}_{finding}"] for finding in dentition.FINDINGS]
        metrics[f"macro_{metric}"] = _macro(each, len(weights))
        metrics[f"macro_{metric}_without_implant"] = _macro(each[:-1], len(weights))
    return metrics | _missing_teeth(truth[..., 0], scores[..., 0], weights)


def roc_bands(truth: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """By finding, [3, `FALSE_POSITIVE_RATES`]: the sensitivity, and the ends of its 95% band."""
    bands = {}
    for finding, column in dentition.FINDING_INDEX.items():
        curves = _curves(truth[..., column], scores[..., column], weights)
        lines = np.concatenate([each.sensitivity_at(FALSE_POSITIVE_RATES) for each in curves])
        defined = ~np.isnan(lines[:, 0])
        if defined[0]:
            bands[finding] = np.vstack([lines[0], np.percentile(lines[defined], [2.5, 97.5], 0)])
    return bands


def _curves(truth: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> Iterator[roc.Curves]:
    step = max(_WEIGHTS_AT_ONCE // len(truth), 1)
    for start in range(0, len(weights), step):
        yield roc.curves(truth, scores, weights[start : start + step])


def at_threshold(
    truth: np.ndarray, positive: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    tp, fn, fp, tn = (
        weights @ np.sum((truth == label) & (positive == said), axis=1)
        for label in (1, 0)
        for said in (True, False)
    )
    return {
        "sensitivity": ratio(tp, tp + fn),
        "specificity": ratio(tn, tn + fp),
        "precision": ratio(tp, tp + fp),
        "f1": ratio(2 * tp, (2 * tp + fp + fn) * (tp + fn > 0)),
    }


def _macro(each: list[np.ndarray], count: int) -> np.ndarray:
    """The mean over the findings that the set can measure. A resample that lacks one is NaN."""
    measured = [values for values in each if not np.isnan(values[0])]
    return np.mean(measured, axis=0) if measured else np.full(count, np.nan)


def _missing_teeth(
    truth: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    """Both ways round: the paper's figures only fit together if a present tooth is the positive."""
    metrics = {}
    for name, labels, ranks in ("missing", truth, scores), ("present", 1 - truth, -scores):
        parts = [
            each.at_specificity(COMPARED_SPECIFICITY) for each in _curves(labels, ranks, weights)
        ]
        sensitivity, precision = np.concatenate(parts, axis=1)
        metrics[f"{name}_sensitivity_at_specificity"] = sensitivity
        metrics[f"{name}_precision_at_specificity"] = precision
    return metrics
