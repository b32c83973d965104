import dataclasses

import numpy as np
import pytest

from opg.charting.compact import merge_candidates
from tests.support import box_candidates

TOOTH, NEARLY, NEXT = (0.2, 0.2, 0.5, 0.25), (0.21, 0.2, 0.5, 0.25), (0.2, 0.24, 0.5, 0.29)


def merged(*passes):
    candidates = [box_candidates(*each) for each in passes]
    return merge_candidates.merge_passes([(each.probabilities, each.boxes) for each in candidates])


def test_a_tooth_becomes_one_object_which_is_less_likely_if_a_pass_missed_it():
    probabilities, boxes = merged(
        ([TOOTH, NEXT], [{1: 1}, {2: 0.8}]), ([NEARLY, TOOTH], [{1: 0.5, 2: 0.5}, {}])
    )
    assert probabilities[0, :3] == pytest.approx([0, 0.75, 0.25])
    assert probabilities[1, :3] == pytest.approx([0.6, 0, 0.4])
    assert boxes[:2] == pytest.approx(np.array([(0.205, 0.2, 0.5, 0.25), NEXT]))
    assert (probabilities[2:, 0] == 1).all()


def test_a_toothless_mouth_has_only_padding():
    probabilities, boxes = merged(([TOOTH], [{}]))
    assert (probabilities[:, 0] == 1).all() and not boxes.any()


def test_a_repeat_of_a_mask_becomes_background():
    objects = box_candidates([TOOTH, NEARLY, NEXT], [{1: 0.9}, {2: 0.8}, {3: 0.7}])
    assert merge_candidates.without_repeats(objects).probabilities[:, 0] == pytest.approx(
        [0.1, 1, 0.3]
    )


def test_the_map_tells_a_post_from_an_implant_and_an_implant_is_one_object():
    below = (0.5, 0.2, 0.6, 0.25)
    objects = box_candidates([TOOTH, below, NEXT], [{33: 0.9}, {33: 0.8}, {33: 0.7}])
    objects = dataclasses.replace(objects, sites=np.eye(32)[[4, 4, 3]])
    probabilities = merge_candidates.tell_implants(objects, np.array([0.9, 0.9, 0])).probabilities
    assert probabilities.argmax(axis=1).tolist() == [33, 0, 4]


def test_only_doubt_between_classes_counts_as_misnumbering():
    objects = box_candidates([TOOTH] * 3, [{1: 0.6, 2: 0.3}, {3: 0.4}, {4: 0.9, 33: 0.1}])
    assert merge_candidates.expected_misnumbered(objects.probabilities) == pytest.approx(0.4)


def test_a_crown_or_a_shadow_without_a_root_is_no_tooth_unless_the_detector_is_sure():
    objects = box_candidates([TOOTH] * 4, [{1: 0.5}, {1: 0.99}, {1: 0.5}, {1: 0.5}])
    shares = np.zeros((4, 7))
    shares[:3, 3], shares[2, 1] = 0.5, 0.4  # Three have a crown, and the third a root.
    doubted = merge_candidates.doubt_rootless(objects, shares)
    assert doubted.presence == pytest.approx([1 / 11, 9.9 / 10.9, 0.5, 2 / 7], abs=1e-5)
