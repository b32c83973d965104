"""Lowers the map's odds of a filling where something else is as bright: braces, or two enamels.

The U-Net judges a small neighbourhood, in which a molar's tube or a pair of overlapping cusps looks
like a filling. The detector's teeth tell where those are to be expected. A filling that reaches
beyond such a place, or of which the U-Net is very sure, stays.
"""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from opg import dentition
from opg.charting.candidates import Candidates, Mask
from opg.charting.compact import archwires
from opg.charting.findings import SMALLEST_FILLING
from opg.dentition import Function
from opg.morphology import grown

CAUSES = "braces", "overlap"  # as the reasons of marks

_DISCOUNT = 5  # of the log-odds
_BRACKET_HEIGHT = 19  # in the units of `archwires`
_BITE_MARGIN = 3  # pixels of the map: masks end short of a cusp that another one covers
_METAL = 0.85  # of the way from the teeth's median tone to white, which enamel does not reach

Arch = Mapping[int, Mask]  # by FDI number


def discount_lookalikes(
    candidates: Candidates, functional: np.ndarray, pixels: np.ndarray
) -> np.ndarray:
    """Changes `functional`, and gives bool [candidates, `CAUSES`]: whose fillings it discounted.

    `pixels` are what the U-Net saw.
    """
    masks = candidates.likely_masks(pixels.shape)
    sites = candidates.probabilities[:, dentition.TOOTH_CLASSES].argmax(axis=1)
    arches = [
        {dentition.SITES[sites[n]]: masks[n] for n in masks if dentition.SITES[sites[n]] in arch}
        for arch in dentition.ARCHES
    ]
    places = _braces(pixels, arches), _overlaps(pixels, arches)
    logits = functional.reshape(-1, len(Function))
    discounted = np.zeros((len(sites), len(CAUSES)), bool)
    for cause, place in enumerate(places):
        filled = place > 0
        where = np.flatnonzero(filled)
        filled.flat[where] = logits[where].argmax(axis=1) == Function.RESTORATION
        for n, mask in masks.items() if filled.any() else ():
            discounted[n, cause] = np.count_nonzero(mask.select(filled)) >= SMALLEST_FILLING
    functional[..., Function.RESTORATION] -= _DISCOUNT * np.maximum(*places)
    return discounted


def _braces(pixels: np.ndarray, arches: Sequence[Arch]) -> np.ndarray:
    """From 0 to 1: how surely each pixel is at the height of an archwire's brackets."""
    band = np.zeros(pixels.shape, np.float32)
    height = max(round(_BRACKET_HEIGHT * pixels.shape[1] / archwires.UNITS_ACROSS), 1)
    for arch in arches:
        if wire := archwires.find_archwire(pixels, arch):
            points = np.rint(wire.points).astype(np.int32)
            cv2.polylines(band, [points], False, (wire.certainty,), height)
    return band


def _overlaps(pixels: np.ndarray, arches: Sequence[Arch]) -> np.ndarray:
    """bool: where neighbours overlap or the jaws meet, and no metal is."""
    counts = np.zeros((len(arches), *pixels.shape), np.uint8)
    for count, arch in zip(counts, arches, strict=True):
        for mask in arch.values():
            mask.patch(count)[mask.pixels] += 1
    upper, lower = counts > 0
    both = grown(upper, _BITE_MARGIN) & grown(lower, _BITE_MARGIN) | (counts > 1).any(axis=0)
    if not both.any():
        return both
    usual = np.median(pixels[::2, ::2][(upper | lower)[::2, ::2]])
    return both & (pixels < int(usual + _METAL * (255 - usual)))
