"""The screen: a small network that tells an adult's upright panoramic radiograph from all else.

It is bundled, serves every model, and runs on LiteRT, so that a refusal needs no TensorFlow.
"""

import enum

import numpy as np

from opg.charting.model_folder import BUNDLED_DIR
from opg.reading.radiograph import scale_pixels
from opg.runtimes.litert import Part

NETWORK_FILE = BUNDLED_DIR / "screen.tflite"
HEIGHT, WIDTH = 256, 512
# An image is refused if it is less likely than this to be chartable. It is under a half
# because far fewer of a clinic's files are unfit than of the screen's training examples.
LEAST_PROBABILITY = 0.1
# A youth whose permanent teeth are just through may look like a child; a child leaves no doubt.
_MIXED_WEIGHT = 0.2
MAX_ASPECT_RATIO = (
    1.15  # height over width: public sets squeeze radiographs to a square, but no further
)


class Kind(enum.IntEnum):
    """The screen's classes."""

    CHARTABLE = 0
    MIXED_DENTITION = 1
    UPSIDE_DOWN = 2
    NEGATIVE = 3
    CUT_OFF = 4
    NOT_PANORAMIC = 5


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
        self._network = Part(NETWORK_FILE, threads)

    def probabilities(self, view: np.ndarray) -> np.ndarray:
        """One for each `Kind`."""
        (probabilities,) = self._network(
            image=scale_pixels(view, HEIGHT, WIDTH)[..., None]
        ).values()
        return probabilities

    def objection(self, view: np.ndarray) -> str | None:
        """Why the view should not be charted, if it should not."""
        if view.shape[0] > MAX_ASPECT_RATIO * view.shape[1]:
            return _CAUSES[Kind.NOT_PANORAMIC]
        probabilities = self.probabilities(view)
        probabilities[Kind.MIXED_DENTITION] *= _MIXED_WEIGHT
        if probabilities[Kind.CHARTABLE] >= LEAST_PROBABILITY * probabilities.sum():
            return None
        return _CAUSES[max(_CAUSES, key=lambda kind: probabilities[kind])]
