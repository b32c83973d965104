"""What a decoder chooses among, and what it gives."""

import dataclasses
from typing import NamedTuple

import numpy as np

from opg import dentition
from opg.charting.candidates import Candidates
from opg.charting.suppression import suppress

# Far above the 150 or so of a trained model. It bounds the time that an untrained one takes.
_MAX_ASSIGNMENTS = 400
_MIN_IMPLANT_PROBABILITY = 0.5
_IMPLANT_IOU = 0.2  # Implants stand apart, so any real overlap is the same implant again.


class Detection(NamedTuple):
    """A candidate that is kept, as one class."""

    candidate: int
    class_: int
    score: float


class Decoded(NamedTuple):
    """A decoder's answer."""

    detections: tuple[Detection, ...]
    optimal: bool = True  # False if the solver's time limit ended its search


@dataclasses.dataclass(frozen=True, eq=False)
class Assignments:
    """Pairs of an object and a class, the likeliest first. There are A, named as in Eq. 1."""

    objects: np.ndarray  # int [A]: n
    classes: np.ndarray  # int [A]: c
    p: np.ndarray  # [A]: the probability that object n is of class c
    q: np.ndarray  # [A, A]: the IoU of their masks, with 0 on the diagonal

    def likelier_than(self, min_probability: float) -> "Assignments":
        n = np.count_nonzero(self.p > min_probability)
        return Assignments(self.objects[:n], self.classes[:n], self.p[:n], self.q[:n, :n])

    def detections(self, chosen: np.ndarray) -> tuple[Detection, ...]:
        """Those that bool [A] selects, as detections."""
        columns = self.objects[chosen], self.classes[chosen], self.p[chosen]
        return tuple(map(Detection, *(column.tolist() for column in columns)))


def tooth_assignments(candidates: Candidates, min_probability: float) -> Assignments:
    """Each candidate with each number that is likelier than `min_probability`."""
    teeth = np.arange(dentition.NUM_DETECTION_CLASSES)[dentition.TOOTH_CLASSES]
    return _assignments(candidates, teeth, min_probability)


def argmax_assignments(candidates: Candidates) -> Assignments:
    """Each candidate with its likeliest class other than the background, if that is a tooth."""
    classes = candidates.likeliest_classes
    objects = np.flatnonzero(classes != dentition.IMPLANT_CLASS)
    return _ranked(candidates, objects, classes[objects])


def decode_implants(candidates: Candidates) -> tuple[Detection, ...]:
    """Implants have no number, so plain NMS finds them whatever the decoder."""
    implants = _assignments(
        candidates, np.array([dentition.IMPLANT_CLASS]), _MIN_IMPLANT_PROBABILITY
    )
    return implants.detections(suppress(implants.q > _IMPLANT_IOU))[: len(dentition.SITES)]


def _assignments(candidates: Candidates, among: np.ndarray, min_probability: float) -> Assignments:
    objects, columns = np.nonzero(candidates.probabilities[:, among] > min_probability)
    return _ranked(candidates, objects, among[columns])


def _ranked(candidates: Candidates, objects: np.ndarray, classes: np.ndarray) -> Assignments:
    p = candidates.probabilities[objects, classes].astype(float)
    best = np.argsort(-p, kind="stable")[:_MAX_ASSIGNMENTS]
    objects, classes = objects[best], classes[best]
    return Assignments(objects, classes, p[best], candidates.overlaps(objects, classes))
