"""Log-odds of the networks' probabilities."""

import numpy as np


def smoothed_logit(p: np.ndarray, smoothing: float = 1e-3) -> np.ndarray:
    """The log-odds of `p`, with `smoothing` added to both sides so that 0 and 1 stay finite."""
    return np.log((p + smoothing) / (1 - p + smoothing))


def presence_logit(presence: np.ndarray, even_presence: float) -> np.ndarray:
    """The log-odds that a tooth is there, which are 0 where its `presence` is `even_presence`.

    The detector learns near misses as background, so its own log-odds are too small, and doubled.
    """
    return 2 * (smoothed_logit(presence) - smoothed_logit(np.array(even_presence)))
