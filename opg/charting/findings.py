"""Findings as shares of an object's area: the paper's "explainable finding summary"."""

import dataclasses
from collections.abc import Iterable

import numpy as np
import scipy.special

from opg import dentition
from opg.chart import ChartObject
from opg.charting.candidates import Mask
from opg.dentition import Function

DECIMALS = 6  # as written to files, so that a reader's `score >= threshold` agrees with ours
SMALLEST_FILLING = 20  # pixels of the functional map

_FUNCTIONS = np.array([dentition.FINDING_FUNCTION[finding] for finding in dentition.FINDINGS])
_OF_IMPLANT = _FUNCTIONS == Function.IMPLANT


@dataclasses.dataclass(frozen=True, eq=False)
class Shares:
    """How much of an object each of the seven classes fills. Each array is [7]."""

    area: np.ndarray  # the paper's f_c: the share of pixels at which the class is the likeliest
    mean: np.ndarray  # the class's mean probability
    peak: np.ndarray  # the probability that the class reaches in its likeliest few pixels


@dataclasses.dataclass(frozen=True, eq=False)
class MeasuredObject:
    """A tooth or an implant at its site, with what the functional map shows within it."""

    charted: ChartObject  # Its outline runs from 0 to 1 across the radiograph's view.
    candidate: int
    mask: Mask  # on the functional map
    shares: Shares


def measure_shares(logits: np.ndarray) -> Shares:
    """From the [pixels, 7] of the functional map that lie in a mask."""
    # The softmax is several times slower along a last axis of seven.
    probabilities = scipy.special.softmax(np.ascontiguousarray(logits.T), axis=0)
    area = np.bincount(logits.argmax(axis=1), minlength=len(Function)) / len(logits)
    rank = max(len(logits) - SMALLEST_FILLING, 0)
    return Shares(area, probabilities.mean(axis=1), np.partition(probabilities, rank)[:, rank])


def site_table(objects: Iterable[MeasuredObject], soft: bool = False) -> np.ndarray:
    """[32 sites, 6 findings]: the area fractions, or if `soft`, the mean probabilities.

    A site without a tooth is wholly missing. Where NMS gives it several, the likeliest counts.
    """
    table = np.zeros((len(dentition.SITES), len(dentition.FINDINGS)))
    table[:, dentition.FINDING_INDEX["missing"]] = 1
    for each in sorted(objects, key=lambda each: each.charted.score):
        columns = _OF_IMPLANT if each.charted.kind == "implant" else ~_OF_IMPLANT
        shares = each.shares.mean if soft else each.shares.area
        table[dentition.SITE_INDEX[each.charted.fdi], columns] = shares[_FUNCTIONS[columns]]
    return table.round(DECIMALS)
