"""Trains the input check from the bundled U-Net's encoder, which already knows teeth."""

from collections.abc import Sequence
from pathlib import Path

import tensorflow as tf
import tf_keras

from opg.charting import model_folder
from opg.charting.input_check import HEIGHT, WIDTH, Kind
from opg.config import Schedule
from opg.data.study import Study
from opg.modeling import conversion, inputs, networks, weights
from opg.modeling.steps import Step
from opg.training import loop
from opg.training.distribution.strategy import make_strategy, precision_policy
from opg.training.input_check.copies import AlteredCopies
from opg.training.launch import Launch

SCHEDULE = Schedule(
    steps=1800, batch_size=6, learning_rate=8e-4, weight_decay=0, warmup_steps=40, cosine_decay=True
)
_FROZEN_NORM_SHARE = 0.35


def train_input_check(studies: Sequence[Study], model_dir: Path, launch: Launch) -> bytes:
    """Trains or resumes in `model_dir`, and gives the content of `input_check.tflite`."""
    strategy = make_strategy(launch.num_replicas)
    tf_keras.utils.set_random_seed(0)
    with strategy.scope():
        network = _build(precision_policy())

    def losses(batch: loop.Tensors) -> loop.Tensors:
        logits = network(inputs.standardize(batch["image"], batch["image"]), training=True)
        each = tf.nn.sparse_softmax_cross_entropy_with_logits(batch["kind"], logits)
        return {"total_loss": tf.reduce_mean(each)}

    variables = network.trainable_variables
    stage = loop.Stage(
        "input_check",
        SCHEDULE,
        network,
        variables,
        _FROZEN_NORM_SHARE,
        lambda _: AlteredCopies(studies),
        losses,
    )
    loop.train_stage(stage, strategy, model_dir, launch)
    in_float32 = _build("float32")
    in_float32.set_weights(network.get_weights())

    def probabilities(image: tf.Tensor) -> loop.Tensors:
        logits = in_float32(inputs.standardize(image, image))
        return {"probabilities": tf.nn.softmax(logits)}

    return conversion.convert(Step(probabilities, {"image": [HEIGHT, WIDTH, 1]}))


def _build(precision: str) -> tf_keras.Model:
    """The encoder down to stride 16, and a head that keeps a coarse idea of where things are."""
    config = model_folder.read_description(model_folder.BUNDLED_DIR).config
    unet = networks.build_network("segmentation", config, precision)
    weights.load_weights(unet, model_folder.BUNDLED_DIR / networks.WEIGHT_FILES["segmentation"])
    layers, cells = tf_keras.layers, unet.get_layer("block_group_l4").output
    features = layers.Conv2D(64, 3, 2, "same", activation="relu", dtype="float32")(cells)
    coarse = layers.AveragePooling2D(4, dtype="float32")(features)
    pooled = tf.concat([tf.reduce_max(features, [1, 2]), tf.reshape(coarse, [-1, 8 * 64])], axis=1)
    logits = layers.Dense(len(Kind), kernel_initializer="zeros", dtype="float32")(pooled)
    return tf_keras.Model(unet.input, logits)
