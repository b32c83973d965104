"""Finds the archwire of fixed braces: a thin bright line that runs through an arch's crowns."""

import dataclasses
import itertools
from collections.abc import Mapping

import cv2
import numpy as np

from opg import dentition
from opg.charting.candidates import Mask

# Lengths are in units of the map's width over this, in which a wire is about two thick.
UNITS_ACROSS = 768

_MIN_TEETH = 6
_DEPTHS = np.arange(-3, 48)  # from the biting edges towards the roots
_STEP = 4  # along the arch. The path may rise or fall by one unit in each.
_FLANK = 3  # A ridge is brighter than what lies this far to either side.
# Contrasts are in standard deviations of the picture's tones.
_CONTRAST_RANGE = -0.06, 0.12  # so that a few bright fillings do not make a wire
_BEND_COST = 0.03
_FAINT, _CLEAR = 0.045, 0.06  # a path's mean contrast


@dataclasses.dataclass(frozen=True, eq=False)
class Archwire:
    """One arch's wire."""

    points: np.ndarray  # [points, 2]: x, y in the map's pixels
    certainty: float  # from 0 to 1


def find_archwire(pixels: np.ndarray, teeth: Mapping[int, Mask]) -> Archwire | None:
    """`teeth` are one arch's masks on `pixels`, by FDI number."""
    teeth = {fdi: mask for fdi, mask in teeth.items() if fdi % 10 < 8}
    if len(teeth) < _MIN_TEETH:
        return None
    x, y = _crown_strip(teeth, pixels.shape[1] / UNITS_ACROSS)
    tones = cv2.remap(pixels.astype(np.float32), x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    x, y, tones = (a.reshape(-1, _STEP, len(_DEPTHS)).mean(axis=1) for a in (x, y, tones))
    signed = np.stack([tones, -tones]) / max(pixels[::4, ::4].std(), 1)
    flanks = np.maximum(signed[..., : -2 * _FLANK], signed[..., 2 * _FLANK :])
    contrasts = (signed[..., _FLANK:-_FLANK] - flanks).clip(*_CONTRAST_RANGE)
    steps = np.arange(len(x))
    ridge, valley = _best_paths(contrasts)
    # Grain and sharpening make dark lines as readily as bright ones, and a wire makes few.
    contrast = contrasts[0, steps, ridge].mean() - contrasts[1, steps, valley].mean() / 2
    if contrast <= _FAINT:
        return None
    points = np.column_stack([x[:, 0], y[steps, ridge + _FLANK]])
    return Archwire(points, min((contrast - _FAINT) / (_CLEAR - _FAINT), 1))


def _crown_strip(teeth: Mapping[int, Mask], unit: float) -> tuple[np.ndarray, np.ndarray]:
    """The x and y [along the arch, depths] of a grid that follows the biting edges."""
    is_upper = next(iter(teeth)) in dentition.UPPER_ARCH
    tops, lefts, heights, widths = np.array(
        [(mask.top, mask.left, *mask.pixels.shape) for mask in teeth.values()]
    ).T
    edge = np.polyfit(lefts + widths / 2, tops + is_upper * heights, 2)
    steps = max(int((np.max(lefts + widths) - lefts.min()) / unit / _STEP), 1)
    x = lefts.min() + unit * np.arange(steps * _STEP)[:, None]
    y = np.polyval(edge, x) + unit * _DEPTHS * (-1 if is_upper else 1)
    return np.broadcast_to(x, y.shape).astype(np.float32), y.astype(np.float32)


def _best_paths(gains: np.ndarray) -> np.ndarray:
    """Viterbi's algorithm: the depths [pictures, steps] from gains [pictures, steps, depths]."""
    totals = gains.swapaxes(0, 1).copy()
    for before, here in itertools.pairwise(totals):
        best, bent = before.copy(), before - _BEND_COST
        np.maximum(best[:, 1:], bent[:, :-1], out=best[:, 1:])
        np.maximum(best[:, :-1], bent[:, 1:], out=best[:, :-1])
        here += best
    depths = np.arange(gains.shape[-1])
    moves = np.abs(depths[:, None] - depths)
    costs = np.where(moves > 1, np.inf, _BEND_COST * moves)
    path = [totals[-1].argmax(axis=1)]
    for before in totals[-2::-1]:
        path.append((before - costs[path[-1]]).argmax(axis=1))
    return np.array(path[::-1]).T
