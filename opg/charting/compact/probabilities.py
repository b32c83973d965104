"""Findings and numbers as probabilities, from three weights each.

An object has a finding with the probability sigmoid(b + v logit(mean) + w logit(peak)), where mean
and peak are of the finding's class within its mask. A site has it as far as each object may be at
that site. For `missing` the two terms are whether a tooth is charted, and how likely one is.
For a `NUMBER` they are its own probability, and how many teeth its arch lacks.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

from opg import dentition
from opg.charting.odds import logit, presence_logit, sigmoid

NUMBER = "number"
# For calibrated scores the best F1 is at half its own value, which is about 0.9.
THRESHOLD = 0.45
# Where `val` has few cases the weights stay near these: the map and the detector at their word.
PRIOR_WEIGHTS: dict[str, list[float]] = {name: [1.0, 1.0, 0.0] for name in dentition.FINDINGS} | {
    "missing": [0.0, -1.0, -0.7],
    NUMBER: [0.0, 1.0, 0.0],
}

_DECODERS_SAY = 0.5  # how much the decoder's choice counts, against the detector's probabilities
_TOOTH, _IMPLANT = 0, 1
# [32, 32]: each site's arch, less the wisdom teeth, whose absence moves no other tooth.
_ARCH_OF = dentition.IN_ONE_ARCH * (np.mod(dentition.SITES, 10) < 8)[:, None]


@dataclasses.dataclass(frozen=True, eq=False)
class Evidence:
    """What is known of K objects. Each array may have a first axis of studies."""

    likely: np.ndarray  # [K, tooth or implant, 32 sites]: the detector's probabilities
    charted: np.ndarray  # the same shape: 1 where the decoder put the object
    shares: np.ndarray  # [K, 7 classes, mean or peak]

    @staticmethod
    def stack(studies: Sequence["Evidence"]) -> "Evidence":
        return Evidence(
            *map(np.stack, zip(*(vars(each).values() for each in studies), strict=True))
        )


def finding_probability(evidence: Evidence, finding: str, weights: Sequence[float]) -> np.ndarray:
    """[..., 32 sites]. For `NUMBER`, that the tooth charted at the site belongs there."""
    if finding == NUMBER:
        return _number_probability(evidence, weights).max(axis=-2)
    kind = _IMPLANT if finding == "implant" else _TOOTH
    likely, charted = evidence.likely[..., kind, :], evidence.charted[..., kind, :]
    bias, first, second = weights
    if finding == "missing":
        expected = logit(np.minimum(likely.sum(axis=-2), 1))
        return sigmoid(bias + first * charted.max(axis=-2) + second * expected)
    logits = logit(evidence.shares[..., dentition.FINDING_FUNCTION[finding], :])
    of_object = sigmoid(bias + logits @ (first, second))
    at_site = _DECODERS_SAY * charted + (1 - _DECODERS_SAY) * likely
    return np.sum(at_site * of_object[..., None], axis=-2) / np.maximum(at_site.sum(axis=-2), 1)


def site_scores(
    evidence: Evidence, weights: dict[str, list[float]], thresholds: dict[str, float]
) -> np.ndarray:
    """[32 sites, 6 findings], held on the side of the threshold that the charted objects allow."""
    scores = np.column_stack(
        [finding_probability(evidence, name, weights[name]) for name in dentition.FINDINGS]
    )
    least = np.array([thresholds[name] for name in dentition.FINDINGS])
    has_tooth, has_implant = evidence.charted.any(axis=0)
    possible = np.column_stack([~has_tooth, *[has_tooth] * 4, has_implant & ~has_tooth])
    scores = np.where(possible, scores, np.minimum(scores, np.maximum(least - 0.01, 0)))
    scores[~has_tooth, 0] = np.maximum(scores[~has_tooth, 0], least[0])
    scores[scores[:, -1] >= least[-1], 1:-1] = 0
    return scores


def tooth_scores(evidence: Evidence, weights: Sequence[float], cutoff: float) -> np.ndarray:
    """[K, 32 sites]: that an object is a tooth and has the number under which it is charted."""
    presence = evidence.likely[:, _TOOTH].sum(axis=1, keepdims=True).clip(0, 1)
    return _number_probability(evidence, weights) * sigmoid(presence_logit(presence, cutoff))


def _number_probability(evidence: Evidence, weights: Sequence[float]) -> np.ndarray:
    likely, charted = evidence.likely[..., _TOOTH, :], evidence.charted[..., _TOOTH, :]
    own = likely / np.maximum(likely.sum(axis=-1, keepdims=True), 1e-9)
    lacking = (1 - charted.max(axis=-2, keepdims=True)) @ _ARCH_OF
    bias, first, second = weights
    return charted * sigmoid(bias + first * logit(own, 1e-4) + second * lacking)
