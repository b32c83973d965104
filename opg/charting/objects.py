"""Detections become a chart's objects: each gets its outline and its shares of the map."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np

from opg import dentition
from opg.chart import ChartObject, Pontic
from opg.charting.decoding import Detection
from opg.charting.findings import DECIMALS, MeasuredObject
from opg.charting.outputs import NetworkOutputs, Region
from opg.geometry import Box
from opg.marks import Mark

Outlined = TypeVar("Outlined", ChartObject, Pontic)


@dataclasses.dataclass(frozen=True, eq=False)
class ViewChart:
    """What a pipeline gives. Outlines run from 0 to 1 across the radiograph's view."""

    objects: list[ChartObject]
    scores: np.ndarray  # [32 sites, 6 findings]
    areas: np.ndarray  # [32 sites, 6 findings]
    functional_map: np.ndarray  # uint8 [height, width]
    optimal: bool  # False if the solver's time limit ended its search
    marks: list[Mark]
    pontics: list[Pontic] | None = None  # if the pipeline looks for them


def with_pixels(
    outputs: NetworkOutputs, detections: Iterable[Detection]
) -> dict[Detection, Region]:
    """The detections whose masks are not empty, each with its pixels on the map."""
    regions = {each: outputs.region(each.candidate, each.class_) for each in detections}
    return {each: region for each, region in regions.items() if region}


def tooth_numbers(teeth: Iterable[Detection]) -> dict[Detection, int]:
    """The FDI number of each."""
    return {tooth: dentition.SITES[tooth.class_ - 1] for tooth in teeth}


def measure_objects(
    outputs: NetworkOutputs, sites: Mapping[Detection, int]
) -> list[MeasuredObject]:
    """The detections at their FDI `sites`, by site and then the likeliest first."""
    objects = []
    ordered = sorted(sites, key=lambda each: (sites[each], -each.score))
    for detection, region in with_pixels(outputs, ordered).items():
        kind = "implant" if detection.class_ == dentition.IMPLANT_CLASS else "tooth"
        score = round(detection.score, DECIMALS)
        charted = ChartObject(kind, sites[detection], score, outputs.outline(region))
        objects.append(MeasuredObject(charted, detection.candidate, region.mask, region.shares))
    return objects


def in_pixels(objects: Iterable[Outlined], framing: Box) -> tuple[Outlined, ...]:
    """The objects of a view, in the pixels of the radiograph in which `framing` is that view."""
    return tuple(
        dataclasses.replace(each, outline=framing.to_absolute(each.outline).round(1))
        for each in objects
    )
