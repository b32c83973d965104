"""Findings as shares of an object's area (the paper's "explainable finding summary")."""

from collections.abc import Iterable

import numpy as np

from opg import dentition
from opg.chart import ChartObject
from opg.dentition import Function

_FUNCTIONS = np.array([dentition.FINDING_FUNCTION[finding] for finding in dentition.FINDINGS])
_OF_IMPLANT = _FUNCTIONS == Function.IMPLANT
_DECIMALS = 6  # as written to files, so that a reader's `score >= threshold` agrees with ours


def area_fractions(probabilities: np.ndarray) -> np.ndarray:
    """The paper's f_c for the seven classes, from the [pixels, 7] of S that lie in a mask."""
    return np.bincount(probabilities.argmax(axis=1), minlength=len(Function)) / len(probabilities)


def site_table(fractions: Iterable[tuple[ChartObject, np.ndarray]]) -> np.ndarray:
    """[32 sites, 6 findings] from each object's seven fractions.

    A site without a tooth is wholly missing. Where NMS gives it several, the likeliest counts.
    """
    table = np.zeros((len(dentition.SITES), len(dentition.FINDINGS)))
    table[:, dentition.FINDING_INDEX["missing"]] = 1
    for found, shares in sorted(fractions, key=lambda pair: pair[0].score):
        columns = _OF_IMPLANT if found.kind == "implant" else ~_OF_IMPLANT
        table[dentition.SITE_INDEX[found.fdi], columns] = shares[_FUNCTIONS[columns]]
    return table.round(_DECIMALS)
