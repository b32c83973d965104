import dataclasses

import numpy as np

from opg.charting.compact.impacted_teeth import with_impacted_teeth
from opg.dentition import Function
from tests.charting.compact.scenes import HEIGHT, WIDTH, drawn

INCISOR, CANINE = (380, 80, 420, 190), (400, 50, 490, 90)


def objects_after(impacted, presences):
    """The detector has an incisor, and one more object in the canine's place."""
    found = [("tooth", 21, INCISOR), ("tooth", 23, CANINE)]
    outputs, _ = drawn(found, [(Function.IMPACTION, impacted)])
    probabilities = outputs.candidates.probabilities * np.array(presences)[:, None]
    probabilities[:, 0] = 1 - probabilities.sum(axis=1)
    before = dataclasses.replace(outputs.candidates, probabilities=probabilities)
    return with_impacted_teeth(before, outputs.functional)


def test_an_impacted_tooth_that_was_missed_gets_the_outline_on_the_map():
    after = objects_after((300, 40, 390, 85), [1, 0])
    assert np.allclose(after.presence, [1, 0.9])
    mask = after.likely_masks((HEIGHT, WIDTH))[1].on_grid((HEIGHT, WIDTH))
    assert mask.sum() == mask[40:85, 300:390].sum() > 0.95 * 45 * 90


def test_one_that_was_found_becomes_surer_and_keeps_its_number():
    after = objects_after(CANINE, [1, 0.6])
    assert np.allclose(after.probabilities[:, 1:].max(axis=1), [1, 0.9])


def test_a_speck_or_a_round_shadow_is_no_tooth_and_no_likely_object_makes_way():
    assert np.allclose(objects_after((300, 40, 370, 100), [1, 0]).presence, [1, 0])
    assert np.allclose(objects_after((300, 40, 320, 60), [1, 0]).presence, [1, 0])
    assert np.allclose(objects_after((200, 40, 290, 85), [1, 0.6]).presence, [1, 0.6])
