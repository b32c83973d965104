"""The geometry of labels in any format, and its limits.

A polygon is float [points, 2]: x, y in pixels. A size is a width and a height. The checks raise
`ValueError`, to which the caller adds the file's name.
"""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from opg.reading import limits

# Drawing a polygon takes time and memory in proportion to its length, so both are bounded.
_MAX_OVERHANG = 0.5  # of the image's width or height
_MAX_LENGTH = 20  # in perimeters of the image
_RECTANGLE_TOLERANCE = 0.5  # pixels


def stated_size(width: Any, height: Any) -> tuple[int, int] | None:
    """The image size that a label file gives, or None if it gives none."""
    if not (width and height):
        return None
    size = int(width), int(height)
    if min(size) < 1:
        raise ValueError(f"{width} x {height} is not a size")
    if size[0] * size[1] > limits.MAX_PIXELS:
        raise ValueError(f"{width} x {height} is {limits.TOO_LARGE}")
    return size


def parse_polygons(parts: Iterable[Any]) -> tuple[np.ndarray, ...]:
    """From lists of coordinates or of points. A part with under three points encloses nothing."""
    arrays = [np.array(part, float) for part in parts]
    if any(array.size % 2 for array in arrays):
        raise ValueError("a polygon has an odd number of coordinates")
    return tuple(array.reshape(-1, 2) for array in arrays if array.size >= 6)


def check_polygons(polygons: Sequence[np.ndarray], size: Sequence[int]) -> None:
    """Refuses what cannot be one object's outline on an image of `size`."""
    length = 0.0
    for polygon in polygons:
        # A dataset has millions of short polygons, for which Python is quicker than NumPy.
        xs, ys = polygon.T.tolist()
        for along, extent in (xs, size[0]), (ys, size[1]):
            length += sum(map(abs, map(operator.sub, along, along[1:] + along[:1])))
            low, high = min(along) / extent, max(along) / extent
            if not (math.isfinite(length) and low >= -_MAX_OVERHANG and high <= 1 + _MAX_OVERHANG):
                raise ValueError(_worst_point(polygon, size))
    if length > _MAX_LENGTH * 2 * sum(size):
        raise ValueError(
            f"its outline is over {_MAX_LENGTH} times as long as the image's perimeter"
        )


def _worst_point(polygon: np.ndarray, size: Sequence[int]) -> str:
    if not np.isfinite(polygon).all():
        return "a point is not a number"
    x, y = polygon[is_near_image(polygon / size).argmin()]
    return f"the point ({x:g}, {y:g}) is far outside the image of {size[0]} x {size[1]}"


def is_near_image(points: np.ndarray) -> np.ndarray:
    """bool [points], for x and y that run from 0 to 1 across the image."""
    return (np.abs(points - 0.5) <= 0.5 + _MAX_OVERHANG).all(axis=1)


def encode(polygons: Sequence[np.ndarray], size: Sequence[int]) -> Any:
    """The union of checked polygons, as an RLE mask of pycocotools."""
    parts = [polygon.ravel().tolist() for polygon in polygons]
    return coco_mask.merge(coco_mask.frPyObjects(parts, size[1], size[0]))


def bounding_box(polygons: Sequence[np.ndarray]) -> np.ndarray:
    """COCO's x, y, width and height."""
    xs, ys = np.concatenate(polygons).T.tolist()
    left, top = min(xs), min(ys)
    return np.array([left, top, max(xs) - left, max(ys) - top])


def rectangle(corner: Any, opposite: Any, degrees: float = 0.0) -> np.ndarray:
    """The polygon of a box, turned clockwise about its centre."""
    (left, top), (right, bottom) = np.sort(np.array([corner, opposite], float), axis=0)
    points = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    if not degrees:
        return points
    cos, sin, centre = np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), points.mean(axis=0)
    return (points - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre


def is_rectangle(polygons: Sequence[np.ndarray]) -> bool:
    """Whether an outline is one rectangle, at any angle. Some tools save a box so."""
    if len(polygons) != 1:
        return False
    points = polygons[0][:-1] if (polygons[0][0] == polygons[0][-1]).all() else polygons[0]
    if len(points) != 4:
        return False
    # A rectangle's diagonals are equally long and have one middle.
    middles, lengths = (points[:2] + points[2:]) / 2, np.hypot(*(points[:2] - points[2:]).T)
    return bool(max(*np.ptp(middles, axis=0), np.ptp(lengths) / 2) <= _RECTANGLE_TOLERANCE)
