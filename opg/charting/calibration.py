"""What was fitted for a model beyond its networks, and its form in `model.json`."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from opg.charting.compact import pipeline as compact
from opg.charting.paper import pipeline as paper
from opg.charting.paper.nms import BASELINES
from opg.config import Config

Pipeline = paper.PaperPipeline | compact.CompactPipeline
OperatingPoint = paper.OperatingPoint | compact.OperatingPoint

_AGNOSTIC_IOU = 0.3  # Neighbours overlap too, so the IoU for NMS within a class would be too low.


def choose_pipeline(config: Config, site_places: list[list[float]]) -> Pipeline:
    """The compact pipeline for a detector with a numbering head, and otherwise the paper's."""
    chosen = (
        compact.CompactPipeline if config.localization.numbering_layers else paper.PaperPipeline
    )
    return chosen(config, np.array(site_places))


@dataclasses.dataclass(frozen=True)
class Calibration:
    """All that a pipeline needs beyond the networks."""

    operating_points: dict[str, OperatingPoint]  # by the decoder's name
    site_places: list[list[float]]  # [32 sites][x, y]: each tooth's mean centre, from 0 to 1

    @classmethod
    def from_record(cls, record: Mapping[str, Any], config: Config) -> "Calibration":
        """The inverse of `record`, in the types of the pipeline that `config` chooses."""
        pipeline: Any = choose_pipeline(config, record["site_places"])
        points: dict[str, OperatingPoint] = {}
        for name, stored in record["operating_points"].items():
            settings = [stored[key] for key in _stored_keys(name)]
            points[name] = pipeline.operating_point(pipeline.decoder(name, *settings), stored)
        return cls(points, record["site_places"])

    def record(self) -> dict[str, Any]:
        """As in `model.json`, where all decoders and both pipelines have the same four keys."""
        points: dict[str, Any] = {}
        for name, point in self.operating_points.items():
            stored: dict[str, Any] = {"cutoff": None, "nms_iou": None, "thresholds": {}}
            stored |= zip(_stored_keys(name), dataclasses.astuple(point.decoder), strict=True)
            fitted = {key: value for key, value in vars(point).items() if key != "decoder"}
            points[name] = stored | {"weights": {}} | fitted
        return {"operating_points": points, "site_places": self.site_places}

    def operating_point(self, name: str) -> OperatingPoint:
        """A baseline that the model was not calibrated for takes the thresholds of `nms`."""
        if name in self.operating_points:
            return self.operating_points[name]
        point = self.operating_points["nms"]
        min_score, iou = dataclasses.astuple(point.decoder)
        decoder = BASELINES[name](min_score, _AGNOSTIC_IOU if name == "agnostic_nms" else iou)
        return dataclasses.replace(point, decoder=decoder)


def _stored_keys(name: str) -> tuple[str, ...]:
    """The keys under which a decoder's settings are stored, in the order of its fields."""
    return ("cutoff",) if name == "coherence" else ("cutoff", "nms_iou")
