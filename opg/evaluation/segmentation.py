"""The metrics of the functional map (Table 3, Figure 3), one value a row of `weights`."""

import numpy as np

from opg import dentition
from opg.dentition import Function
from opg.evaluation.bootstrap import ratio, weighted_mean

_TEETH = [Function.TOOTH, Function.IMPACTION]


def confusion(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """[7 true classes, 7 predicted]: the pixels of one study that are not unsure."""
    sure, count = truth != dentition.UNSURE, len(Function)
    pairs = truth[sure] * count + predicted[sure]
    return np.bincount(pairs, minlength=count**2).reshape(count, count)


def segmentation_metrics(confusions: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """From [studies, 7, 7] confusions. IoU pools the studies' pixels; the rest are their means."""
    shared = np.diagonal(confusions, axis1=1, axis2=2)
    union = confusions.sum(axis=1) + confusions.sum(axis=2) - shared
    iou = ratio(weights @ shared, weights @ union)
    metrics = {f"iou_{function.name.lower()}": iou[:, function] for function in Function}
    # Section 3.4 ignores errors from classes other than teeth and background.
    tp = confusions[:, _TEETH][:, :, _TEETH].sum(axis=(1, 2))
    fp = confusions[:, Function.BACKGROUND, _TEETH].sum(axis=1)
    fn = confusions[:, _TEETH, Function.BACKGROUND].sum(axis=1)
    return metrics | {
        "segmentation_precision": weighted_mean(weights, ratio(tp, tp + fp)),
        "segmentation_recall": weighted_mean(weights, ratio(tp, tp + fn)),
        "segmentation_f1": weighted_mean(weights, ratio(2 * tp, 2 * tp + fp + fn)),
    }
