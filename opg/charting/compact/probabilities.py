"""Findings and numbers as probabilities, each from a logistic model with three or four weights.

An object has a finding with the probability expit(b + v logit(mean) + w logit(peak)), where mean
and peak are those of the finding's class within the object's mask. A filling has a fourth weight,
for incisors, whose fillings are fainter. A site's probability sums those of the objects, each
weighted by how likely it is to be at that site.

For `missing`, the two features are whether a tooth is charted at the site, and how likely one is.
For a tooth's `NUMBER`, there are three: that number's probability, how many teeth the arch lacks,
and how much the detector's passes disagree about it.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from opg import dentition
from opg.chart import ChartObject
from opg.charting.compact.odds import presence_logit, smoothed_logit
from opg.charting.compact.ownership import assign_dental_work
from opg.charting.findings import DECIMALS, MeasuredObject
from opg.charting.outputs import NetworkOutputs

NUMBER = "number"
# For calibrated scores, the best threshold is half of the best F1, which is about 0.9.
THRESHOLD = 0.45
# With few cases in `val`, the fit stays close to these, which follow the networks' probabilities.
PRIOR_WEIGHTS: dict[str, list[float]] = {name: [1.0, 1.0, 0.0] for name in dentition.FINDINGS} | {
    "missing": [0.0, -1.0, -0.7],
    "restoration": [-2.0, 0.0, 0.8, 0.0],  # A filling may be any share of its tooth.
    NUMBER: [0.0, 1.0, 0.0, 0.0],
}

_DECODER_WEIGHT = 0.5  # how much the decoder's choice counts, against the detector's probabilities
_TOOTH, _IMPLANT = 0, 1
_IS_INCISOR, _IS_CANINE = np.mod(dentition.SITES, 10) <= 2, np.mod(dentition.SITES, 10) == 3
# In log-odds. The weights are fitted to wisdom teeth, which are often half erupted. The map shows
# no impaction in an erupted canine, and often only part of an impacted one.
_IMPACTED_CANINE_OFFSET = 3
# [32, 32]: each site's arch, less the wisdom teeth, whose absence moves no other tooth.
_ARCH_OF = dentition.IN_ONE_ARCH * (np.mod(dentition.SITES, 10) < 8)[:, None]


@dataclasses.dataclass(frozen=True, eq=False)
class Evidence:
    """What is known of K objects. Each array may have a first axis of studies."""

    likely: np.ndarray  # [K, tooth or implant, 32 sites]: the detector's probabilities
    charted: np.ndarray  # the same shape: 1 where the decoder put the object
    shares: np.ndarray  # [K, 7 classes, mean or peak], without a neighbour's dental work
    contested: np.ndarray  # bool [K]: whether some dental work lies well within it and another
    lookalikes: np.ndarray  # bool [K, causes]: whether a filling in it was discounted
    disagreement: np.ndarray  # [K], from 0 to 1: between the passes, about its number

    @staticmethod
    def of(outputs: NetworkOutputs, objects: Sequence[MeasuredObject]) -> "Evidence":
        """Of one study, in which the decoder kept `objects`."""
        classes, sites = outputs.candidates.probabilities, outputs.candidates.sites
        as_implants = classes[:, dentition.IMPLANT_CLASS, None] * sites
        likely = np.stack([classes[:, dentition.TOOTH_CLASSES], as_implants], axis=1)
        charted = np.zeros(likely.shape)
        for each in objects:
            kind = _IMPLANT if each.charted.kind == "implant" else _TOOTH
            charted[each.candidate, kind, dentition.SITE_INDEX[each.charted.fdi]] = 1
        teeth = {each.candidate: each.mask for each in objects if each.charted.kind == "tooth"}
        owned, disagreement = assign_dental_work(outputs, teeth), outputs.candidates.disagreement
        assert disagreement is not None and outputs.lookalikes is not None
        return Evidence(
            likely, charted, owned.shares, owned.contested, outputs.lookalikes, disagreement
        )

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
    bias, first, second, *on_incisors = weights
    if finding == "missing":
        expected = smoothed_logit(np.minimum(likely.sum(axis=-2), 1))
        return expit(bias + first * charted.max(axis=-2) + second * expected)
    logits = smoothed_logit(evidence.shares[..., dentition.FINDING_FUNCTION[finding], :])
    log_odds = (bias + logits @ (first, second))[..., None] + sum(on_incisors) * _IS_INCISOR
    if finding == "impacted":
        log_odds += _IMPACTED_CANINE_OFFSET * _IS_CANINE
    at_site = _DECODER_WEIGHT * charted + (1 - _DECODER_WEIGHT) * likely
    return np.sum(at_site * expit(log_odds), axis=-2) / np.maximum(at_site.sum(axis=-2), 1)


def site_scores(
    evidence: Evidence, weights: dict[str, list[float]], thresholds: dict[str, float]
) -> np.ndarray:
    """[32 sites, 6 findings], held on the side of the threshold that the charted objects allow."""
    scores = np.column_stack(
        [finding_probability(evidence, name, weights[name]) for name in dentition.FINDINGS]
    )
    limits = np.array([thresholds[name] for name in dentition.FINDINGS])
    has_tooth, has_implant = evidence.charted.any(axis=0)
    possible = np.column_stack([~has_tooth, *[has_tooth] * 4, has_implant & ~has_tooth])
    scores = np.where(possible, scores, np.minimum(scores, np.maximum(limits - 0.01, 0)))
    scores[~has_tooth, 0] = np.maximum(scores[~has_tooth, 0], limits[0])
    scores[scores[:, -1] >= limits[-1], 1:-1] = 0
    return scores


def rescored(
    objects: Sequence[MeasuredObject],
    evidence: Evidence,
    weights: dict[str, list[float]],
    even_presence: float,
) -> list[ChartObject]:
    """The objects, with each tooth's score as the probability that it is a tooth of its number."""
    presence = evidence.likely[:, _TOOTH].sum(axis=1, keepdims=True).clip(0, 1)
    is_tooth = expit(presence_logit(presence, even_presence))
    scores = (_number_probability(evidence, weights[NUMBER]) * is_tooth).round(DECIMALS).tolist()
    return [
        dataclasses.replace(
            each.charted, score=scores[each.candidate][dentition.SITE_INDEX[each.charted.fdi]]
        )
        if each.charted.kind == "tooth"
        else each.charted
        for each in objects
    ]


def _number_probability(evidence: Evidence, weights: Sequence[float]) -> np.ndarray:
    likely, charted = evidence.likely[..., _TOOTH, :], evidence.charted[..., _TOOTH, :]
    own = likely / np.maximum(likely.sum(axis=-1, keepdims=True), 1e-9)
    lacking = (1 - charted.max(axis=-2, keepdims=True)) @ _ARCH_OF
    disagreement = np.log1p(evidence.disagreement[..., None] / 1e-4)
    features = [np.ones(()), smoothed_logit(own, 1e-4), lacking, disagreement]
    # A model of opg 0.1.0 has no weight for the last.
    return charted * expit(sum(w * x for w, x in zip(weights, features, strict=False)))
