import numpy as np
import pytest

from opg.charting.assembly import Assembler
from opg.charting.candidates import Candidates
from opg.charting.model_folder import OperatingPoint
from opg.charting.outputs import NetworkOutputs
from opg.config import Charting
from tests.support import box_candidates

LEFT, RIGHT = (0.25, 0.25, 0.5, 0.375), (0.25, 0.375, 0.5, 0.5)


def decode(candidates, nms_iou):
    outputs = NetworkOutputs(candidates, np.zeros((8, 8, 7)))
    assembler = Assembler(outputs, Charting(), np.zeros((32, 2)), 0.1)
    found, _ = assembler.decode(OperatingPoint(0.1, nms_iou, {}))
    return sorted((each.candidate, each.class_) for each in found)


def test_coherence_gives_a_number_once_where_nms_repeats_it():
    candidates = box_candidates([LEFT, LEFT, RIGHT], [{1: 0.9}, {1: 0.8}, {1: 0.6, 2: 0.4}])
    assert decode(candidates, nms_iou=None) == [(0, 1), (2, 2)]
    assert decode(candidates, nms_iou=0.5) == [(0, 1), (2, 1), (2, 2)]


def test_implants_pass_by_eq_1_and_may_be_many():
    candidates = box_candidates([LEFT, LEFT, RIGHT], [{33: 0.9}, {33: 0.8}, {33: 0.7}])
    assert decode(candidates, nms_iou=None) == [(0, 33), (2, 33)]


def test_overlap_is_the_iou_of_each_class_own_mask():
    masks = np.ones((2, 28, 28, 34), np.float32)
    masks[1, :14, :, 2] = 0
    candidates = Candidates(np.zeros((2, 34)), np.array([LEFT, LEFT]), masks)
    q = candidates.overlaps(np.array([0, 1, 1]), np.array([1, 1, 2]))
    assert q == pytest.approx(np.array([[0, 1, 0.5], [1, 0, 0.5], [0.5, 0.5, 0]]), abs=0.01)
