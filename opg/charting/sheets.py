"""Tells a sheet of several radiographs, whose chart would drop one patient or mix two."""

import dataclasses
from collections.abc import Callable

import numpy as np

from opg.charting.input_check import InputCheck
from opg.framing import find_framing, shaded_area_outside
from opg.reading import limits
from opg.reading.radiograph import Radiograph

CAUSE = "it seems to hold two radiographs or more; save each in a file of its own"

_MIN_ASPECT_RATIO, _MAX_ASPECT_RATIO = 1.35, 3  # width over height, of one as a machine makes it
_MIN_SECOND_AREA = 0.25  # as a share of the first's. A viewer's thumbnails are smaller.


def holds_two(
    radiograph: Radiograph, check: InputCheck, reframed: Callable[[Radiograph], Radiograph]
) -> bool:
    """Whether each half of the view is a radiograph, or another lies outside the view.

    An image that is all view, and in the usual proportions, costs no network's time.
    """
    height, width = radiograph.view.shape
    is_usual = _MIN_ASPECT_RATIO <= width / height <= _MAX_ASPECT_RATIO
    if not is_usual and _halves_are_radiographs(
        radiograph.view, check, axis=int(width > 2 * height)
    ):
        return True
    return _has_another(radiograph, check, reframed)


def holds_two_squeezed(view: np.ndarray, check: InputCheck) -> bool:
    """For a view that its jaws do not fill: a sheet may have been resized to any proportions."""
    return any(_halves_are_radiographs(view, check, axis) for axis in (0, 1))


def _halves_are_radiographs(view: np.ndarray, check: InputCheck, axis: int) -> bool:
    return all(check.is_panoramic(half) for half in np.array_split(view, 2, axis))


def _has_another(
    first: Radiograph, check: InputCheck, reframed: Callable[[Radiograph], Radiograph]
) -> bool:
    min_area = max(_MIN_SECOND_AREA * first.view.size, limits.MIN_HEIGHT * limits.MIN_WIDTH)
    if first.pixels.size - first.view.size < min_area:
        return False
    if shaded_area_outside(first.pixels, first.framing) < min_area:
        return False
    rest = first.pixels.copy()
    first.framing.view(rest)[:] = rest[0, 0]
    second = dataclasses.replace(first, pixels=rest, framing=find_framing(rest, mirrored=False))
    if second.view.size < min_area:
        return False
    second = reframed(second)
    return second.view.size >= min_area and check.is_panoramic(second.view)
