"""The input check: a network that tells an adult's upright panoramic radiograph from all else.

It is bundled, serves every model, and runs on LiteRT, so that a refusal needs no TensorFlow.
"""

import enum

import numpy as np

from opg.charting.model_folder import BUNDLED_DIR
from opg.resizing import scale_pixels
from opg.runtimes.litert import LiteRtFile

NETWORK_FILE = BUNDLED_DIR / "input_check.tflite"
HEIGHT, WIDTH = 256, 512
# An image is refused if it is less likely than this to be chartable. It is under a half
# because far fewer of a clinic's files are unfit than of the network's training examples.
MIN_PROBABILITY = 0.1
# Height over width. Public sets squeeze radiographs to a square, but no further.
MAX_ASPECT_RATIO = 1.15


class Kind(enum.IntEnum):
    """The network's classes."""

    CHARTABLE = 0
    MIXED_DENTITION = 1
    UPSIDE_DOWN = 2
    NEGATIVE = 3
    CUT_OFF = 4
    NOT_PANORAMIC = 5


# Each kind's prior, relative to its share of the training examples, where that is not 1. A youth
# whose permanent teeth have just erupted may look like a child, while a child leaves no doubt.
_PRIORS = {Kind.MIXED_DENTITION: 0.2}
_CAUSES = {
    Kind.MIXED_DENTITION: "it seems to be a child's mixed dentition, which has no adult chart",
    Kind.UPSIDE_DOWN: "it seems to be upside down",
    Kind.NEGATIVE: "it seems to be a negative, with dark teeth",
    Kind.CUT_OFF: "its frame seems to cut off the arches, so unseen teeth would be called missing",
    Kind.NOT_PANORAMIC: "it does not seem to be an upright panoramic radiograph",
}


class InputCheck:
    """Judges the view of a radiograph."""

    def __init__(self, threads: int = 1) -> None:
        self._network = LiteRtFile(NETWORK_FILE, threads)

    def probabilities(self, view: np.ndarray) -> np.ndarray:
        """One for each `Kind`."""
        return self._network(image=scale_pixels(view, HEIGHT, WIDTH)[..., None])["probabilities"]

    def is_panoramic(self, view: np.ndarray) -> bool:
        """Whether it is one whole, upright panoramic radiograph, of an adult or a child."""
        return bool(self.probabilities(view)[[Kind.CHARTABLE, Kind.MIXED_DENTITION]].sum() > 0.5)

    def objection(self, view: np.ndarray) -> str | None:
        """Why the view should not be charted, if it should not."""
        if view.shape[0] > MAX_ASPECT_RATIO * view.shape[1]:
            return _CAUSES[Kind.NOT_PANORAMIC]
        probabilities = self.probabilities(view) * [_PRIORS.get(kind, 1) for kind in Kind]
        if probabilities[Kind.CHARTABLE] >= MIN_PROBABILITY * probabilities.sum():
            return None
        return _CAUSES[max(_CAUSES, key=lambda kind: probabilities[kind])]
