"""Gives each implant the site that its place along the arch implies.

Places are x, y from 0 to 1 across the radiograph.
"""

from collections.abc import Mapping

import numpy as np
import scipy.optimize

from opg import dentition

_SITE_WIDTH = 0.03  # about a premolar's
_JAW_HEIGHT = 0.08  # how far an implant's centre may well lie above or below its tooth's
# In squared site widths: an implant shares a tooth's site only if no free one is within three.
_OCCUPIED_COST = 9
_UPPER = np.isin(dentition.SITES, dentition.UPPER_ARCH)


def expected_places(mean_places: np.ndarray, teeth: Mapping[int, np.ndarray]) -> np.ndarray:
    """[32, 2]: the mean jaws bent to pass near this patient's `teeth`, by FDI number.

    This is Gaussian process regression. The whole dentition may shift and stretch, so that one
    jaw places a toothless other; neighbours in an arch move together; and each tooth a little.
    """
    centred = mean_places - mean_places.mean(axis=0)
    apart = np.subtract.outer(centred[:, 0], centred[:, 0])
    nearby = np.exp(-((apart / (3 * _SITE_WIDTH)) ** 2) / 2) * np.equal.outer(_UPPER, _UPPER)
    covariance = 4 + 50 * centred @ centred.T + nearby
    seen = [dentition.SITE_INDEX[fdi] for fdi in teeth]
    moved = np.reshape(list(teeth.values()), (-1, 2)) - mean_places[seen]
    noise = 0.3 * np.eye(len(seen))
    return mean_places + covariance[:, seen] @ np.linalg.solve(
        covariance[np.ix_(seen, seen)] + noise, moved
    )


def implant_sites(
    mean_places: np.ndarray, teeth: Mapping[int, np.ndarray], implants: np.ndarray
) -> list[int]:
    """A different FDI number for each of at most 32 `implants` [n, 2]."""
    offsets = implants[:, None] - expected_places(mean_places, teeth)
    costs = np.sum((offsets / (_SITE_WIDTH, _JAW_HEIGHT)) ** 2, axis=-1)
    # However crowded its own jaw, an implant is never moved to the other.
    costs += 1000 * (_UPPER[costs.argmin(axis=1), None] != _UPPER)
    costs[:, [dentition.SITE_INDEX[fdi] for fdi in teeth]] += _OCCUPIED_COST
    return [dentition.SITES[site] for site in scipy.optimize.linear_sum_assignment(costs)[1]]
