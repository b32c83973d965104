import numpy as np
import pytest

from opg.charting.candidates import Candidates
from opg.charting.outputs import NetworkOutputs
from opg.charting.paper.coherence import Coherence, coherence_reward
from opg.charting.paper.nms import AgnosticNms, ArgmaxNms, Nms, distinct_candidates
from tests.support import box_candidates

LEFT, RIGHT = (0.25, 0.25, 0.5, 0.375), (0.25, 0.375, 0.5, 0.5)


def decode(candidates, decoder):
    teeth, _ = decoder.decode(NetworkOutputs(candidates, np.zeros((8, 8, 7))))
    return sorted((each.candidate, each.class_) for each in teeth)


def test_eq_1_on_a_worked_example():
    q = np.array([[0, 0.1, 0.5], [0.1, 0, 0], [0.5, 0, 0]])
    reward = coherence_reward(np.array([0.9, 0.8, 0.7]), np.array([[1, 1, 0], [1, 1, 1]]), q)
    assert reward == pytest.approx([1.7 - 0.2, 2.4 - 0.2 - 1.0])


@pytest.mark.parametrize(
    "decoder, kept",
    [
        (Nms(0.1, 0.5), [(0, 1), (2, 3), (3, 1), (3, 2)]),
        (ArgmaxNms(0.1, 0.5), [(0, 1), (2, 3), (3, 1)]),
        (AgnosticNms(0.1, 0.5), [(0, 1), (3, 1)]),
        (Coherence(0.1), [(0, 1), (3, 2)]),
        (Nms(0.65, 0.5), [(0, 1), (2, 3)]),
        (Coherence(0.5), [(0, 1)]),
    ],
    ids=repr,
)
def test_each_decoder_on_a_tooth_found_three_times_and_its_neighbour(decoder, kept):
    classes = [{1: 0.9}, {1: 0.8}, {3: 0.66}, {1: 0.6, 2: 0.4}]
    assert decode(box_candidates([LEFT, LEFT, LEFT, RIGHT], classes), decoder) == kept


def test_an_object_that_is_likeliest_an_implant_gets_no_number_by_argmax():
    candidates = box_candidates([LEFT], [{33: 0.6, 1: 0.4}])
    assert decode(candidates, Nms(0.1, 0.5)) == [(0, 1)]
    assert decode(candidates, ArgmaxNms(0.1, 0.5)) == []


@pytest.mark.parametrize("decoder", [Coherence(0.1), Nms(0.1, 0.5), AgnosticNms(0.1, 0.5)])
def test_background_alone_gives_no_teeth(decoder):
    assert decode(box_candidates([LEFT], [{}]), decoder) == []


def test_implants_pass_by_eq_1_and_may_be_many():
    candidates = box_candidates([LEFT, LEFT, RIGHT], [{33: 0.9}, {33: 0.8}, {33: 0.7}])
    implants = NetworkOutputs(candidates, np.zeros((8, 8, 7))).implants
    assert [each.candidate for each in implants] == [0, 2]


def test_distinct_candidates_are_ranked_by_not_being_background():
    classes = [{1: 0.6}, {1: 0.4, 2: 0.4}, {33: 0.9}]
    assert distinct_candidates(box_candidates([LEFT, LEFT, RIGHT], classes), 0.5).tolist() == [2, 1]


def test_overlap_is_the_iou_of_each_class_own_mask():
    masks = np.ones((2, 28, 28, 34), np.float32)
    masks[1, :14, :, 2] = 0
    candidates = Candidates(np.zeros((2, 34)), np.array([LEFT, LEFT]), masks)
    q = candidates.overlaps(np.array([0, 1, 1]), np.array([1, 1, 2]))
    assert q == pytest.approx(np.array([[0, 1, 0.5], [1, 0, 0.5], [0.5, 0.5, 0]]), abs=0.01)
