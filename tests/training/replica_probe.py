"""Takes one step on four logical CPUs and on one, in a process of its own, and prints JSON."""

import json
import logging
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras

from opg.data.dataset import read_dataset
from opg.experiment import load_experiment
from opg.modeling import networks
from opg.training import loop
from opg.training.distribution import feed
from opg.training.distribution.strategy import make_strategy
from opg.training.launch import Launch
from opg.training.stages.localization import localization_stage, segmenter
from opg.training.stages.segmentation import segmentation_stage
from tests.support import SAMPLES

STAGE = {
    "optimizer": "sgd",
    "learning_rate": 0.1,
    "batch_size": 4,
    "steps": 1,
    "frozen_norm_share": 1.0,
}
CONFIG = load_experiment("smoke").override(
    {
        f"{stage}.{name}": value
        for stage in ("segmentation", "localization")
        for name, value in STAGE.items()
    }
    | {"segmentation.dice_weight": 1.0}
)


def one_step(strategy, start, folder):
    """Each network's change in one step from the weights `start`, and the detector's stage."""
    with strategy.scope():
        unet, detector = networks.build_networks(CONFIG, "float32")
    studies = read_dataset(SAMPLES)[0][:4]
    stages = [
        localization_stage(detector, CONFIG, studies, folder / "dense", segmenter(unet, CONFIG)),
        segmentation_stage(unet, CONFIG, studies, folder / "mapped"),
    ]
    for stage, weights in zip(stages, start, strict=True):
        stage.network.set_weights(weights)
    changes = {}
    for stage, weights in zip(stages, start, strict=True):
        loop.train_stage(stage, strategy, folder / stage.name, Launch())
        after = stage.network.get_weights()
        changes[stage.name] = np.concatenate(
            [(a - b).ravel() for a, b in zip(after, weights, strict=True)]
        )
    return changes, stages[0]


def main(folder):
    logging.getLogger("opg").addHandler(logging.StreamHandler())
    logging.getLogger("opg").setLevel(logging.INFO)
    four = make_strategy(4)
    # Model Garden samples anchors and proposals by shuffling; both steps must draw the same.
    tf.random.shuffle = lambda value, **_: value
    tf_keras.utils.set_random_seed(0)
    start = [network.get_weights() for network in networks.build_networks(CONFIG, "float32")][::-1]
    mirrored, stage = one_step(four, start, folder / "four")
    single, _ = one_step(tf.distribute.MirroredStrategy(["CPU:0"]), start, folder / "one")
    with feed.distributed_batches(four, stage.prepare_examples, 1, range(1), 0) as batches:
        classes = four.experimental_local_results(next(batches)["classes"])
    report = {
        "replicas": four.num_replicas_in_sync,
        "object_counts": sorted(int(np.sum(each > 0)) for each in classes),
        "relative_errors": [
            float(np.linalg.norm(mirrored[s] - single[s]) / np.linalg.norm(single[s]))
            for s in single
        ],
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
