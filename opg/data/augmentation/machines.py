"""What differs between panoramic machines: their processing, their detail and their field of view.

Boxes run from 0 to 1 across a radiograph.
"""

import cv2
import numpy as np

from opg.geometry import Box

_USUAL_ARCHES = Box(0.31, 0.2, 0.8, 0.8)  # stands in for teeth that are missing
_WIDEST_VIEW = Box(-0.1, -0.06, 1.1, 1.06)


def processed(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """uint8 pixels, with the exposure evened out or made uneven as a machine's software might."""
    height, width = pixels.shape
    if rng.random() < 0.35:
        tile = rng.uniform(45, 130)
        tiles = round(width / tile) or 1, round(height / tile) or 1
        pixels = cv2.createCLAHE(rng.uniform(1, 3.5), tiles).apply(pixels)
    if rng.random() < 0.35:
        amount, side = rng.uniform(0.2, 1.2), 2 * int(rng.integers(2, 14)) + 1
        pixels = cv2.addWeighted(
            pixels, 1 + amount, cv2.stackBlur(pixels, (side, side)), -amount, 0
        )
    if rng.random() < 0.5:
        light = rng.normal(rng.uniform(0, 25), 15, (height // 100 + 2, width // 100 + 2))
        field = cv2.resize(light.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
        pixels = cv2.addWeighted(pixels, rng.uniform(0.7, 1), field, 1, 0, dtype=cv2.CV_8U)
    return pixels


def coarsened(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """At times, uint8 pixels as they are after a trip through a small or a lossy file."""
    if rng.random() < 0.7:
        return pixels
    small = cv2.resize(
        pixels,
        None,
        fx=rng.uniform(0.45, 0.9),
        fy=rng.uniform(0.7, 1),
        interpolation=cv2.INTER_AREA,
    )
    _, saved = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 98))])
    small = cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE)
    return cv2.resize(small, pixels.shape[::-1], interpolation=cv2.INTER_CUBIC)


def arches_box(outlines: list[np.ndarray], smallest: Box = _USUAL_ARCHES) -> Box:
    """The box round `outlines` and `smallest`, which is where teeth usually are."""
    return Box.around(np.vstack([smallest.corners, *outlines]))


def field_of_view(rng: np.random.Generator, arches: Box) -> Box:
    """A box between one that just holds `arches` and one that is wider than the radiograph."""
    slack = rng.uniform(0.05, 0.2) if rng.random() < 0.5 else rng.uniform(0.2, 1)
    slacks = np.clip(slack + rng.normal(0, 0.05 + slack / 6, (2, 2)), 0, 1)
    tightest = arches.padded(0.01, 0.015).corners
    return Box.around(tightest + (_WIDEST_VIEW.corners - tightest) * slacks)
