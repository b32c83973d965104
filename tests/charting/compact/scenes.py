"""Network outputs that a test draws: rectangles of objects over rectangles of a functional map."""

import dataclasses

import numpy as np

from opg import dentition
from opg.charting import objects
from opg.charting.decoding import Detection
from opg.charting.outputs import NetworkOutputs
from tests.support import box_candidates

HEIGHT, WIDTH = 384, 768


def drawn(found, painted):
    """The outputs and the measured objects. A rectangle is left, top, right and bottom, in pixels.

    `found` holds (kind, FDI number, rectangle), and `painted` holds (function, rectangle).
    """
    labels = np.zeros((HEIGHT, WIDTH), int)
    for function, (left, top, right, bottom) in painted:
        labels[top:bottom, left:right] = function
    classes = [dentition.detection_class(kind, fdi) for kind, fdi, _ in found]
    boxes = [np.array(box)[[1, 0, 3, 2]] / (HEIGHT, WIDTH, HEIGHT, WIDTH) for *_, box in found]
    candidates = dataclasses.replace(
        box_candidates(boxes, [{class_: 1} for class_ in classes]),
        sites=np.eye(32)[[dentition.SITE_INDEX[fdi] for _, fdi, _ in found]],
        disagreement=np.zeros(len(found)),
    )
    logits = 12 * np.eye(7, dtype=np.float32)[labels]
    outputs = NetworkOutputs(candidates, logits, lookalikes=np.zeros((len(found), 2), bool))
    sites = {Detection(n, class_, 1.0): found[n][1] for n, class_ in enumerate(classes)}
    return outputs, objects.measure_objects(outputs, sites)
