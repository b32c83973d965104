"""Finds teeth that are in a radiograph but not in its labels, which would pass for missing."""

import functools
from collections.abc import Collection, Iterable, Sequence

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

# The first four were chosen on `asuncion` `val`, with tools/completeness.py. A score also falls
# when only a tooth's number is in doubt, so many low scores count as much as a few high ones.
_PLAIN_SCORE, _MIN_PLAIN = 0.8, 2
_MIN_AT_ANY_SCORE = 4
_LIKELY_SCORE = 0.6
# In so many studies, chance alone all but never leaves a site without a tooth.
_MIN_STUDIES_FOR_EVERY_SITE = 20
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


def unlabelled_teeth(
    detected: Sequence[ChartObject], labelled: Sequence[Polygons]
) -> list[ChartObject]:
    """The teeth that the model sees where nothing is labelled."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    iou = np.zeros((len(detected), len(labelled)))
    if iou.size:
        ours = np.array([shapes.bounding_box([found.outline]) for found in detected], float)
        theirs = np.array([shapes.bounding_box(polygons) for polygons in labelled])
        iou = coco_mask.iou(ours, theirs, [0] * len(labelled))
    rows, columns = linear_sum_assignment(iou, maximize=True)
    matched = set(rows[iou[rows, columns] >= _MIN_BOX_IOU].tolist())
    return [
        each for row, each in enumerate(detected) if row not in matched and each.kind == "tooth"
    ]


def is_partly_labelled(unlabelled: Sequence[ChartObject]) -> bool:
    plain = sum(tooth.score >= _PLAIN_SCORE for tooth in unlabelled)
    return plain >= _MIN_PLAIN or len(unlabelled) >= _MIN_AT_ANY_SCORE


def possible_sites(unlabelled: Sequence[ChartObject]) -> set[int]:
    """Where the likely ones among these teeth may be. The model's usual error is one site."""
    numbers = {tooth.fdi for tooth in unlabelled if tooth.score >= _LIKELY_SCORE}
    return {
        site
        for arch in dentition.ARCHES
        for place, fdi in enumerate(arch)
        if fdi in numbers
        for site in arch[max(place - 1, 0) : place + 2]
    }


def never_labelled(teeth_by_study: Iterable[Collection[int]]) -> set[int]:
    """The sites that a set seems to leave out on purpose, as some do the third molars."""
    labelled = [teeth for teeth in teeth_by_study if teeth]
    if len(labelled) < _MIN_STUDIES_FOR_EVERY_SITE:
        return set()
    return set(dentition.SITES).difference(*labelled)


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
