"""Finds the straight edges of a radiograph in a photo or a scan, near the sides of its view."""

import cv2
import numpy as np

from opg.geometry import WHOLE, Box
from opg.resizing import scale_pixels

_INWARDS, _OUTWARDS = 0.15, 0.4  # how far from its side an edge may lie, as shares of the view
_VIEW_WIDTH = 800  # All pixels and tones below are those of a view at this width.
_SAMPLES = 100  # along an edge
_MAX_SLOPE = 0.14  # eight degrees
_FULL_STEP = 0.5  # in tone a pixel: a film's black differs little from a dark room's
_MIN_SUPPORT = 0.55  # the share of an edge's samples at which the tone steps
_FAR_SUPPORT = 0.1  # It needs this much more for each `_INWARDS` of its distance from the side.
_BEYOND = 4  # pixels: the tone is taken this far outside an edge
_MAX_SPREAD = 30  # the standard deviation of that tone. Anatomy varies more.
_MIN_EDGES = 3


def find_corners(pixels: np.ndarray, view: Box) -> np.ndarray | None:
    """[4, 2]: clockwise from the top left, and relative to `view`.

    One edge may be missing, as where black meets black, and the view's own side then stands in.
    """
    tones = _scaled(pixels, view.padded(*(_OUTWARDS * view.size).round()))
    edges = [_top_edge(np.rot90(tones, turns)) for turns in range(4)]
    if sum(edge is not None for edge in edges) < _MIN_EDGES:
        return None
    lines = []
    for turns, edge in enumerate(edges):
        ends = WHOLE.vertices[:2] if edge is None else edge
        for _ in range(turns):
            ends = np.column_stack([1 - ends[:, 1], ends[:, 0]])
        lines.append(np.cross(*np.column_stack([ends, np.ones(2)])))
    corners = np.cross(np.roll(lines, 1, axis=0), lines)
    return corners[:, :2] / corners[:, 2:]


def _scaled(pixels: np.ndarray, window: Box) -> np.ndarray:
    """Beyond the picture its last pixels are repeated, which makes no edge."""
    columns, rows = (np.arange(*ends, dtype=int) for ends in window.corners.T)
    part = pixels.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
    width, height = np.rint(window.size / window.size[0] * _VIEW_WIDTH * (1 + 2 * _OUTWARDS))
    scaled = scale_pixels(part[:, :: -1 if window.mirrored else 1], int(height), int(width))
    return cv2.GaussianBlur(scaled.astype(np.float32), (0, 0), 1)


def _top_edge(tones: np.ndarray) -> np.ndarray | None:
    """Its points [2, 2] at the view's left and right, by a Hough transform of the steps in tone."""
    side, margin = np.rint(np.array(tones.shape) * _OUTWARDS / (1 + 2 * _OUTWARDS)).astype(int)
    height, width = tones.shape[0] - 2 * side, tones.shape[1] - 2 * margin
    band = tones[: side + round(_INWARDS * height), margin:-margin]
    band = cv2.resize(band, (_SAMPLES, len(band)), interpolation=cv2.INTER_AREA)
    steps = np.abs(np.gradient(band, axis=0))
    peaks = (steps >= cv2.dilate(steps, np.ones((7, 1)))) * np.minimum(steps / _FULL_STEP, 1)
    # A line may miss a peak by a pixel, but one that hits it is better.
    votes = 0.9 * cv2.dilate(peaks, np.ones((3, 1))) + 0.1 * peaks

    # Each row has the best of the lines whose middle lies in it.
    rows, columns = np.arange(len(band)), np.arange(_SAMPLES)
    rises = np.arange(-round(_MAX_SLOPE * width), round(_MAX_SLOPE * width) + 1)
    offsets = np.rint(np.outer(rises, (columns + 0.5) / _SAMPLES - 0.5)).astype(int)
    supports = votes[(rows[:, None, None] + offsets).clip(0, rows[-1]), columns].mean(axis=-1)
    support, slant = supports.max(axis=1), supports.argmax(axis=1)

    # Of a monitor's several edges, the radiograph's has a plain outside and is the nearest.
    beyond = band[(rows[:, None] + offsets[slant] - _BEYOND).clip(0, rows[-1]), columns]
    spread, distance = beyond.std(axis=1) / _MAX_SPREAD, np.abs(rows - side) / (_INWARDS * height)
    edges = np.flatnonzero((support >= _MIN_SUPPORT + _FAR_SUPPORT * distance) & (spread <= 1))
    if not edges.size:
        return None
    row = edges[(support - spread - distance)[edges].argmax()]
    ends = row + 0.5 - side + np.array([-0.5, 0.5]) * rises[slant[row]]
    return np.column_stack([(0, 1), ends / height])
