"""Finds the view that the networks get of an image: the radiograph, without plain surroundings.

This needs no network, so it serves training and prediction alike. `charting.jaw_search` takes over
where the surroundings are not plain.
"""

import numpy as np
from PIL import Image, ImageFilter

from opg.geometry import Box

_MAX_STREAK_WIDTH = 4  # pixels
_MIN_SAMPLES_A_LINE = 300
_THUMBNAIL_SIDE = 256  # pixels: enough to show anatomy, and too few to show grain
_STEP = 2  # in the thumbnail: tones are compared this far to either side of a pixel
_MIN_SHADING = 0.012  # the least difference between them, as a share of the image's range of tones
_TEXT_HEIGHT = 7  # in the thumbnail: a median filter of this size wipes out print
_MIN_THICKNESS = 13  # in the thumbnail: more than a window's edge or a toolbar
_DARKEST_PAPER = 180
_PAPER_SHADOW = 0.85  # Uneven light and small print dim paper to this share of its tone.
_MAX_SHADED_AREA = 0.8  # An image with more shading has no plain surroundings to speak of.
# A shaded region that takes more of the image than this is a radiograph with dark margins.
_MAX_INSET_AREA = 0.7


def find_framing(pixels: np.ndarray, mirrored: bool) -> Box:
    """Where the view lies in uint8 [height, width] pixels.

    `mirrored` says that the image has the patient's right on its right.
    """
    height, width = pixels.shape
    outer = _without_border(pixels, Box(0, 0, height, width))
    if inset := _shaded_inset(outer.view(pixels)):
        outer = _without_border(pixels, Box.around(np.rint(outer.to_absolute(inset.corners))))
    return outer.mirror() if mirrored else outer


def is_exact(pixels: np.ndarray, view: Box) -> bool:
    """Whether the view is most of the image or ends at lines of one tone, as in no photo."""
    if view.size.prod() > _MAX_INSET_AREA * pixels.size:
        return True
    wider = view.padded(_MAX_STREAK_WIDTH, _MAX_STREAK_WIDTH).corners.clip(0, pixels.shape[::-1])
    return np.array_equal(_without_border(pixels, Box.around(wider)).corners, view.corners)


def shaded_area_outside(pixels: np.ndarray, view: Box) -> float:
    """How many pixels beyond the view are no plain background."""
    shaded = _shaded(pixels)
    scale = np.divide(shaded.shape, pixels.shape)[::-1]
    Box.around(view.corners * scale).view(shaded)[:] = False
    return float(shaded.mean() * pixels.size)


def _without_border(pixels: np.ndarray, box: Box) -> Box:
    rows, columns = slice(int(box.top), int(box.bottom)), slice(int(box.left), int(box.right))
    for _ in range(2):  # A border may surround another.
        before = rows, columns
        rows = _varied_run(pixels[rows, columns], rows.start)
        columns = _varied_run(pixels[rows, columns].T, columns.start)
        if (rows, columns) == before:
            break
    return Box(rows.start, columns.start, rows.stop, columns.stop)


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


def _shaded_inset(pixels: np.ndarray) -> Box | None:
    """The largest region of continuous tone, from 0 to 1, if it is a small part of the image.

    A page, a viewer's window and a dark room are flat between their edges, and anatomy is not.
    """
    if min(pixels.shape) < _MIN_THICKNESS:
        return None
    if _shaded(pixels).mean() > _MAX_SHADED_AREA:
        return None
    import cv2  # The usual file needs no OpenCV, which is slow to import.

    tones = cv2.medianBlur(np.asarray(_thumbnail(pixels)), _TEXT_HEIGHT)
    shaded = _shaded(tones)
    if not shaded.all() and (paper := np.median(tones[~shaded])) > _DARKEST_PAPER:
        shaded &= tones < _PAPER_SHADOW * paper
    filled = cv2.medianBlur(shaded.astype(np.uint8), 5)
    thick = cv2.morphologyEx(filled, cv2.MORPH_OPEN, np.ones((_MIN_THICKNESS,) * 2, np.uint8))
    regions = cv2.connectedComponentsWithStats(thick)[2][1:]
    if not len(regions):
        return None
    left, top, width, height, _ = regions[regions[:, cv2.CC_STAT_AREA].argmax()]
    corners = np.array([[left, top], [left + width, top + height]])
    # An edge shades the pixels beside it too.
    corners += np.where((corners > 0) & (corners < shaded.shape[::-1]), [[_STEP], [-_STEP]], 0)
    inset = Box.around(corners / shaded.shape[::-1])
    return inset if inset.size.prod() <= _MAX_INSET_AREA else None


def _thumbnail(pixels: np.ndarray) -> Image.Image:
    """That of a thumbnail is the same again."""
    factor = max(round(max(pixels.shape) / _THUMBNAIL_SIDE), 1)
    return Image.fromarray(pixels).reduce(factor)


def _shaded(pixels: np.ndarray) -> np.ndarray:
    """Whether the tone changes at each pixel of the thumbnail."""
    tones = np.asarray(_thumbnail(pixels).filter(ImageFilter.BoxBlur(1)), np.int16)
    padded, far = np.pad(tones, _STEP, "edge"), 2 * _STEP
    down = np.abs(padded[far:] - padded[:-far])[:, _STEP:-_STEP]
    across = np.abs(padded[:, far:] - padded[:, :-far])[_STEP:-_STEP]
    return down + across > _MIN_SHADING * np.ptp(np.percentile(tones[::4, ::4], [2, 98]))
