"""Sets one study's predicted objects against its labelled ones."""

import collections
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from opg import dentition
from opg.chart import ChartObject
from opg.data import shapes
from opg.data.study import LabelledObject, Study

COCO_IOUS = tuple(percent / 100 for percent in range(50, 100, 5))
IOUS = (0.0, *COCO_IOUS)
NO_OBJECT = dentition.BACKGROUND_CLASS


@dataclasses.dataclass(frozen=True, eq=False)
class Instance:
    """A predicted or labelled object, in the pixels of its image."""

    class_: int  # one of the detector's classes
    score: float
    box: np.ndarray  # [4]: left, top, width, height
    polygons: Sequence[np.ndarray] = ()  # each [points, 2]: x, y
    rle: Any = None  # its mask as pycocotools encodes it, where it has no polygons

    @classmethod
    def of(cls, each: ChartObject | LabelledObject) -> "Instance":
        if isinstance(each, ChartObject):
            score, polygons = each.score, [each.outline]
        else:
            score, polygons = 1.0, list(each.polygons)
        class_ = dentition.detection_class(each.kind, each.fdi)
        return cls(class_, score, shapes.bounding_box(polygons), polygons)

    def mask(self, shape: Sequence[int]) -> Any:
        """Run-length encoded, on an image of `shape` (height, width)."""
        if self.rle is not None:
            return self.rle
        if not self.polygons:
            return coco_mask.frPyObjects({"size": shape, "counts": [shape[0] * shape[1]]}, *shape)
        return shapes.encode(self.polygons, shape[::-1])


@dataclasses.dataclass(frozen=True, eq=False)
class Matches:
    """P predicted objects, the likeliest first, and T labelled ones."""

    classes: np.ndarray  # int [P]
    scores: np.ndarray  # [P]
    true_classes: np.ndarray  # int [T]
    hit_bits: np.ndarray  # int [P]: bit n is set for a hit at `IOUS[n]`
    # int [P]: the class of the labelled object that each claims at an IoU of 0.5 when numbers
    # are disregarded, or `NO_OBJECT`.
    covered: np.ndarray
    image_iou: float  # the paper's IoU an image; NaN where neither side has a tooth

    def hits(self, min_iou: float) -> np.ndarray:
        """bool [P]: whether each claims an object of its class that no likelier one has claimed."""
        return (self.hit_bits >> IOUS.index(min_iou)) % 2 == 1

    def outlined_teeth(self) -> np.ndarray:
        """bool [P]: whether each is a tooth that is well outlined, whatever its number."""
        return is_tooth(self.classes) & (self.covered != NO_OBJECT)

    def tooth_pairs(self) -> list[tuple[int, int]]:
        """Each tooth's labelled and predicted class; `NO_OBJECT` where either side lacks it."""
        right = self.hits(0.5) & is_tooth(self.classes)
        pairs = [(class_, class_) for class_ in self.classes[right].tolist()]
        unpaired = collections.Counter(self.true_classes[is_tooth(self.true_classes)].tolist())
        unpaired.subtract(class_ for class_, _ in pairs)
        for row in np.flatnonzero(~right & is_tooth(self.classes)):
            covered = int(self.covered[row])
            pairs.append((covered if unpaired[covered] > 0 else NO_OBJECT, int(self.classes[row])))
            unpaired[covered] -= 1
        return pairs + [(class_, NO_OBJECT) for class_ in unpaired.elements()]


def is_tooth(classes: np.ndarray) -> np.ndarray:
    return classes != dentition.IMPLANT_CLASS


def match(
    predicted: Sequence[ChartObject], labelled: Sequence[LabelledObject], shape: Sequence[int]
) -> Matches:
    """Compares outlines as masks on an image of `shape` (height, width)."""
    return match_instances(list(map(Instance.of, predicted)), labelled, shape)


def match_study(predicted: Sequence[ChartObject], study: Study) -> Matches:
    """Compares masks where the study's are sound, and boxes otherwise."""
    shape = study.outlined_size[::-1] if study.outlined_size and study.masks_are_sound else None
    return match_instances(list(map(Instance.of, predicted)), study.objects or (), shape)


def match_instances(
    predicted: Sequence[Instance], labelled: Sequence[LabelledObject], shape: Sequence[int] | None
) -> Matches:
    """Compares masks on an image of `shape` (height, width), or boxes if it is None."""
    ours = sorted(predicted, key=lambda each: -each.score)
    theirs = list(map(Instance.of, labelled))
    (classes, regions, areas), (true_classes, true_regions, true_areas) = (
        _regions(side, shape) for side in (ours, theirs)
    )
    iou = coco_mask.iou(regions, true_regions, [0] * len(theirs))
    iou = np.reshape(iou, (len(ours), len(theirs)))
    same_class = iou * np.equal.outer(classes, true_classes)
    same_kind = iou * np.equal.outer(is_tooth(classes), is_tooth(true_classes))
    (claimed,) = _claims(same_kind, [0.5])
    return Matches(
        classes,
        np.array([each.score for each in ours], float),
        true_classes,
        2 ** np.arange(len(IOUS)) @ (_claims(same_class, IOUS) >= 0),
        np.append(true_classes, NO_OBJECT)[claimed],
        _image_iou(iou, classes, areas, true_classes, true_areas),
    )


def _regions(
    instances: Sequence[Instance], shape: Sequence[int] | None
) -> tuple[np.ndarray, Any, np.ndarray]:
    """Their classes, their masks or boxes as pycocotools takes them, and their areas."""
    classes = np.array([each.class_ for each in instances], int)
    if shape is None:
        boxes = np.array([each.box for each in instances], float).reshape(-1, 4)
        return classes, boxes, boxes[:, 2] * boxes[:, 3]
    masks = [each.mask(shape) for each in instances]
    return classes, masks, np.array([coco_mask.area(mask) for mask in masks], float)


def _claims(iou: np.ndarray, min_ious: Sequence[float]) -> np.ndarray:
    """int [IoUs, P]: the column that each row claims, or -1. Each takes the best that is left."""
    rows, columns = np.nonzero(iou)
    pairs = sorted(
        zip(rows.tolist(), (-iou[rows, columns]).tolist(), columns.tolist(), strict=True)
    )
    claims = np.full((len(min_ious), len(iou)), -1)
    for claimed, min_iou in zip(claims, min_ious, strict=True):
        taken = set()
        for row, negated_iou, column in pairs:
            if -negated_iou >= min_iou and column not in taken and claimed[row] < 0:
                claimed[row] = column
                taken.add(column)
    return claims


def _image_iou(
    iou: np.ndarray,
    classes: np.ndarray,
    areas: np.ndarray,
    true_classes: np.ndarray,
    true_areas: np.ndarray,
) -> float:
    """Teeth pair by number, and unpaired ones add to the union."""
    shared = 0.0
    for column in np.flatnonzero(is_tooth(true_classes)):
        for row in np.flatnonzero(classes == true_classes[column])[:1]:
            shared += iou[row, column] / (1 + iou[row, column]) * (areas[row] + true_areas[column])
    total = areas @ is_tooth(classes) + true_areas @ is_tooth(true_classes)
    return float(shared / (total - shared)) if total else np.nan
