"""Decodes with what Eq. 1 does not know: teeth keep their order, and neighbours stand side by side.

The solver is the one for Eq. 1, but its gains and penalties are log-likelihoods, in nats. No rule
is hard, so a transposed tooth keeps its number if the networks are sure enough.
"""

import dataclasses

import numpy as np

from opg import dentition
from opg.charting import solver
from opg.charting.compact.odds import presence_logit
from opg.charting.decoding import Assignments, Decoded
from opg.charting.outputs import NetworkOutputs
from opg.dentition import Function
from opg.geometry import box_corners

_MIN_PROBABILITY = 0.01  # of a number that is still worth trying
# The most that keeping a tooth can gain. A sure tooth then takes its second number if it must.
_MAX_PRESENCE_GAIN = 5
_OVERLAP_PENALTY = 16  # for each unit of mask IoU beyond `_TOUCHING_IOU`
_TOUCHING_IOU = 0.15  # Crowded neighbours overlap this much.
_ORDER_PENALTY = 3
_GAP_PENALTY = 1
_ORDER_TOLERANCE = 0.005  # of the view's width: teeth this near along x may be in either order


@dataclasses.dataclass(frozen=True)
class Anatomy:
    """The compact pipeline's `coherence` decoder."""

    min_presence: float  # An object is worth keeping if it is likelier than this to be a tooth.

    def decode(self, outputs: NetworkOutputs, site_places: np.ndarray) -> Decoded:
        """`site_places` [32, 2] is where each tooth usually is."""
        pairs = outputs.assignments(_MIN_PROBABILITY)
        penalties = _OVERLAP_PENALTY * np.maximum(pairs.q - _TOUCHING_IOU, 0)
        penalties += _placement_penalties(outputs, pairs, site_places)
        gains = self._gains(outputs, pairs)
        chosen, optimal = solver.solve(
            solver.Problem(pairs.objects, pairs.classes, gains, penalties)
        )
        return Decoded(pairs.detections(chosen), optimal)

    def _gains(self, outputs: NetworkOutputs, pairs: Assignments) -> np.ndarray:
        """[A]: the log-probability of the number, plus the log-odds that the object is a tooth."""
        teeth = outputs.candidates.probabilities[pairs.objects, dentition.TOOTH_CLASSES]
        presence = teeth.sum(axis=1)
        is_tooth = np.minimum(presence_logit(presence, self.min_presence), _MAX_PRESENCE_GAIN)
        return np.log(pairs.p / presence) + is_tooth


def _placement_penalties(
    outputs: NetworkOutputs, pairs: Assignments, site_places: np.ndarray
) -> np.ndarray:
    """[A, A]: for two teeth of an arch in the wrong order, or with room between for another."""
    objects, sites = pairs.objects, pairs.classes - 1
    centres = box_corners(outputs.candidates.boxes[objects]).mean(axis=1)
    x = outputs.box.to_absolute(centres)[:, 0]
    steps = np.subtract.outer(dentition.ALONG_ARCHES[sites], dentition.ALONG_ARCHES[sites])
    distance = np.subtract.outer(x, x) * np.sign(steps)  # negative for the wrong order
    usual = np.abs(np.subtract.outer(site_places[sites, 0], site_places[sites, 0]))
    gap = np.clip(2 * (distance / np.maximum(usual, 1e-3) - 1.5), 0, 1) * (np.abs(steps) == 1)
    penalties = _ORDER_PENALTY * (distance < -_ORDER_TOLERANCE) + _GAP_PENALTY * gap
    means = outputs.shares[objects, :, 0]
    erupted = means[:, Function.IMPACTION] <= means[:, Function.TOOTH]  # The others lie anywhere.
    return penalties * dentition.IN_ONE_ARCH[np.ix_(sites, sites)] * np.outer(erupted, erupted)
