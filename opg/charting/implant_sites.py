"""Gives each implant the site that its place along the arch implies.

A place is a point from 0 to 1 across the radiograph's view.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from opg import dentition

_SITE_WIDTH = 0.03  # about a premolar's
_JAW_HEIGHT = 0.08  # how far an implant's centre may lie above or below its tooth's
# Costs are squared site widths, or -2 log p. An implant shares a tooth's site only if no free
# one is within three widths.
_OCCUPIED_COST = 9


def expected_places(mean_places: np.ndarray, teeth: Mapping[int, np.ndarray]) -> np.ndarray:
    """[32, 2]: the mean jaws bent to pass near this patient's `teeth`, by FDI number.

    This is Gaussian process regression. The whole dentition may shift and stretch, so that one
    jaw places a toothless other; neighbours in an arch move together; and each tooth a little.
    """
    centred = mean_places - mean_places.mean(axis=0)
    apart = np.subtract.outer(centred[:, 0], centred[:, 0])
    nearby = np.exp(-((apart / (3 * _SITE_WIDTH)) ** 2) / 2) * dentition.IN_ONE_ARCH
    covariance = 4 + 50 * centred @ centred.T + nearby
    seen = [dentition.SITE_INDEX[fdi] for fdi in teeth]
    moved = np.reshape(list(teeth.values()), (-1, 2)) - mean_places[seen]
    noise = 0.3 * np.eye(len(seen))
    # `solve` would leave BLAS's threads spinning on the networks' cores.
    weights = np.linalg.pinv(covariance[np.ix_(seen, seen)] + noise) @ moved
    return mean_places + covariance[:, seen] @ weights


def distance_costs(
    mean_places: np.ndarray, teeth: Mapping[int, np.ndarray], implants: np.ndarray
) -> np.ndarray:
    """[n, 32]: how far `implants` [n, 2] are from each site, for a model with no numbering head."""
    offsets = implants[:, None] - expected_places(mean_places, teeth)
    return np.sum((offsets / (_SITE_WIDTH, _JAW_HEIGHT)) ** 2, axis=-1)


def assign_sites(costs: np.ndarray, occupied: Sequence[int]) -> list[int]:
    """A different FDI number for each of at most 32 implants, whose `costs` are [n, 32]."""
    # However crowded its own jaw, an implant is never moved to the other.
    costs = costs + 1000 * ~dentition.IN_ONE_ARCH[costs.argmin(axis=1)]
    costs += _OCCUPIED_COST * np.isin(dentition.SITES, occupied)
    chosen = costs.argmin(axis=1)
    if len(set(chosen)) < len(chosen):
        import scipy.optimize  # This import takes as long as charting several radiographs.

        chosen = scipy.optimize.linear_sum_assignment(costs)[1]
    return [dentition.SITES[site] for site in chosen]
