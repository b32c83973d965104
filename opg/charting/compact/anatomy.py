"""What Eq. 1 does not know: teeth keep their order, and neighbours in number stand side by side.

It gives CP-SAT the same kind of problem, with gains and penalties in nats. No rule is hard, so a
transposed tooth keeps its number if the networks are sure enough.
"""

import dataclasses

import numpy as np

from opg import dentition
from opg.charting.coherence import Options
from opg.charting.odds import presence_logit

LEAST_PROBABILITY = 0.01  # of a number that is still worth trying

_MOST_GAIN = 5  # for keeping a tooth at all, so that a sure one takes its second number if need be
_OVERLAP = 16  # for masks that coincide
_TOUCHING_IOU = 0.15  # which crowded neighbours may well have
_DISORDER = 3
_GAP = 1
_ABREAST = 0.005  # of the width: teeth this near along x are in no order
_STEP = np.array([(dentition.UPPER_ARCH + dentition.LOWER_ARCH).index(n) for n in dentition.SITES])


def weigh(
    options: Options,
    presence: np.ndarray,
    x: np.ndarray,
    impacted: np.ndarray,
    site_places: np.ndarray,
    cutoff: float,
) -> Options:
    """`options` with log-likelihoods for p, and with anatomy's penalties in q.

    Args:
        options: The A pairs of an object and a number.
        presence: [A]: the probability that the object is a tooth.
        x: [A]: its place across the view.
        impacted: bool [A]: whether it is exempt, since an impacted tooth may lie anywhere.
        site_places: [32, 2]: where each tooth usually is.
        cutoff: The presence above which a tooth is worth keeping.
    """
    gain = np.log(options.p / presence) + np.minimum(presence_logit(presence, cutoff), _MOST_GAIN)
    penalties = _OVERLAP * np.maximum(options.q - _TOUCHING_IOU, 0)
    penalties += _misplacement(options.classes - 1, x, site_places) * np.outer(~impacted, ~impacted)
    return dataclasses.replace(options, p=gain, q=penalties / 2)  # Eq. 1 counts each pair twice.


def _misplacement(sites: np.ndarray, x: np.ndarray, site_places: np.ndarray) -> np.ndarray:
    """[A, A]: for two teeth of an arch in the wrong order, or with room between for another."""
    steps = np.subtract.outer(_STEP[sites], _STEP[sites])
    onwards = np.subtract.outer(x, x) * np.sign(steps)
    usual = np.abs(np.subtract.outer(site_places[sites, 0], site_places[sites, 0]))
    gap = np.clip(2 * (onwards / np.maximum(usual, 1e-3) - 1.5), 0, 1) * (np.abs(steps) == 1)
    same_arch = dentition.IN_ONE_ARCH[np.ix_(sites, sites)]
    return same_arch * (_DISORDER * (onwards < -_ABREAST) + _GAP * gap)
