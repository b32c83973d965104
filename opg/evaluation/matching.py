"""Sets one study's predicted objects against its labelled ones."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from opg import dentition
from opg.chart import ChartObject
from opg.data.study import LabelledObject


@dataclasses.dataclass(frozen=True, eq=False)
class Matches:
    """P predicted objects, the likeliest first, and T labelled ones."""

    classes: np.ndarray  # int [P]
    scores: np.ndarray  # [P]
    areas: np.ndarray  # [P], in pixels
    true_classes: np.ndarray  # int [T]
    true_areas: np.ndarray  # [T]
    iou: np.ndarray  # [P, T]

    def hits(self, least_iou: float, numbers_count: bool = True) -> np.ndarray:
        """bool [P]: whether each claims a labelled object that no likelier one has claimed."""
        if numbers_count:
            alike = np.equal.outer(self.classes, self.true_classes)
        else:
            alike = np.equal.outer(is_tooth(self.classes), is_tooth(self.true_classes))
        open_ = self.iou * alike * (self.iou >= least_iou)
        hits = np.zeros(len(self.classes), bool)
        for row in range(len(hits)):
            if open_[row].any():
                hits[row] = True
                open_[:, open_[row].argmax()] = 0
        return hits

    def outlined_teeth(self) -> np.ndarray:
        """bool [P]: whether each is a tooth that is well outlined, whatever its number."""
        return is_tooth(self.classes) & self.hits(0.5, numbers_count=False)

    def image_iou(self) -> float:
        """The paper's per-image IoU: teeth pair by number, and unpaired ones add to the union."""
        shared = 0.0
        for column in np.flatnonzero(is_tooth(self.true_classes)):
            for row in np.flatnonzero(self.classes == self.true_classes[column])[:1]:
                iou = self.iou[row, column]
                shared += iou / (1 + iou) * (self.areas[row] + self.true_areas[column])
        total = self.areas @ is_tooth(self.classes) + self.true_areas @ is_tooth(self.true_classes)
        return shared / (total - shared) if total else np.nan


def is_tooth(classes: np.ndarray) -> np.ndarray:
    return classes != dentition.IMPLANT_CLASS


def match(
    predicted: Sequence[ChartObject], labelled: Sequence[LabelledObject], shape: Sequence[int]
) -> Matches:
    """Compares outlines as masks on an image of `shape` (height, width)."""
    predicted = sorted(predicted, key=lambda found: -found.score)
    ours = [_encode([found.outline], shape) for found in predicted]
    theirs = [_encode(truth.polygons, shape) for truth in labelled]
    return Matches(
        _classes(predicted),
        np.array([found.score for found in predicted]),
        np.array([coco_mask.area(mask) for mask in ours], float),
        _classes(labelled),
        np.array([coco_mask.area(mask) for mask in theirs], float),
        np.reshape(coco_mask.iou(ours, theirs, [0] * len(theirs)), (len(ours), len(theirs))),
    )


def _encode(polygons: Sequence[np.ndarray], shape: Sequence[int]) -> Any:
    return coco_mask.merge(coco_mask.frPyObjects([p.ravel().tolist() for p in polygons], *shape))


def _classes(objects: Sequence[ChartObject | LabelledObject]) -> np.ndarray:
    return np.array([dentition.detection_class(each.kind, each.fdi) for each in objects], int)
