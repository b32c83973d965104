"""Marks for review where the scores are area fractions, which are no probabilities."""

from collections.abc import Iterable, Mapping

import numpy as np

from opg import dentition
from opg.chart import ChartObject
from opg.marks import Mark

_SURE_OBJECT = 0.93
_SURE_GAP = 0.8
_NEAR_THRESHOLD = 1.2  # A score whose odds are within this factor could have gone either way.


def fraction_marks(
    objects: Iterable[ChartObject], scores: np.ndarray, thresholds: Mapping[str, float]
) -> list[Mark]:
    """For an object that the detector is unsure of, and a finding near its threshold."""
    unsure = sorted({each.fdi for each in objects if each.score < _SURE_OBJECT})
    return [Mark(fdi, "number") for fdi in unsure] + [
        Mark(fdi, "finding", finding)
        for fdi, row in zip(dentition.SITES, scores.tolist(), strict=True)
        for finding, score in zip(dentition.FINDINGS, row, strict=True)
        if _is_near(score, thresholds[finding], finding)
    ]


def _is_near(score: float, threshold: float, finding: str) -> bool:
    if finding == "missing" and score >= threshold:
        return score < _SURE_GAP  # An empty site has no object to be unsure of.
    ours, even = score * (1 - threshold), threshold * (1 - score)
    return even / _NEAR_THRESHOLD < ours < even * _NEAR_THRESHOLD
