"""Finds ink by its shape: strokes of one tone and of even width, with perfectly sharp edges.

Posts, root fillings and wires are blurred by the X-ray system, taper, or show what lies behind
them. Only a stroke that leaves no such doubt starts a search, for whatever else has its tone.
"""

import dataclasses
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from opg.ink.sections import Sections, find_sections
from opg.morphology import grown

# These are shares of the image's size.
_MAX_WIDTH = 1 / 16  # of the height, as of an arrow's head
_PRINT_REACH = 0.1  # of the height: small print counts so near to a stroke
_SIDE_MARGIN = 0.08  # of the width

_MIN_ROWS = 6
_MIN_SHARPNESS, _MAX_SHARPNESS = 0.9, 1.1  # More is the halo of a sharpening filter.
_MAX_TONE_SPREAD = 0.06  # as a share of the stroke's contrast
# Antialiasing keeps a hairline, such as that of small print, from reaching its ink's tone.
_HAIRLINE_WIDTH, _MAX_HAIRLINE_SPREAD = 2.5, 0.12
_MIN_ASPECT_RATIO = 1.5
# A stroke is this long, in pixels, and this much longer for each pixel of unevenness.
_MIN_LENGTH, _LENGTH_PER_UNEVENNESS = 6, 55
_SURE_LENGTH = 4  # times that. A sharpened wire, or the gap between two crowns, comes near to it.
_USUAL_HEIGHT = 550  # A higher image needs longer strokes.

_MAX_TONES = 3
_SAME_TONE = 12
_TONE_NOISE = 6
_MAX_TRANSPARENCY = 0.45  # of a pixel on a stroke's edge
_MIN_PRINT_CONTRAST = 40
_BOLD_PRINT_WIDTH = 2  # times that of the surest stroke


@dataclasses.dataclass(frozen=True, eq=False)
class _Stroke:
    sections: Sections
    tone: float
    width: float
    length: float  # as a multiple of the least that it needs


def grey_ink(pixels: np.ndarray) -> np.ndarray:
    """bool [height, width], from uint8 pixels."""
    height = len(pixels)
    sections = [find_sections(pixels, _MAX_WIDTH * height, axis) for axis in (0, 1)]
    chains = (chain for each in sections for chain in each.chains(_MIN_ROWS))
    strokes = [stroke for chain in chains if (stroke := _as_stroke(chain, height))]
    ink = np.zeros(pixels.shape, bool)
    for _ in range(_MAX_TONES):
        inner = [s for s in strokes if is_central(s.sections.x.mean(), pixels)]
        surest = max(inner, key=lambda each: each.length, default=None)
        if surest is None or surest.length < _SURE_LENGTH:
            break
        alike = [each for each in strokes if abs(each.tone - surest.tone) <= _SAME_TONE]
        ink |= _drawings(pixels, sections, alike, surest)
        strokes = [each for each in strokes if each not in alike]
    return ink


def is_central(x: float, image: np.ndarray) -> bool:
    """What lies further out may be the machine's own R or L, which is no sign of a drawing."""
    return _SIDE_MARGIN < x / image.shape[1] < 1 - _SIDE_MARGIN


def _as_stroke(chain: Sections, height: int) -> _Stroke | None:
    """None if it is blurred, of varying tone, or too short for its unevenness."""
    if not _MIN_SHARPNESS <= np.median(chain.sharpness) <= _MAX_SHARPNESS:
        return None
    tone = float(np.median(chain.tone))
    max_spread = _MAX_HAIRLINE_SPREAD if chain.width.mean() <= _HAIRLINE_WIDTH else _MAX_TONE_SPREAD
    if abs(chain.tone - tone).mean() > max_spread * abs(chain.contrast.mean()):
        return None
    course = np.polynomial.Polynomial.fit(chain.row, chain.centre, 2)
    slant = np.hypot(1, course.deriv()(chain.row))
    length, widths = slant.sum(), chain.width / slant
    width = float(np.median(widths))
    least = max(
        _MIN_LENGTH * max(height / _USUAL_HEIGHT, 1)
        + _LENGTH_PER_UNEVENNESS * abs(widths - width).mean(),
        _MIN_ASPECT_RATIO * width,
    )
    return _Stroke(chain, tone, width, length / least) if length >= least else None


def _drawings(
    pixels: np.ndarray, sections: Sequence[Sections], strokes: Sequence[_Stroke], surest: _Stroke
) -> np.ndarray:
    """The connected components of one ink's tone that hold a stroke, or are mostly small print."""
    seeds = _painted(pixels, (each.sections for each in strokes))
    sharp = [each[each.sharpness >= _MIN_SHARPNESS] for each in sections]
    solid = _painted(pixels, (s[abs(s.tone - surest.tone) <= 2 * _SAME_TONE] for s in sharp))
    small = _painted(
        pixels,
        (each[_is_print(each, surest.tone) | _is_bold_print(each, surest)] for each in sharp),
    )
    small &= grown(seeds, round(_PRINT_REACH * len(pixels)))

    distance = cv2.absdiff(pixels, np.full_like(pixels, surest.tone))
    tolerance = cv2.convertScaleAbs(grown(distance, 1), None, _MAX_TRANSPARENCY, _TONE_NOISE)
    # Joints have no sections. Metal that a white line touches must stay, and its edges are blurred.
    near = grown(seeds | solid | small, int(surest.width) + 2).view(bool)
    inked = (distance <= tolerance) & near
    labels = cv2.connectedComponents(inked.view(np.uint8))[1][inked]
    area, seeded, printed = (np.bincount(labels, w) for w in (None, seeds[inked], small[inked]))
    inked[inked] = ((seeded > 0) | (printed > area / 2))[labels]
    return inked | seeds.view(bool)


def _is_print(sections: Sections, tone: float) -> np.ndarray:
    least_contrast = np.maximum(abs(sections.tone - tone), _MIN_PRINT_CONTRAST)
    return (sections.width <= _HAIRLINE_WIDTH) & (abs(sections.contrast) > least_contrast)


def _is_bold_print(sections: Sections, surest: _Stroke) -> np.ndarray:
    """Its strokes are too short to count, but have the ink's tone and about the pen's width."""
    is_thin = sections.width <= _BOLD_PRINT_WIDTH * surest.width
    return is_thin & (abs(sections.tone - surest.tone) <= _SAME_TONE)


def _painted(pixels: np.ndarray, sections: Iterable[Sections]) -> np.ndarray:
    mask = np.zeros(pixels.shape, np.uint8)
    for each in sections:
        each.paint(mask)
    return mask
