"""Findings as shares of an object's area (the paper's "explainable finding summary")."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from opg import dentition
from opg.chart import ChartObject
from opg.charting.odds import softmax
from opg.dentition import Function

DECIMALS = 6  # as written to files, so that a reader's `score >= threshold` agrees with ours

_FUNCTIONS = np.array([dentition.FINDING_FUNCTION[finding] for finding in dentition.FINDINGS])
_OF_IMPLANT = _FUNCTIONS == Function.IMPLANT
_PEAK_PIXELS = 20  # about the smallest filling


@dataclasses.dataclass(frozen=True, eq=False)
class Shares:
    """How much of an object each of the seven classes fills."""

    area: np.ndarray  # the paper's f_c
    mean: np.ndarray  # of its probability
    peak: np.ndarray  # the probability that its likeliest few pixels reach


def measure_shares(logits: np.ndarray) -> Shares:
    """From the [pixels, 7] of the functional map that lie in a mask."""
    probabilities = softmax(np.ascontiguousarray(logits.T), 0)  # A last axis of seven is slow.
    area = np.bincount(logits.argmax(axis=1), minlength=len(Function)) / len(logits)
    rank = max(len(logits) - _PEAK_PIXELS, 0)
    return Shares(area, probabilities.mean(axis=1), np.partition(probabilities, rank)[:, rank])


def site_table(fractions: Iterable[tuple[ChartObject, np.ndarray]]) -> np.ndarray:
    """[32 sites, 6 findings] from each object's seven fractions.

    A site without a tooth is wholly missing. Where NMS gives it several, the likeliest counts.
    """
    table = np.zeros((len(dentition.SITES), len(dentition.FINDINGS)))
    table[:, dentition.FINDING_INDEX["missing"]] = 1
    for found, shares in sorted(fractions, key=lambda pair: pair[0].score):
        columns = _OF_IMPLANT if found.kind == "implant" else ~_OF_IMPLANT
        table[dentition.SITE_INDEX[found.fdi], columns] = shares[_FUNCTIONS[columns]]
    return table.round(DECIMALS)
