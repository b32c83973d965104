"""Finds the view that the networks get of an image: the image without its plain border."""

import numpy as np

from opg.geometry import Box

_MAX_STREAK_WIDTH = 4  # pixels
_MIN_SAMPLES_A_LINE = 300


def find_framing(pixels: np.ndarray, mirrored: bool) -> Box:
    """Where the view lies in uint8 [height, width] pixels.

    `mirrored` says that the image has the patient's right on its right.
    """
    rows, columns = slice(0, pixels.shape[0]), slice(0, pixels.shape[1])
    for _ in range(2):  # A border may surround another.
        before = rows, columns
        rows = _varied_run(pixels[rows, columns], rows.start)
        columns = _varied_run(pixels[rows, columns].T, columns.start)
        if (rows, columns) == before:
            break
    return Box(rows.start, columns.start, rows.stop, columns.stop, mirrored)


def _varied_run(lines: np.ndarray, start: int) -> slice:
    """The longest run of lines that are not of one tone. A caption in a border is a shorter run."""
    if not lines.size:
        return slice(start, start)
    samples = np.ascontiguousarray(lines[:, :: max(lines.shape[1] // _MIN_SAMPLES_A_LINE, 1)])
    ordered = np.sort(samples, axis=1, kind="stable")
    stray = samples.shape[1] // 100
    varied = ordered[:, -1 - stray] - ordered[:, stray] > 3
    # A few plain lines within the image, from a dead sensor or a ruler, do not end a run.
    where = np.flatnonzero(varied)
    run = max(np.split(where, np.flatnonzero(np.diff(where) > _MAX_STREAK_WIDTH + 1) + 1), key=len)
    return slice(start + int(run[0]), start + int(run[-1]) + 1) if run.size else slice(start, start)
