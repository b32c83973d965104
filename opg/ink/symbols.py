"""Finds white or black shapes that are too stout to be strokes: bold letters, stars, block arrows.

Saturated metal is as white, but it is mostly convex, and fades into its tooth somewhere.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from opg.geometry import Box
from opg.ink.strokes import is_central

_MIN_TONE, _MIN_TYPICAL_TONE = 225, 245  # of a white shape's pixels
_MIN_SIDE, _MAX_SIDE = 0.02, 0.2  # its longer one, as shares of the image's height
_MIN_AREA = 100  # pixels
_MAX_SOLIDITY = 0.88  # its area over its convex hull's
_NEAR, _FAR = 2, 4  # pixels outside the shape
_MIN_CONTRAST = 80  # with nearly all that is near
_MAX_HALO = 0.015  # the change from near to far, as a share of the contrast
MAX_BORDER_TONE = 30  # A black border round a letter is no halo.


def symbol_ink(pixels: np.ndarray) -> np.ndarray:
    """bool [height, width], from uint8 pixels."""
    ink = np.zeros(pixels.shape, bool)
    for tones in pixels, ~pixels:
        for box, shape in _concave_shapes(tones >= _MIN_TONE):
            if _stands_out(box.view(tones), shape):
                box.view(ink)[shape] = True
    return ink


def _concave_shapes(white: np.ndarray) -> Iterator[tuple[Box, np.ndarray]]:
    """Each is a mask within its box, which has room for what lies round it."""
    outlines, _ = cv2.findContours(white.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for outline in outlines:
        left, top, width, height = cv2.boundingRect(outline)
        fits = _MIN_SIDE <= max(width, height) / len(white) <= _MAX_SIDE and top >= _FAR
        if fits and is_central(left + width / 2, white) and left >= _FAR:
            box = Box(top, left, top + height, left + width).padded(_FAR, _FAR)
            filled = np.zeros_like(box.view(white), np.uint8)
            cv2.fillPoly(filled, [outline - box.origin], (1,))
            shape = filled.view(bool) & box.view(white)
            if _MIN_AREA <= shape.sum() <= _MAX_SOLIDITY * cv2.contourArea(cv2.convexHull(outline)):
                yield box, shape


def _stands_out(tones: np.ndarray, shape: np.ndarray) -> bool:
    if (tone := np.median(tones[shape])) < _MIN_TYPICAL_TONE:
        return False
    distance = np.rint(cv2.distanceTransform((~shape).view(np.uint8), cv2.DIST_L2, 3))
    near, far = tones[distance == _NEAR], tones[distance == _FAR].mean()
    has_halo = abs(near.mean() - far) > _MAX_HALO * (tone - far)
    has_border = np.median(near) <= MAX_BORDER_TONE
    return bool(tone - np.percentile(near, 97) >= _MIN_CONTRAST and (has_border or not has_halo))
