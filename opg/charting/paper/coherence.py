"""Dental coherence decoding: the reward of Eq. 1, and the assignment that maximises it."""

import dataclasses

import numpy as np

from opg.charting import solver
from opg.charting.decoding import Decoded
from opg.charting.outputs import NetworkOutputs


def coherence_reward(p: np.ndarray, e: np.ndarray, q: np.ndarray) -> np.ndarray:
    """Eq. 1, with the paper's pairs (n, c) of an object and a number along one axis of length A.

    `p` is [..., A], the indicators `e` are [..., A], and the mask IoUs `q` are [A, A]. Each
    overlapping pair counts twice, as printed.
    """
    return np.sum(p * e, axis=-1) - np.sum((e @ q) * e, axis=-1)


@dataclasses.dataclass(frozen=True)
class Coherence:
    """The decoder that maximises Eq. 1."""

    cost: float  # of each assignment. Without one, stray candidates would fill every gap.

    def decode(self, outputs: NetworkOutputs) -> Decoded:
        pairs = outputs.assignments(self.cost)
        problem = solver.Problem(pairs.objects, pairs.classes, pairs.p - self.cost, 2 * pairs.q)
        e, optimal = solver.solve(problem)
        return Decoded(pairs.detections(e), optimal)
