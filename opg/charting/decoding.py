"""The options that a decoder is given, NMS, and the detections that are kept."""

import dataclasses

import numpy as np

from opg import dentition
from opg.charting.candidates import Candidates
from opg.charting.coherence import Options

# Far above the 150 or so of a trained model. It bounds the time that an untrained one takes.
_MAX_OPTIONS = 400
_IMPLANT_CUTOFF = 0.5
_IMPLANT_IOU = 0.2  # Implants stand apart, so any real overlap is the same one again.


@dataclasses.dataclass(frozen=True)
class Detection:
    """A candidate that is kept, as one class."""

    candidate: int
    class_: int
    score: float


def tooth_options(candidates: Candidates, cutoff: float) -> Options:
    """Each candidate with each number that is likelier than `cutoff`, the likeliest first."""
    return _options(candidates, np.arange(34)[dentition.TOOTH_CLASSES], cutoff)


def decode_implants(candidates: Candidates) -> list[Detection]:
    """Implants have no number, so they pass by Eq. 1."""
    options = _options(candidates, np.array([dentition.IMPLANT_CLASS]), _IMPLANT_CUTOFF)
    return kept(options, suppress(options, _IMPLANT_CUTOFF, _IMPLANT_IOU))


def _options(candidates: Candidates, among: np.ndarray, cutoff: float) -> Options:
    objects, places = np.nonzero(candidates.probabilities[:, among] > cutoff)
    p = candidates.probabilities[objects, among[places]].astype(float)
    best = np.argsort(-p, kind="stable")[:_MAX_OPTIONS]
    objects, classes = objects[best], among[places[best]]
    return Options(objects, classes, p[best], candidates.overlaps(objects, classes))


def suppress(options: Options, cutoff: float, iou: float) -> np.ndarray:
    """Non-maximum suppression within each class, as an off-the-shelf Mask R-CNN ends."""
    e = np.zeros(len(options.p), bool)
    for a in np.flatnonzero(options.p > cutoff):
        e[a] = not (e & (options.classes == options.classes[a]) & (options.q[a] > iou)).any()
    return e


def kept(options: Options, e: np.ndarray) -> list[Detection]:
    """The options that a decoder's indicators `e` choose."""
    return [
        Detection(int(options.objects[a]), int(options.classes[a]), float(options.p[a]))
        for a in np.flatnonzero(e)
    ]
