"""Fits the weights of `inference.probabilities` to studies that the networks did not train on."""

import numpy as np
import scipy.optimize

from opg import dentition
from opg.charting.compact import probabilities
from opg.evaluation.matching import Matches

_PRIOR_SPREAD = np.array([2, 0.5, 0.5])
_MISLABELLED = 1e-3  # keeps one wrong label from flattening the weights


def fit_weights(evidence: probabilities.Evidence, finding: str, truth: np.ndarray) -> list[float]:
    """The likeliest weights given the sites' labels, under a Gaussian round the prior ones."""
    prior, known = np.array(probabilities.PRIOR_WEIGHTS[finding], float), ~np.isnan(truth)

    def surprise(weights: np.ndarray) -> float:
        p = probabilities.finding_probability(evidence, finding, weights.tolist()).ravel()[known]
        likelihoods = np.where(truth[known], p, 1 - p) + _MISLABELLED
        return np.sum(((weights - prior) / _PRIOR_SPREAD) ** 2) / 2 - np.log(likelihoods).sum()

    return scipy.optimize.minimize(surprise, prior).x.round(3).tolist()


def number_labels(matches: Matches) -> np.ndarray:
    """[32 sites]: whether the tooth charted there has its right number; NaN if none is outlined."""
    labels = np.full(len(dentition.SITES), np.nan)
    outlined = matches.outlined_teeth()
    # Where NMS gives a number twice, the likeliest is written last.
    labels[matches.classes[outlined][::-1] - 1] = matches.hits(0.5)[outlined][::-1]
    return labels
