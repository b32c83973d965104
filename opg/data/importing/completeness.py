"""Finds teeth that are in a radiograph but not in its labels, which would pass for missing."""

import functools
from collections.abc import Iterable, Sequence

import numpy as np
from pycocotools import mask as coco_mask

import opg
from opg import dentition
from opg.chart import ChartObject
from opg.data import shapes
from opg.data.importing import labels
from opg.data.importing.annotations import Polygons, Size
from opg.data.study import LabelledObject
from opg.reading.radiograph import Radiograph

# A study is partly labelled if the model gives this many unlabelled teeth at least this score.
# Both were chosen on `asuncion` `val`, with tools/completeness.py.
MIN_UNLABELLED = 2
_MIN_SCORE = 0.8
# Low, because a label may be coarse or leave out a root. Each label accounts for one tooth only.
_MIN_BOX_IOU = 0.2
_TOOTH_AREAS = 1 / 3, 3  # as multiples of the study's median tooth


class ToothFinder:
    """The bundled model, which loads when it is first needed."""

    @functools.cached_property
    def _model(self) -> "opg.Model":
        return opg.Model()

    def detect(self, radiograph: Radiograph) -> Sequence[ChartObject]:
        return self._model.chart(radiograph, chart_anyway=True).objects


def unlabelled_teeth(detected: Sequence[ChartObject], labelled: Sequence[Polygons]) -> list[int]:
    """The model's numbers of the teeth that it plainly sees where nothing is labelled."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    iou = np.zeros((len(detected), len(labelled)))
    if iou.size:
        ours = np.array([shapes.bounding_box([found.outline]) for found in detected], float)
        theirs = np.array([shapes.bounding_box(polygons) for polygons in labelled])
        iou = coco_mask.iou(ours, theirs, [0] * len(labelled))
    rows, columns = linear_sum_assignment(iou, maximize=True)
    matched = set(rows[iou[rows, columns] >= _MIN_BOX_IOU].tolist())
    return sorted(
        found.fdi
        for row, found in enumerate(detected)
        if row not in matched and found.kind == "tooth" and found.score >= _MIN_SCORE
    )


def sites_near(fdi: int) -> Sequence[int]:
    """Where a tooth may be that the model numbers so: its usual error is one site."""
    (arch,) = (arch for arch in dentition.ARCHES if fdi in arch)
    return arch[max(arch.index(fdi) - 1, 0) : arch.index(fdi) + 2]


def may_be_tooth(
    label: str,
    sites: Iterable[int],
    polygons: Polygons,
    objects: Sequence[LabelledObject],
    size: Size,
) -> bool:
    """Whether a shape that is left out may be a tooth that `objects` lack.

    Args:
        label: The shape's label, which is no plain tooth number.
        sites: The teeth whose numbers occur in that label, as in "11 crown".
        polygons: The shape. It may have none.
        objects: The teeth and implants of its image.
        size: The width and height of that image.
    """
    teeth = [each for each in objects if each.kind == "tooth"]
    if labels.names_a_gap(label):
        return False
    if set(sites) - {tooth.fdi for tooth in teeth}:
        return True
    if not polygons or not teeth:
        return labels.names_a_tooth(label)
    if labels.names_no_tooth(label):
        return False
    mask = shapes.encode(polygons, size)
    labelled = shapes.encode([polygon for each in objects for polygon in each.polygons], size)
    area = coco_mask.area(mask)
    if coco_mask.area(coco_mask.merge([mask, labelled], intersect=True)) > area / 2:
        return False
    usual = np.median([coco_mask.area(shapes.encode(tooth.polygons, size)) for tooth in teeth])
    is_tooth_sized = _TOOTH_AREAS[0] * usual <= area <= _TOOTH_AREAS[1] * usual
    return bool(is_tooth_sized or labels.names_a_tooth(label))
