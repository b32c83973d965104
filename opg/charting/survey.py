"""Shows a radiograph to the networks: whole, and then, if the model is so set, the dentition.

A frame is a box that holds part of the view. Like every box here it is top, left, bottom, right,
from 0 to 1. One whose left is greater than its right shows that part mirrored.
"""

import dataclasses
from typing import Any, Protocol

import numpy as np

from opg import dentition
from opg.charting.candidates import Candidates
from opg.charting.compact import merge_candidates
from opg.charting.outputs import WHOLE, NetworkOutputs
from opg.charting.paper import implant_sites
from opg.config import Config
from opg.dentition import Function
from opg.reading.radiograph import scale_pixels

_HALF_A_TOOTH = np.array([0.1, 0.01])  # y, x: the room left for a tooth that was not found
_MARGIN = np.array([0.09, 0.055])  # y, x: round the dentition, as shares of its size


class Networks(Protocol):
    """The steps of prediction. Pixels are uint8 [height, width], at the network's own size."""

    def segment(self, pixels: np.ndarray) -> np.ndarray:
        """The logits of the functional map, [height, width, 7]."""

    def propose(
        self, pixels: np.ndarray, functional: np.ndarray | None
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        """Features for the two steps below, and N candidates' 34 probabilities and boxes."""

    def outline(self, features: Any, boxes: np.ndarray) -> np.ndarray:
        """Mask probabilities within each box, [boxes, 28, 28, 34 or 1]."""

    def number(self, features: Any, boxes: np.ndarray, real: np.ndarray) -> np.ndarray:
        """The probabilities of the 32 sites for each box, of which `real` are not padding."""


@dataclasses.dataclass(frozen=True, eq=False)
class _Look:
    """What the detector made of one frame. All is in the terms of the unmirrored, whole view."""

    networks: Networks
    frame: np.ndarray
    features: Any
    probabilities: np.ndarray
    boxes: np.ndarray

    def outline(self, boxes: np.ndarray) -> np.ndarray:
        masks = self.networks.outline(self.features, _within(self.frame, boxes))
        return masks[:, :, ::-1] if _is_mirrored(self.frame) else masks

    def number(self, boxes: np.ndarray, real: np.ndarray) -> np.ndarray:
        numbers = self.networks.number(self.features, _within(self.frame, boxes), real)
        return numbers[:, dentition.MIRRORED_SITE_ORDER] if _is_mirrored(self.frame) else numbers


def survey(
    networks: Networks, config: Config, site_places: np.ndarray, view: np.ndarray
) -> NetworkOutputs:
    """What the networks say of a radiograph's view."""
    size, window = (config.localization.height, config.localization.width), WHOLE
    whole = scale_pixels(view, *size)
    if config.charting.close_look:
        looks = [_look(networks, WHOLE, whole)]
        window = dentition_frame(looks[0].probabilities, looks[0].boxes, site_places)
        close = scale_pixels(view, *config.segmented_size, window)
        functional = networks.segment(close)
        looks.append(_look(networks, window[[0, 3, 2, 1]], scale_pixels(close, *size)[:, ::-1]))
    else:
        functional = networks.segment(scale_pixels(view, *config.segmented_size))
        shown = functional if config.localization.functional_map else None
        looks = [_look(networks, WHOLE, whole, shown)]
    if not config.localization.numbering_layers:
        (only,) = looks
        candidates = Candidates(only.probabilities, only.boxes, only.outline(only.boxes))
        return NetworkOutputs(candidates, functional)
    outputs = NetworkOutputs(_numbered(looks, window), functional, window)
    objects = merge_candidates.with_kinds(
        outputs.candidates, outputs.shares[:, Function.IMPLANT, 0]
    )
    return dataclasses.replace(outputs, candidates=objects)


def dentition_frame(
    probabilities: np.ndarray, boxes: np.ndarray, site_places: np.ndarray
) -> np.ndarray:
    """The frame round the objects that are likely, and round the sites that they leave empty."""
    found = boxes[probabilities[:, dentition.BACKGROUND_CLASS] < 0.5]
    teeth = probabilities[:, dentition.TOOTH_CLASSES]
    centres = {
        fdi: boxes[teeth[:, site].argmax()].reshape(2, 2).mean(axis=0)[::-1]
        for site, fdi in enumerate(dentition.SITES)
        if teeth[:, site].max() > 0.5
    }
    expected = implant_sites.expected_places(site_places, centres)[:, ::-1]
    corners = np.vstack([found.reshape(-1, 2), expected - _HALF_A_TOOTH, expected + _HALF_A_TOOTH])
    low, high = corners.min(axis=0).clip(0, 0.45), corners.max(axis=0).clip(0.55, 1)
    return np.r_[low - _MARGIN * (high - low), high + _MARGIN * (high - low)].clip(0, 1)


def _look(
    networks: Networks, frame: np.ndarray, pixels: np.ndarray, functional: np.ndarray | None = None
) -> _Look:
    features, probabilities, boxes = networks.propose(pixels, functional)
    if _is_mirrored(frame):
        probabilities = probabilities[:, dentition.MIRRORED_CLASS_ORDER]
    corners = frame[:2] + boxes.reshape(-1, 2, 2) * (frame[2:] - frame[:2])
    return _Look(networks, frame, features, probabilities, np.sort(corners, axis=1).reshape(-1, 4))


def _numbered(looks: list[_Look], window: np.ndarray) -> Candidates:
    """One candidate an object, which the numbering head has seen among the others."""
    probabilities, boxes = merge_candidates.distinct_objects(
        [(k.probabilities, k.boxes) for k in looks]
    )
    objects = Candidates(probabilities, _within(window, boxes), looks[-1].outline(boxes))
    objects = merge_candidates.without_repeats(objects)
    real = objects.probabilities[:, dentition.BACKGROUND_CLASS] < merge_candidates.MOST_BACKGROUND
    return merge_candidates.renumbered(objects, [look.number(boxes, real) for look in looks], real)


def _is_mirrored(frame: np.ndarray) -> bool:
    return bool(frame[1] > frame[3])


def _within(frame: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    corners = (boxes.reshape(-1, 2, 2) - frame[:2]) / (frame[2:] - frame[:2])
    return np.sort(corners, axis=1).reshape(-1, 4).clip(0, 1)
