"""The detector's passes over parts of the view, and the box round the jaws for the later ones."""

import dataclasses
from typing import Any

import numpy as np

from opg import dentition
from opg.charting import implant_sites
from opg.geometry import Box, box_corners
from opg.runtimes.networks import Networks

_HALF_A_TOOTH = np.array([0.01, 0.1])  # x, y: the room that is left for a tooth that was not found
_MARGIN = np.array([0.055, 0.09])  # x, y: round the jaws, as shares of their size
_MIDDLE = np.array([[0.45, 0.45], [0.55, 0.55]])  # The box round the jaws always holds this.


@dataclasses.dataclass(frozen=True, eq=False)
class DetectorPass:
    """The detector's answers for a part of the view, given as if for the whole, unmirrored view."""

    networks: Networks
    part: Box
    features: Any
    probabilities: np.ndarray  # [N, 34]
    boxes: np.ndarray  # [N, 4]

    @classmethod
    def run(
        cls, networks: Networks, part: Box, pixels: np.ndarray, functional: np.ndarray | None = None
    ) -> "DetectorPass":
        """`pixels` show `part`, mirrored if it is."""
        features, probabilities, boxes = networks.propose(pixels, functional)
        if part.mirrored:
            probabilities = probabilities[:, dentition.MIRRORED_CLASS_ORDER]
        return cls(networks, part, features, probabilities, part.boxes_to_absolute(boxes))

    def outline(self, boxes: np.ndarray) -> np.ndarray:
        """The mask within each box."""
        masks = self.networks.outline(self.features, self.part.boxes_to_relative(boxes))
        return masks[:, :, ::-1] if self.part.mirrored else masks

    def number(self, boxes: np.ndarray, real: np.ndarray) -> np.ndarray:
        """The numbering head's probabilities [boxes, 32]."""
        numbers = self.networks.number(self.features, self.part.boxes_to_relative(boxes), real)
        return numbers[:, dentition.MIRRORED_SITE_ORDER] if self.part.mirrored else numbers


def find_jaws(probabilities: np.ndarray, boxes: np.ndarray, site_places: np.ndarray) -> Box:
    """The box round the likely candidates, and round the sites that they leave empty."""
    corners, teeth = box_corners(boxes), probabilities[:, dentition.TOOTH_CLASSES]
    found = corners[probabilities[:, dentition.BACKGROUND_CLASS] < 0.5].reshape(-1, 2)
    centres = {
        fdi: corners[teeth[:, site].argmax()].mean(axis=0)
        for site, fdi in enumerate(dentition.SITES)
        if teeth[:, site].max() > 0.5
    }
    expected = implant_sites.expected_places(site_places, centres)
    points = np.vstack([found, expected - _HALF_A_TOOTH, expected + _HALF_A_TOOTH, _MIDDLE])
    jaws = Box.around(points).clipped()
    return jaws.padded(*(_MARGIN * jaws.size)).clipped()
