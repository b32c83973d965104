"""Paints on radiographs: masks of labelled objects, blending, and painting teeth out."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from opg.data.study import LabelledObject
from opg.geometry import Box


def patch_round(points: np.ndarray, margin: float, shape: tuple[int, ...]) -> Box:
    """The part of an image of `shape` that holds `points` and a margin. It is never empty."""
    size = np.array(shape[::-1])
    low = np.clip(points.min(axis=0) - margin, 0, size - 2).astype(int)
    high = np.clip(points.max(axis=0) + margin, low + 2, size).astype(int)
    return Box.around([low, high])


def filled(objects: Sequence[LabelledObject], patch: Box) -> np.ndarray:
    """uint8: 1 within the objects, for a patch of their image that is given in pixels."""
    mask = np.zeros(patch.size[::-1], np.uint8)
    for polygon in (polygon for each in objects for polygon in each.polygons):
        cv2.fillPoly(mask, [polygon.astype(np.int32)], (1,), offset=(-patch.origin).tolist())
    return mask


def paint(pixels: np.ndarray, opacity: np.ndarray, tones: np.ndarray | float) -> None:
    """Blends `tones` into uint8 `pixels`, in place."""
    pixels[:] = (pixels * (1 - opacity) + tones * opacity).clip(0, 255)


def paint_out(
    pixels: np.ndarray,
    opacity: np.ndarray,
    weights: np.ndarray,
    blur: Callable[[np.ndarray], np.ndarray],
    add_texture: Callable[[np.ndarray], np.ndarray],
    black_weight: float = 0,
) -> None:
    """Paints over part of `pixels`, in place, with the tones of its surroundings.

    Args:
        pixels: uint8 [height, width].
        opacity: 1 where the pixels are replaced, and 0 where they stay.
        weights: float32: how much each pixel counts among the surroundings.
        blur: Spreads the surroundings over the part.
        add_texture: Makes their smooth tones look like bone.
        black_weight: How much black counts, which fills in where no surroundings reach.
    """
    surroundings = blur(pixels * weights) / (blur(weights) + black_weight)
    paint(pixels, opacity, add_texture(surroundings))
