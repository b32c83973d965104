"""Fits the thresholds on area fractions, or the weights of the compact pipeline's probabilities."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.optimize

from opg import dentition
from opg.charting import findings
from opg.charting.calibration import Calibration
from opg.charting.compact import probabilities, review_marks
from opg.config import Config
from opg.evaluation import roc
from opg.evaluation.matching import Matches
from opg.training.calibration.trials import Outcome

FEW_CASES = 10  # Fewer studies or positive sites than this are too few for a reliable fit.

_USUAL_FRACTIONS = dict.fromkeys(dentition.FINDINGS, 0.4) | {
    "restoration": 0.02,
    "root_filled": 0.03,
}
_BIAS_DEVIATION, _WEIGHT_DEVIATION = 2, 0.5  # of the prior
_MARKED_SHARE = 0.14  # of all sites. It leaves room under 15% for the marks of `site_marks`.
_MIN_RISK = 0.1  # However easy `val` is, a site with less is not worth a look.
_LABEL_NOISE = 1e-3  # keeps one wrong label from flattening the weights


def starting_record(fallback: Calibration, config: Config) -> dict[str, Any]:
    """The record of `fallback`, with thresholds and weights for the kind of score in `config`."""
    record = fallback.record()
    for point in record["operating_points"].values():
        if config.charting.probabilities:
            point["thresholds"] |= dict.fromkeys(dentition.FINDINGS, probabilities.THRESHOLD)
            point["weights"] = dict(point["weights"] or probabilities.PRIOR_WEIGHTS)
        elif point["weights"]:  # A threshold on probabilities says nothing about area fractions.
            point.update(thresholds=dict(_USUAL_FRACTIONS), weights={})
    return record


def fit_thresholds(
    outcomes: Sequence[Outcome], names: Sequence[str], soft: bool
) -> dict[str, float]:
    """The threshold of each finding in `names`."""
    labelled, truth = _with_findings(outcomes)
    scores = np.reshape([findings.site_table(each.objects, soft) for each in labelled], truth.shape)
    columns = {name: dentition.FINDING_INDEX[name] for name in names}
    return {name: fit_threshold(truth[:, n], scores[:, n]) for name, n in columns.items()}


def fit_threshold(truth: np.ndarray, scores: np.ndarray) -> float:
    """The threshold with the best F1, but at most 0.5 if there are few positive sites.

    Among three implants, one at the wrong site would otherwise raise it above that implant's area.
    """
    best = roc.best_f1_threshold(truth, scores)
    return best if (truth == 1).sum() >= FEW_CASES else min(best, 0.5)


def fit_probabilities(outcomes: Sequence[Outcome], names: Sequence[str]) -> dict[str, list[float]]:
    """The weights of each finding in `names`, and of a tooth's number if enough are wrong."""
    weights = {}
    if names:
        labelled, truth = _with_findings(outcomes)
        evidence = _evidence(labelled)
        for name in names:
            weights[name] = fit_weights(evidence, name, truth[:, dentition.FINDING_INDEX[name]])
    numbers = np.ravel([_number_labels(each.matches) for each in outcomes if each.matches])
    if (numbers == 0).sum() >= FEW_CASES:
        evidence = _evidence([each for each in outcomes if each.matches])
        weights[probabilities.NUMBER] = fit_weights(evidence, probabilities.NUMBER, numbers)
    return weights


def fit_weights(evidence: probabilities.Evidence, finding: str, truth: np.ndarray) -> list[float]:
    """The maximum a posteriori weights, given the sites' labels and a Gaussian prior."""
    prior, known = np.array(probabilities.PRIOR_WEIGHTS[finding], float), ~np.isnan(truth)
    deviations = np.r_[_BIAS_DEVIATION, [_WEIGHT_DEVIATION] * (len(prior) - 1)]

    def negative_log_posterior(weights: np.ndarray) -> float:
        p = probabilities.finding_probability(evidence, finding, weights.tolist()).ravel()[known]
        likelihoods = np.where(truth[known], p, 1 - p) + _LABEL_NOISE
        return np.sum(((weights - prior) / deviations) ** 2) / 2 - np.log(likelihoods).sum()

    return scipy.optimize.minimize(negative_log_posterior, prior).x.round(3).tolist()


def fit_mark_risk(risks: np.ndarray) -> float:
    """The risk that `_MARKED_SHARE` of the sites reach. It needs no labels."""
    risk = np.ceil(1000 * np.quantile(risks, 1 - _MARKED_SHARE, method="higher")) / 1000
    return float(np.clip(risk, _MIN_RISK, review_marks.MAX_RISK))


def _with_findings(outcomes: Sequence[Outcome]) -> tuple[list[Outcome], np.ndarray]:
    """The outcomes whose studies have findings, and those labels as [studies * 32, 6]."""
    labelled = {each: each.study.findings for each in outcomes if each.study.findings is not None}
    return list(labelled), np.reshape(list(labelled.values()), (-1, len(dentition.FINDINGS)))


def _evidence(outcomes: Sequence[Outcome]) -> probabilities.Evidence:
    return probabilities.Evidence.stack([each.evidence for each in outcomes if each.evidence])


def _number_labels(matches: Matches) -> np.ndarray:
    """[32 sites]: whether the tooth charted there has its right number; NaN if none is outlined."""
    labels = np.full(len(dentition.SITES), np.nan)
    outlined = matches.outlined_teeth()
    # Where NMS gives a number twice, the likeliest is written last.
    labels[matches.classes[outlined][::-1] - 1] = matches.hits(0.5)[outlined][::-1]
    return labels
