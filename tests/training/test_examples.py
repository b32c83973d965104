import dataclasses

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from opg import dentition
from opg.config import Augmentation
from opg.data.augmentation.augmenter import Augmenter
from opg.experiment import load_experiment
from opg.training import examples
from opg.training.distribution import parallel
from opg.training.stages.weak_supervision import weak_labels

CONFIG = load_experiment("compact", ["--noaugmentation.dental_work"])


@given(st.integers(0, 10**6))
def test_a_point_moves_with_the_pixels_round_it(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.integers((250, 120), (520, 260))
    image = cv2.circle(np.zeros((384, 768), np.uint8), (int(x), int(y)), 3, 255, -1)
    warp = Augmenter(Augmentation(mirror=True)).warp(rng, image.shape, np.array([384, 192]))
    moments = cv2.moments(warp.image(image))
    seen = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    assert np.abs(warp.points(np.array([[x + 0.5, y + 0.5]]))[0] - seen).max() < 0.3


def test_mirroring_swaps_quadrants_so_the_patients_right_stays_on_the_left(studies, tmp_path):
    study = studies["87"]
    source = examples.DenseExamples([study], CONFIG, tmp_path, None, range(12))
    labelled = frozenset(tooth.fdi for tooth in study.objects)
    seen = set()
    for example in map(source, range(12)):
        real = example["classes"] > 0
        numbers = np.array(dentition.SITES)[example["classes"][real] - 1]
        x = example["boxes"][real][:, [1, 3]].mean(axis=1)
        right = np.isin(numbers // 10, (1, 4))
        assert x[right & (numbers % 10 > 1)].max() < x[~right & (numbers % 10 > 1)].min()
        assert 0.3 < example["masks"][real].mean() < 0.9
        seen.add(frozenset(numbers))
    assert seen == {labelled, frozenset(map(dentition.mirror_site, labelled))}


def test_a_weak_label_is_mirrored_with_its_image(studies, tmp_path):
    study = studies["87"]
    dense = examples.DenseExamples([study], CONFIG, tmp_path / "dense", None, range(12))
    weak = examples.WeakExamples([study], CONFIG, tmp_path / "weak", None, range(12))
    for index in range(6):
        outlined, said = dense(index), weak(index)
        assert np.array_equal(outlined["image"], said["image"])
        present = weak_labels([study], None)[said["study"], said["mirrored"]]
        assert set(np.flatnonzero(present) + 1) == set(outlined["classes"]) - {-1}


def test_balanced_crops_show_the_rare_classes(studies, tmp_path):
    source = examples.SegmentationExamples(list(studies.values()), CONFIG, tmp_path)
    shown = np.array(
        [[(source(i)["classes"] == f).any() for f in dentition.Function] for i in range(40)]
    )
    assert shown.mean(axis=0).min() > 0.1


@pytest.mark.parametrize("workers", [0, 2])
def test_an_example_depends_on_its_index_alone(studies, tmp_path, workers):
    source = examples.DenseExamples(list(studies.values())[:3], CONFIG, tmp_path, None, range(12))
    with parallel.example_stream(source, workers) as draw:
        drawn = [example["image"] for example in draw(range(7))]
    for index in reversed(range(7)):
        assert np.array_equal(drawn[index], source(index)["image"])
    assert len({image.tobytes() for image in drawn}) == 7


def test_a_plain_border_changes_no_example(studies, tmp_path):
    plain, margins = studies["87"], [(90, 30), (200, 50)]
    paths = tmp_path / "image.png", tmp_path / "map.png"
    for source, path in zip((plain.image_path, plain.functional_path), paths, strict=True):
        image = Image.open(source)
        pixels = np.asarray(image if image.mode == "P" else image.convert("L"))
        Image.fromarray(np.pad(pixels, margins)).save(path)
    objects = tuple(each.moved(np.ones(2), np.array([-200, -90])) for each in plain.objects)
    bordered = dataclasses.replace(
        plain, image_path=paths[0], functional_path=paths[1], objects=objects
    )
    ours, theirs = (
        examples.DenseExamples([study], CONFIG, tmp_path / f"dense{n}", None, range(1))(0)
        | {"crop": examples.SegmentationExamples([study], CONFIG, tmp_path / str(n))(0)["classes"]}
        for n, study in enumerate((bordered, plain))
    )
    for name in "image", "boxes", "crop":
        assert np.allclose(ours[name], theirs[name], atol=1e-3), name
