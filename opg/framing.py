"""The view that the networks get of an image: without its plain border, and the usual way round.

A place is x, y from 0 to 1 across that view.
"""

import dataclasses

import numpy as np

_WIDEST_STREAK = 4  # pixels
_SAMPLES_A_LINE = 300  # at least


@dataclasses.dataclass(frozen=True)
class Framing:
    """Where the view lies in its image."""

    rows: slice
    columns: slice
    mirrored: bool  # whether the image has the patient's right on its right

    @property
    def size(self) -> np.ndarray:
        """The view's width and height."""
        return np.array([self.columns.stop - self.columns.start, self.rows.stop - self.rows.start])

    def view(self, image: np.ndarray) -> np.ndarray:
        """Shares its memory with `image`."""
        return image[self.rows, self.columns][:, :: -1 if self.mirrored else 1]

    def to_pixels(self, places: np.ndarray) -> np.ndarray:
        """Places [..., 2] as x, y in the whole image's pixels."""
        return self._flipped(places) * self.size + (self.columns.start, self.rows.start)

    def to_places(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `to_pixels`."""
        return self._flipped((points - (self.columns.start, self.rows.start)) / self.size)

    def _flipped(self, places: np.ndarray) -> np.ndarray:
        return places * (-1, 1) + (1, 0) if self.mirrored else places


def find_framing(pixels: np.ndarray, mirrored: bool) -> Framing:
    """For uint8 [height, width] pixels."""
    rows, columns = slice(0, pixels.shape[0]), slice(0, pixels.shape[1])
    for _ in range(2):  # A border may surround another.
        before = rows, columns
        rows = _varied_run(pixels[rows, columns], rows.start)
        columns = _varied_run(pixels[rows, columns].T, columns.start)
        if (rows, columns) == before:
            break
    return Framing(rows, columns, mirrored)


def _varied_run(lines: np.ndarray, start: int) -> slice:
    """The longest run of lines that are not of one tone. A caption in a border is a shorter run."""
    if not lines.size:
        return slice(start, start)
    samples = np.ascontiguousarray(lines[:, :: max(lines.shape[1] // _SAMPLES_A_LINE, 1)])
    ordered = np.sort(samples, axis=1, kind="stable")
    stray = samples.shape[1] // 100
    varied = ordered[:, -1 - stray] - ordered[:, stray] > 3
    # A few plain lines within the image, from a dead sensor or a ruler, do not end a run.
    where = np.flatnonzero(varied)
    run = max(np.split(where, np.flatnonzero(np.diff(where) > _WIDEST_STREAK + 1) + 1), key=len)
    return slice(start + int(run[0]), start + int(run[-1]) + 1) if run.size else slice(start, start)
