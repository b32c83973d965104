"""The localization metrics of Tables 2 and 3, as fractions, one value a row of `weights`."""

from collections.abc import Sequence

import numpy as np

from opg import dentition
from opg.evaluation.bootstrap import ratio, weighted_mean
from opg.evaluation.matching import Matches, is_tooth


def detection_metrics(studies: Sequence[Matches], weights: np.ndarray) -> dict[str, np.ndarray]:
    """`weights` is [resamples, studies]."""
    metrics = {}
    for name, least_iou in ("ap0", 0.0), ("ap50", 0.5), ("ap70", 0.7):
        by_class = _precision_by_class(studies, weights, least_iou)
        teeth = by_class[dentition.TOOTH_CLASSES]
        metrics[name] = ratio(np.nansum(teeth, axis=0), np.sum(~np.isnan(teeth), axis=0))
        if least_iou:
            metrics[f"implant_{name}"] = by_class[dentition.IMPLANT_CLASS]
    tp, fp, fn = _tooth_counts(studies, weights, numbers_count=True)
    metrics["da"] = ratio(tp + fn, tp + fn + fp)  # as printed, although it ignores missed teeth
    metrics["fa"] = ratio(tp, tp + fn + fp)
    tp, fp, fn = _tooth_counts(studies, weights, numbers_count=False)
    metrics["detection_sensitivity"] = ratio(tp, tp + fn)
    metrics["detection_precision"] = ratio(tp, tp + fp)
    metrics["iou"] = weighted_mean(weights, np.array([study.image_iou() for study in studies]))
    return metrics


def average_precision(hits: np.ndarray, weights: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """PASCAL VOC's all-point AP, from ranked detections and their [resamples, n] weights."""
    precision = np.nan_to_num(ratio(np.cumsum(weights * hits, axis=1), np.cumsum(weights, axis=1)))
    envelope = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    return ratio(np.sum(envelope * weights * hits, axis=1), labelled)


def _precision_by_class(
    studies: Sequence[Matches], weights: np.ndarray, least_iou: float
) -> np.ndarray:
    """[34 classes, resamples]."""
    hits = np.concatenate([study.hits(least_iou) for study in studies])
    classes = np.concatenate([study.classes for study in studies])
    owners = np.repeat(np.arange(len(studies)), [len(study.classes) for study in studies])
    ranked = np.argsort(-np.concatenate([study.scores for study in studies]), kind="stable")
    count = dentition.NUM_DETECTION_CLASSES
    labelled = weights @ [np.bincount(study.true_classes, minlength=count) for study in studies]
    rows = (ranked[classes[ranked] == class_] for class_ in range(count))
    return np.array(
        [
            average_precision(hits[mine], weights[:, owners[mine]], labelled[:, class_])
            for class_, mine in enumerate(rows)
        ]
    )


def _tooth_counts(
    studies: Sequence[Matches], weights: np.ndarray, numbers_count: bool
) -> np.ndarray:
    """TP, FP and FN at a mask IoU of 0.5."""
    counts = []
    for study in studies:
        hits = study.hits(0.5, numbers_count)[is_tooth(study.classes)]
        counts.append([hits.sum(), (~hits).sum(), is_tooth(study.true_classes).sum() - hits.sum()])
    return (weights @ counts).T
