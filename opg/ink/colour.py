"""Finds coloured ink. A radiograph is grey, or evenly tinted like a blue film or a photo."""

import cv2
import numpy as np

from opg.morphology import grown

_MIN_CHROMA = 20  # of 128: more than a JPEG's or a camera's colour noise
_TINT_SPREADS = 4  # A tint grows with the tone, so metal's lies far from the typical one.
_MIN_OPACITY = 0.45  # A JPEG smears chroma over the pixels beside a stroke.
_SMEAR = 3  # pixels
_MAX_WIDTH = 1 / 16  # of the height. A wider patch of colour hides too much to be inpainted.


def coloured_ink(colours: np.ndarray) -> np.ndarray:
    """bool [height, width], from uint8 RGB pixels."""
    _, *chroma = cv2.split(cv2.cvtColor(colours, cv2.COLOR_RGB2YCrCb))
    tints = (np.full_like(each, np.median(_sample(each))) for each in chroma)
    departure = np.maximum(*map(cv2.absdiff, chroma, tints))
    coloured = departure > max(_MIN_CHROMA, _TINT_SPREADS * np.percentile(_sample(departure), 80))
    if not coloured.any():
        return coloured
    coloured &= departure > cv2.convertScaleAbs(grown(departure, _SMEAR), alpha=_MIN_OPACITY)
    square = np.ones((int(_MAX_WIDTH * len(colours)) | 1,) * 2, np.uint8)
    return cv2.morphologyEx(coloured.view(np.uint8), cv2.MORPH_TOPHAT, square).view(bool)


def _sample(plane: np.ndarray) -> np.ndarray:
    return plane[::8, ::8]
