"""The baselines for coherence decoding: three kinds of non-maximum suppression, on masks."""

import dataclasses

import numpy as np

from opg.charting.candidates import Candidates
from opg.charting.decoding import Assignments, Decoded
from opg.charting.outputs import NetworkOutputs
from opg.charting.suppression import suppress


@dataclasses.dataclass(frozen=True)
class Nms:
    """NMS within each class, as Model Garden's Mask R-CNN ends. An object may keep two numbers."""

    min_score: float  # A number's probability must exceed this.
    iou: float  # A mask is suppressed if it overlaps a likelier one by more than this.

    def decode(self, outputs: NetworkOutputs) -> Decoded:
        pairs = self._assignments(outputs)
        conflicts = self._compete(pairs.classes) & (pairs.q > self.iou)
        return Decoded(pairs.detections(suppress(conflicts)))

    def _assignments(self, outputs: NetworkOutputs) -> Assignments:
        return outputs.assignments(self.min_score)

    def _compete(self, classes: np.ndarray) -> np.ndarray:
        return np.equal.outer(classes, classes)


class ArgmaxNms(Nms):
    """Each object keeps only its likeliest class. NMS then works within each class."""

    def _assignments(self, outputs: NetworkOutputs) -> Assignments:
        return outputs.argmax_assignments(self.min_score)


class AgnosticNms(ArgmaxNms):
    """Each object keeps only its likeliest class. NMS then works across the classes."""

    def _compete(self, classes: np.ndarray) -> np.ndarray:
        return np.ones((len(classes), len(classes)), bool)


BASELINES = {"nms": Nms, "argmax_nms": ArgmaxNms, "agnostic_nms": AgnosticNms}


def distinct_candidates(candidates: Candidates, iou: float) -> np.ndarray:
    """The indices of the candidates that survive class-agnostic NMS at a mask IoU of `iou`.

    Those that are least likely to be background come first. Each has its likeliest class's mask.
    """
    order = np.argsort(-candidates.presence, kind="stable")
    return order[suppress(candidates.overlaps(order, candidates.likeliest_classes[order]) > iou)]
