"""Probabilities and their log-odds."""

import numpy as np


def logit(p: np.ndarray, doubt: float = 1e-3) -> np.ndarray:
    """No probability is taken to be nearer than `doubt` to 0 or 1."""
    return np.log((p + doubt) / (1 - p + doubt))


def presence_logit(presence: np.ndarray, cutoff: float) -> np.ndarray:
    """The log-odds that a tooth is there, which are even at the `cutoff` chosen on `val`.

    Near misses are background in the detector's training, so its own odds are too timid.
    """
    return 2 * (logit(presence) - logit(np.array(cutoff)))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def softmax(logits: np.ndarray, axis: int) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return odds / odds.sum(axis=axis, keepdims=True)
