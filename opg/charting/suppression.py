"""Greedy suppression, the step at the heart of every kind of NMS."""

import numpy as np


def suppress(conflicts: np.ndarray) -> np.ndarray:
    """bool [n]: which of n items are kept, if each gives way to an earlier one that is kept.

    The items are in order of preference, and `conflicts` [n, n] says which pairs cannot both stay.
    """
    kept = np.ones(len(conflicts), bool)
    for index in np.flatnonzero(np.triu(conflicts, 1).any(axis=1)):
        if kept[index]:
            kept[index + 1 :] &= ~conflicts[index, index + 1 :]
    return kept
