import cv2
import numpy as np
import pytest

from opg import dentition
from opg.config import Augmentation
from opg.data.augmentation import annotations, braces, impactions, overlaps
from opg.data.augmentation.confounders import Confounders
from opg.data.augmentation.dental_work import Scene
from opg.data.augmentation.drawing import ToothAxes
from opg.data.augmentation.painting import filled
from opg.data.augmentation.shifted_copy import shifted_copy
from opg.data.study import LabelledObject, read_functional_map
from opg.dentition import UNSURE, Function
from opg.geometry import Box
from opg.reading.radiograph import read_radiograph

EVERYTHING = Confounders(braces=True, overlaps=True, annotations=True, impactions=True)


@pytest.fixture(scope="module")
def mouth(studies):
    study = studies["51"]
    pixels = read_radiograph(study.image_path).pixels
    return Scene(pixels, read_functional_map(study.functional_path), study.objects)


def altered(mouth, draw, *arguments):
    for seed in range(6):
        scene = Scene(mouth.pixels, mouth.classes, mouth.objects)
        draw(np.random.default_rng(seed), scene, *arguments)
        yield scene


def area(scene, sites):
    whole = Box(0, 0, *scene.pixels.shape)
    return filled(scene.teeth(sites), whole) > 0


@pytest.mark.parametrize(("fdi", "edge", "apical"), [(11, 100, -1), (41, 20, 1)])
def test_a_tooth_s_biting_edge_faces_the_other_jaw(fdi, edge, apical):
    outline = np.array([[10.0, 20], [30, 20], [30, 100], [10, 100]])
    axes = ToothAxes.of(LabelledObject("tooth", fdi, (outline,)))
    assert np.allclose([*axes.edge, *axes.apical, axes.length], [20, edge, 0, apical, 80])
    assert np.allclose(axes.sides(np.array([15, 50]), np.array([1, 0])), (-5, 15))


def test_braces_brighten_the_crowns_and_fillings_stay_fillings(mouth):
    near_teeth = cv2.dilate(area(mouth, dentition.SITES).astype(np.uint8), np.ones((25, 25))) > 0
    fillings, kept = mouth.classes == Function.RESTORATION, []
    for scene in altered(mouth, braces.draw_braces):
        metal = scene.pixels > mouth.pixels.astype(int) + 20
        assert (scene.pixels >= mouth.pixels).all()
        assert metal.sum() > 500 and near_teeth[metal].mean() > 0.85
        changed = scene.classes != mouth.classes
        assert fillings[changed].all() and (scene.classes[changed] == UNSURE).all()
        kept.append(1 - changed[fillings].mean())
    assert np.mean(kept) > 0.8


def test_closed_jaws_overlap_brightly_and_their_labels_follow(mouth):
    for scene in altered(mouth, overlaps.close_jaws):
        upper, lower = (area(scene, arch) for arch in dentition.ARCHES)
        assert np.array_equal(upper, area(mouth, dentition.UPPER_ARCH))
        assert (upper & lower).sum() > 300
        assert scene.pixels[upper & lower].mean() > mouth.pixels[upper & lower].mean() + 10
        assert (scene.classes[lower] != Function.BACKGROUND).mean() > 0.93
        before, after = ((s.classes == Function.RESTORATION).sum() for s in (mouth, scene))
        assert 0.85 < after / before < 1.05


@pytest.mark.parametrize(
    ("draw", "arguments"),
    [(overlaps.crowd_teeth, ()), (annotations.annotate, (Box(200, 300, 500, 900), 5))],
)
def test_crowding_and_annotations_change_no_label(mouth, draw, arguments):
    for scene in altered(mouth, draw, *arguments):
        assert 0 < (scene.pixels != mouth.pixels).mean() < 0.05
        assert np.array_equal(scene.classes, mouth.classes) and scene.objects == mouth.objects


def test_an_impacted_tooth_keeps_its_number_and_lies_deeper(mouth):
    before = {tooth.fdi: tooth for tooth in mouth.objects}
    for scene in altered(mouth, impactions.impact_tooth):
        (moved,) = set(scene.objects) - set(mouth.objects)
        assert sorted(tooth.fdi for tooth in scene.objects) == sorted(before)
        old = before[moved.fdi]
        assert (moved.centre - old.centre) @ ToothAxes.of(old).apical > 10
        assert (scene.classes[area(scene, [moved.fdi])] == Function.IMPACTION).mean() > 0.8


@pytest.mark.parametrize("teeth", [0, 1, 7])
def test_a_mouth_with_few_teeth_keeps_them(mouth, teeth):
    for seed in range(6):
        scene = Scene(mouth.pixels, mouth.classes, mouth.objects[:teeth])
        rng = np.random.default_rng(seed)
        EVERYTHING.draw_on_whole(rng, scene)
        assert np.isfinite(EVERYTHING.draw_on_crop(rng, scene, np.array([-40, 700]), 192)).all()
        assert len(scene.objects) == teeth


def test_each_confounder_is_chosen_for_its_share_of_examples():
    rng, settings = np.random.default_rng(0), Augmentation(braces=0.3, annotations=1)
    chosen = [list(vars(Confounders.choose(rng, settings)).values()) for _ in range(1000)]
    assert np.allclose(np.mean(chosen, axis=0), [0.3, 0, 1, 0], atol=0.04)
    assert Confounders.choose(rng, Augmentation()) == Confounders()


def test_a_shifted_copy_says_how_far_it_moved(mouth):
    crop = mouth.pixels[250:442, 400:592]
    for seed in range(6):
        copy, shift = shifted_copy(np.random.default_rng(seed), crop)
        difference = np.roll(copy, -shift, (0, 1)).astype(int) - crop
        assert np.abs(difference[8:-8, 8:-8]).mean() < 1.5
