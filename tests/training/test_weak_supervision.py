"""The third stage, on the outputs that the bundled detector really gives for the samples."""

import dataclasses

import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from safetensors.numpy import load_file

from opg import dentition
from opg.charting import model_folder
from opg.modeling import class_layer, networks, weights
from opg.training import loop
from opg.training.distribution.strategy import make_strategy
from opg.training.launch import Launch
from opg.training.roles import Roles
from opg.training.stages import weak_supervision
from opg.training.stages.frozen_layers import FrozenLayers
from opg.training.stages.pool import Pool

DETECTOR = model_folder.BUNDLED_DIR / "localization.safetensors"
LAYER = class_layer.read_class_layer(DETECTOR)
CONFIG = model_folder.read_description(model_folder.BUNDLED_DIR).config.override(
    {
        "augmentation.dental_work": False,
        "weak_supervision.pool_size": 10,
        "weak_supervision.steps": 100,
        "weak_supervision.optimizer": "adam",
        "weak_supervision.learning_rate": 3e-3,
    }
)


@pytest.fixture(scope="module")
def weak(studies):
    return [dataclasses.replace(s, objects=None, functional_path=None) for s in studies.values()]


@pytest.fixture(scope="module")
def pool(weak, tmp_path_factory):
    def frozen_layers():
        detector = networks.build_network("localization", CONFIG, "float32")
        weights.load_weights(detector, DETECTOR)
        return FrozenLayers(detector, LAYER.to_keras(), CONFIG.localization)

    folder = tmp_path_factory.mktemp("pool")
    stage = weak_supervision.weak_supervision_stage(
        LAYER.to_keras(), frozen_layers, CONFIG, Roles([], [], weak), None, folder / "cache", folder
    )
    return stage.prepare_examples(range(10))


def mean_reward(layer, pool, weak):
    tf.random.set_seed(0)
    labels, settings = weak_supervision.weak_labels(weak, None), CONFIG.weak_supervision
    batches = (
        {name: tf.constant(a[None]) for name, a in pool(n).items()} for n in range(pool.size)
    )
    losses = (weak_supervision.class_layer_losses(layer, settings, labels, b) for b in batches)
    return np.mean([each["reward"] for each in losses])


def test_a_right_detector_earns_more_than_one_that_finds_nothing(pool, weak):
    background = 100 * (np.arange(34) == dentition.BACKGROUND_CLASS)
    empty = dataclasses.replace(LAYER, bias=LAYER.bias + background)
    assert mean_reward(empty.to_keras(), pool, weak) == 0
    assert mean_reward(LAYER.to_keras(), pool, weak) > 15  # The samples have some 25 teeth each.


def test_true_labels_teach_more_than_shuffled_ones(pool, weak, tmp_path):
    """The detector begins unsure of each number, which gives the labels room to help."""
    unsure = class_layer.ClassLayer(LAYER.kernel / 3, LAYER.bias / 3)
    rewards, strategy = {}, make_strategy(1)
    for shuffled in False, True:
        tf_keras.utils.set_random_seed(0)
        with strategy.scope():
            layer = unsure.to_keras()
        config = CONFIG.override({"weak_supervision.shuffle_labels": shuffled})
        stage = weak_supervision.weak_supervision_stage(
            layer, None, config, Roles([], [], weak), None, tmp_path, pool.folder
        )
        loop.train_stage(stage, strategy, tmp_path / str(shuffled), Launch())
        rewards[shuffled] = mean_reward(layer, pool, weak)
    assert rewards[False] > rewards[True] + 1
    assert rewards[False] > mean_reward(unsure.to_keras(), pool, weak) + 1


def test_shuffling_leaves_no_study_its_own_labels(weak):
    own, shuffled = (weak_supervision.weak_labels(weak, seed)[:, 0] for seed in (None, 5))
    assert sorted(map(bytes, own)) == sorted(map(bytes, shuffled))
    assert all(bytes(a) != bytes(b) for a, b in zip(own, shuffled, strict=True))


def test_each_seed_goes_through_the_same_pool_in_its_own_order(pool):
    first, second = (
        [Pool(pool.folder, 10, seed)(n)["weak_boxes"].tobytes() for n in range(10)]
        for seed in (0, 1)
    )
    assert first != second and sorted(first) == sorted(second) and len(set(first)) == 10


def test_the_stage_changes_the_class_layer_and_no_other_bit(smoke_run):
    before = load_file(smoke_run / "localization/weights-40.safetensors")
    after = load_file(smoke_run / "localization.safetensors")
    changed = [name for name in before if before[name].tobytes() != after[name].tobytes()]
    assert len(before) == len(after) > 100
    assert sorted(name.split("/", 1)[1] for name in changed) == [
        "detection_head/_classifier/bias",
        "detection_head/_classifier/kernel",
    ]
