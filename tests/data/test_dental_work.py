import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opg.data.augmentation import machines
from opg.data.augmentation.dental_work import Scene
from opg.data.study import read_functional_map
from opg.dentition import Function
from opg.reading.radiograph import read_radiograph


@pytest.fixture(scope="module")
def mouth(studies):
    study = studies["51"]
    pixels = read_radiograph(study.image_path).pixels
    return pixels, read_functional_map(study.functional_path), study.objects


def test_labels_follow_the_work_that_is_drawn(mouth):
    pixels, classes, teeth = mouth
    places = {tooth.fdi: tooth.centre for tooth in teeth}
    implants = gaps = 0
    for seed in range(30):
        scene = Scene(*mouth)
        scene.treat_mouth(np.random.default_rng(seed))
        numbers = [found.fdi for found in scene.objects]
        assert len(numbers) == len(set(numbers))
        for found in scene.objects:
            x, y = found.centre.astype(int)
            if found.kind == "implant":
                implants += 1
                assert scene.classes[y, x] in (Function.IMPLANT, Function.CROWN_BRIDGE)
                assert (np.abs(found.centre - places[found.fdi]) < (25, 45)).all()
        for fdi in places.keys() - numbers:
            gaps += 1
            x, y = places[fdi].astype(int)
            assert classes[y, x] != Function.BACKGROUND
            assert scene.classes[y, x] in (Function.BACKGROUND, Function.CROWN_BRIDGE)
        assert np.array_equal(scene.pixels[:100], pixels[:100])
    assert implants >= 10 and gaps >= 30


def test_a_toothless_mouth_is_left_alone(mouth):
    scene = Scene(*mouth[:2], [])
    for seed in range(10):
        scene.treat_mouth(np.random.default_rng(seed))
    assert np.array_equal(scene.pixels, mouth[0]) and not scene.objects


@given(st.integers(0, 10**6))
def test_every_field_of_view_holds_the_arches(seed):
    arches = machines.arches_box([np.array([[0.15, 0.2], [0.85, 0.9]])])
    view = machines.field_of_view(np.random.default_rng(seed), arches)
    inside = view.to_relative(arches.corners)
    assert (inside > 0).all() and (inside < 1).all()
