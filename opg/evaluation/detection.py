"""The localization metrics of Tables 2 and 3, as fractions, one value a row of `weights`."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from opg import dentition
from opg.evaluation.bootstrap import ratio, running_counts, weighted_mean
from opg.evaluation.matching import COCO_IOUS, Matches, is_tooth

_COCO_RECALLS = np.linspace(0, 1, 101)

# From the precision and the recall along a curve, both [points, resamples], to the AP [resamples].
_Integral = Callable[[np.ndarray, np.ndarray], np.ndarray]


def detection_metrics(studies: Sequence[Matches], weights: np.ndarray) -> dict[str, np.ndarray]:
    """`weights` is [resamples, studies]."""
    metrics, ranking = {}, _Ranking.of(studies, weights)
    for name, min_iou in ("ap0", 0.0), ("ap50", 0.5), ("ap70", 0.7):
        by_class = ranking.average_precision([min_iou], _all_points)
        metrics[name] = _mean_of_defined(by_class[dentition.TOOTH_CLASSES])
        if min_iou:
            metrics[f"implant_{name}"] = by_class[dentition.IMPLANT_CLASS]
    tp, fp, fn = _tooth_counts(studies, weights, lambda study: study.hits(0.5))
    metrics["da"] = ratio(tp + fn, tp + fn + fp)  # as printed, although it ignores missed teeth
    metrics["fa"] = ratio(tp, tp + fn + fp)
    tp, fp, fn = _tooth_counts(studies, weights, Matches.outlined_teeth)
    metrics["detection_sensitivity"] = ratio(tp, tp + fn)
    metrics["detection_precision"] = ratio(tp, tp + fp)
    metrics["iou"] = weighted_mean(weights, np.array([study.image_iou for study in studies]))
    return metrics


def box_metrics(studies: Sequence[Matches], weights: np.ndarray) -> dict[str, np.ndarray]:
    """The two metrics of numbering, from matches that were made by box."""
    by_class = _Ranking.of(studies, weights).average_precision([0.5], _all_points)
    tp, fp, fn = _tooth_counts(studies, weights, lambda study: study.hits(0.5))
    return {
        "box_ap50": _mean_of_defined(by_class[dentition.TOOTH_CLASSES]),
        "box_fa": ratio(tp, tp + fn + fp),
    }


def coco_average_precision(studies: Sequence[Matches], weights: np.ndarray) -> np.ndarray:
    """COCO's AP: over IoU 0.5 to 0.95, 101 recalls, and the classes that occur, implants too."""
    return _mean_of_defined(
        _Ranking.of(studies, weights).average_precision(COCO_IOUS, _coco_points)
    )


@dataclasses.dataclass(frozen=True, eq=False)
class _Ranking:
    """The N detections of all studies, ranked by score within each class."""

    studies: Sequence[Matches]
    weights: np.ndarray  # [studies, resamples]
    owners: np.ndarray  # int [N]: the study of each detection
    ranked: list[np.ndarray]  # for each class, indices into the N
    labelled: np.ndarray  # [34 classes, resamples]

    @classmethod
    def of(cls, studies: Sequence[Matches], weights: np.ndarray) -> "_Ranking":
        count = dentition.NUM_DETECTION_CLASSES
        classes = np.concatenate([study.classes for study in studies])
        order = np.argsort(-np.concatenate([study.scores for study in studies]), kind="stable")
        labelled = [np.bincount(study.true_classes, minlength=count) for study in studies]
        return cls(
            studies,
            np.ascontiguousarray(weights.T),
            np.repeat(np.arange(len(studies)), [len(study.classes) for study in studies]),
            [order[classes[order] == class_] for class_ in range(count)],
            (weights @ labelled).T,
        )

    def average_precision(self, min_ious: Sequence[float], integral: _Integral) -> np.ndarray:
        """[34 classes, resamples]: the mean over `min_ious`; NaN for a class without labels."""
        hits = [np.concatenate([study.hits(iou) for study in self.studies]) for iou in min_ious]
        total = np.zeros(self.labelled.shape)
        for class_, ranked in enumerate(self.ranked):
            owners = self.owners[ranked]
            for is_hit in (each[ranked] for each in hits):
                # Precision rises along a run of hits, so the envelope needs only each run's end.
                ends = np.flatnonzero(is_hit & ~np.append(is_hit[1:], False))
                tp, fp = (running_counts(owners, k, ends, self.weights) for k in (is_hit, ~is_hit))
                envelope = np.maximum.accumulate((tp / np.maximum(tp + fp, 1))[::-1])[::-1]
                total[class_] += integral(envelope, tp / np.maximum(self.labelled[class_], 1))
        return ratio(total, len(min_ious) * (self.labelled > 0))


def _all_points(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """PASCAL VOC's area under the curve."""
    return np.sum(precision * np.diff(recall, axis=0, prepend=0), axis=0)


def _coco_points(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """The mean of the precision at the first hit that reaches each of COCO's recalls."""
    nearest = (100 * recall + 0.5).astype(int)
    reached = nearest + (_COCO_RECALLS[nearest] <= recall)
    return _all_points(precision, reached) / len(_COCO_RECALLS)


def _mean_of_defined(by_class: np.ndarray) -> np.ndarray:
    return ratio(np.nansum(by_class, axis=0), np.sum(~np.isnan(by_class), axis=0))


def _tooth_counts(
    studies: Sequence[Matches], weights: np.ndarray, find_hits: Callable[[Matches], np.ndarray]
) -> np.ndarray:
    """TP, FP and FN."""
    counts = []
    for study in studies:
        hits = find_hits(study)[is_tooth(study.classes)]
        counts.append([hits.sum(), (~hits).sum(), is_tooth(study.true_classes).sum() - hits.sum()])
    return (weights @ counts).T
