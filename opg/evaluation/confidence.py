"""Whether the model knows when it is unsure: its scores' calibration, and its marks for review."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opg import dentition
from opg.evaluation.bootstrap import ratio
from opg.evaluation.matching import Matches, is_tooth

_EDGES = np.array([0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1])  # finer where most scores are


def calibration_metrics(
    truth: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    """Each finding's expected calibration error, from arrays [studies, 32 sites, 6 findings]."""
    metrics = {}
    for finding, column in dentition.FINDING_INDEX.items():
        sites, expected, observed = weights @ _binned(truth[..., column], scores[..., column])
        gaps = np.abs(expected - observed).sum(axis=1)
        metrics[f"calibration_error_{finding}"] = ratio(gaps, sites.sum(axis=1))
    return metrics


def reliability(truth: np.ndarray, scores: np.ndarray) -> list[dict[str, Any]]:
    """For each range of scores that occurs, how often the finding is there, in percent."""
    flat = truth.reshape(1, -1), scores.reshape(1, -1)
    return [
        {
            "scores": [round(100 * _EDGES[n]), round(100 * _EDGES[n + 1])],
            "cases": int(cases),
            "mean_score": round(100 * expected / cases, 2),
            "observed": round(100 * observed / cases, 2),
        }
        for n, (cases, expected, observed) in enumerate(_binned(*flat)[:, 0].T)
        if cases
    ]


def doubt_metrics(
    studies: Sequence[tuple[Matches, Sequence[int]]], weights: np.ndarray
) -> dict[str, np.ndarray]:
    """From each study's matches and marked sites. A wrong number is on a well-outlined tooth."""
    counts = []
    for matches, doubtful in studies:
        teeth = is_tooth(matches.classes)
        marked = np.isin(matches.classes, [dentition.detection_class("tooth", n) for n in doubtful])
        wrong = matches.outlined_teeth() & ~matches.hits(0.5)
        counts.append([teeth.sum(), marked.sum(), wrong.sum(), (wrong & marked).sum()])
    charted, marks, errors, caught = (weights @ counts).T
    return {"teeth_marked": ratio(marks, charted), "wrong_numbers_marked": ratio(caught, errors)}


def mark_metrics(
    truth: np.ndarray, positive: np.ndarray, marked: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    """From cells [studies, 32 sites, 6 findings], and the marked sites as bool [studies, 32]."""
    wrong = np.where(positive, truth == 0, truth == 1).sum(axis=2)
    return {
        "sites_marked": ratio(weights @ marked.mean(axis=1), weights.sum(axis=1)),
        "wrong_cells_marked": ratio(
            weights @ (wrong * marked).sum(axis=1), weights @ wrong.sum(axis=1)
        ),
    }


def _binned(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """[3, studies, bins]: the labelled sites, the sum of their scores, and the positive ones."""
    bins = np.digitize(scores, _EDGES[1:-1])
    inside = (bins[..., None] == np.arange(len(_EDGES) - 1)) & ~np.isnan(truth)[..., None]
    return np.einsum("ksn,snb->ksb", [np.ones(scores.shape), scores, truth == 1], inside)
