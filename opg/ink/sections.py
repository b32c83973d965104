"""Cross-sections of thin, sharply edged things, as in the stroke width transform."""

import dataclasses
from collections.abc import Iterator

import cv2
import numpy as np

_MIN_STEP = 20  # in tone, between the two neighbours of a pixel on an edge
_MIN_STEP_OVER_GRAIN = 4  # times the median step
_REACH = 3  # A blurred edge has ended this many pixels from its middle.
_MIN_SHARPNESS = 0.75
# From one row to the next. A flatter stroke is cut by the columns instead.
_MAX_SHIFT, _MAX_WIDENING = 1.6, 1.3


@dataclasses.dataclass(frozen=True, eq=False)
class Sections:
    """Each lies in one row, between a rising and a falling edge. All arrays are [n]."""

    axis: int  # 1 if the image was transposed, so that these rows are its columns
    row: np.ndarray
    centre: np.ndarray  # in pixels, to a fraction of one
    width: np.ndarray  # likewise
    tone: np.ndarray  # at the centre
    contrast: np.ndarray  # with both sides, and negative for a dark section
    sharpness: np.ndarray  # the share of that contrast that the edges reach within two pixels

    def __getitem__(self, which: np.ndarray) -> "Sections":
        axis, *columns = vars(self).values()
        return Sections(axis, *(column[which] for column in columns))

    @property
    def x(self) -> np.ndarray:
        """Of their centres, in the image."""
        return self.row if self.axis else self.centre

    def paint(self, mask: np.ndarray) -> None:
        """Sets their pixels in a mask of the image."""
        counts = np.maximum(np.rint(self.width), 1).astype(int)
        firsts = np.rint(self.centre - (counts - 1) / 2).astype(int)
        columns = np.repeat(firsts + counts - counts.cumsum(), counts) + np.arange(counts.sum())
        (mask.T if self.axis else mask)[np.repeat(self.row, counts), columns] = 1

    def chains(self, min_rows: int) -> Iterator["Sections"]:
        """Those that continue each other from row to row, from the top down."""
        last = self._successors()
        while not np.array_equal(last, further := last[last]):
            last = further
        order, counts = np.argsort(last, kind="stable"), np.bincount(last)
        is_long = counts >= min_rows
        for end, count in zip(counts.cumsum()[is_long], counts[is_long], strict=True):
            yield self[order[end - count : end]]

    def _successors(self) -> np.ndarray:
        """The index of the like section in the next row, or else a section's own."""
        row_length = self.centre.max(initial=0) + 2 * _MAX_SHIFT
        place, own = self.row * row_length + self.centre, np.arange(len(self.row))
        below = np.searchsorted(place, place + row_length - _MAX_SHIFT).clip(max=len(own) - 1)
        successors = own
        for other in np.minimum(below + 1, len(own) - 1), below:
            is_like = (
                (abs(place[other] - place - row_length) <= _MAX_SHIFT)
                & (abs(self.width[other] - self.width) <= _MAX_WIDENING)
                & (self.contrast[other] * self.contrast > 0)
            )
            successors = np.where(is_like, other, successors)
        return successors


def find_sections(pixels: np.ndarray, max_width: float, axis: int) -> Sections:
    """Of uint8 pixels, in reading order: within the rows for axis 0, and the columns for 1."""
    pixels = cv2.transpose(pixels) if axis else np.ascontiguousarray(pixels)
    tones, at = pixels.ravel(), _edges(pixels)
    far_left, left, on, right, far_right = (
        tones[at + offset].astype(np.float32) for offset in (-_REACH, -1, 0, 1, _REACH)
    )
    (row, column), step = np.divmod(at, pixels.shape[1]), right - left
    place = column + 0.5 - ((on - left) / step).clip(0, 1)
    is_pair = (step[:-1] * step[1:] < 0) & (np.diff(row) == 0) & (np.diff(at) <= max_width)
    first = np.flatnonzero(is_pair)
    second = first + 1
    tone = tones[(at[first] + at[second]) // 2].astype(np.float32)
    contrast = tone - (far_left[first] + far_right[second]) / 2
    sharpness = (step[first] - step[second]) / np.where(contrast, 2 * contrast, np.inf)
    centre, width = (place[first] + place[second]) / 2, place[second] - place[first]
    sections = Sections(axis, row[first], centre, width, tone, contrast, sharpness)
    return sections[sharpness >= _MIN_SHARPNESS]


def _edges(pixels: np.ndarray) -> np.ndarray:
    """The flat indices at which a row is steepest."""
    width, tones = pixels.shape[1], pixels.ravel()
    is_steep = np.zeros(pixels.shape, bool)
    steps = cv2.absdiff(pixels[:, _REACH + 1 : 1 - _REACH], pixels[:, _REACH - 1 : -1 - _REACH])
    min_step = max(_MIN_STEP, int(_MIN_STEP_OVER_GRAIN * np.median(steps[::16, ::16])))
    np.greater_equal(steps, min_step, out=is_steep[:, _REACH : width - _REACH])
    at = np.flatnonzero(is_steep)
    before, step, after = (
        tones[at + x + 1].astype(np.int16) - tones[at + x - 1] for x in (-1, 0, 1)
    )
    sign = np.sign(step)
    return at[(sign * (step - before) >= 0) & (sign * (step - after) > 0)]
