"""The first stage: the U-Net learns the functional map."""

import math
from collections.abc import Sequence
from pathlib import Path

import tensorflow as tf
import tf_keras

from opg.config import Config
from opg.data.augmentation.shifted_copy import MAX_SHIFT
from opg.data.study import Study
from opg.dentition import Function
from opg.modeling import inputs
from opg.training.examples import SegmentationExamples
from opg.training.loop import Stage, Tensors

_EXAMPLES_A_COPY = 3
_SMALL_AREA = 100  # pixels; keeps a class that the crops hardly show from ruling the consistency


def segmentation_stage(
    unet: tf_keras.Model, config: Config, studies: Sequence[Study], cache_dir: Path
) -> Stage:
    """Trains all of `unet` on studies that have functional maps."""
    settings = config.segmentation

    def losses(batch: Tensors) -> Tensors:
        if config.augmentation.consistency_weight:
            return _losses_with_copies(unet, config, batch)
        logits = unet(inputs.standardize(batch["image"], batch["whole"]), training=True)
        return segmentation_losses(logits, batch["classes"], settings.dice_weight)

    def examples(_: range) -> SegmentationExamples:
        return SegmentationExamples(studies, config, cache_dir)

    return Stage(
        "segmentation",
        settings,
        unet,
        unet.trainable_variables,
        settings.frozen_norm_share,
        examples,
        losses,
    )


def _losses_with_copies(unet: tf_keras.Model, config: Config, batch: Tensors) -> Tensors:
    """Only a batch's first few copies are shown, since each costs as much as an example."""
    count = batch["image"].shape[0]
    copies = math.ceil(count / _EXAMPLES_A_COPY)
    images = [
        inputs.standardize(batch["image"], batch["whole"]),
        inputs.standardize(batch["copy"], batch["whole"])[:copies],
    ]
    logits = unet(tf.concat(images, axis=0), training=True)
    losses = segmentation_losses(logits[:count], batch["classes"], config.segmentation.dice_weight)
    consistency = consistency_loss(logits[:copies], logits[count:], batch["shift"][:copies])
    total = losses["total_loss"] + config.augmentation.consistency_weight * consistency
    return {**losses, "total_loss": total, "consistency": consistency}


def consistency_loss(logits: tf.Tensor, copy_logits: tf.Tensor, shifts: tf.Tensor) -> tf.Tensor:
    """A Dice loss between the maps of crops and of copies that were moved by `shifts`.

    Each class counts alike, so a doubtful filling weighs more than the long edge of a tooth.
    """
    pairs = zip(tf.unstack(copy_logits), tf.unstack(shifts), strict=True)
    moved_back = tf.stack([tf.roll(each, -shift, [0, 1]) for each, shift in pairs])
    shared = slice(MAX_SHIFT, -MAX_SHIFT)
    first, second = (
        tf.nn.softmax(tf.cast(each[:, shared, shared], tf.float32)) for each in (logits, moved_back)
    )
    differences = tf.reduce_sum((first - second) ** 2, axis=[0, 1, 2])
    areas = tf.reduce_sum(first**2 + second**2, axis=[0, 1, 2])
    return tf.reduce_mean(differences[1:] / (areas[1:] + _SMALL_AREA))


def segmentation_losses(logits: tf.Tensor, classes: tf.Tensor, dice_weight: float) -> Tensors:
    """The paper's L_seg, and a Dice loss over the six classes other than background."""
    truth = tf.one_hot(classes, len(Function))  # An unsure pixel's row is all zeros.
    log_probabilities = tf.nn.log_softmax(tf.cast(logits, tf.float32))
    cross_entropy = -len(Function) * tf.reduce_mean(truth * log_probabilities)
    if not dice_weight:
        return {"total_loss": cross_entropy}
    predicted = tf.exp(log_probabilities) * tf.reduce_sum(truth, axis=-1, keepdims=True)
    sums = [tf.reduce_sum(area, axis=[0, 1, 2]) for area in (predicted * truth, predicted + truth)]
    # Summed over replicas, so that the loss is the same however the batch is split.
    shared, both = tf.distribute.get_replica_context().all_reduce("SUM", sums)
    dice = 1 - tf.reduce_mean((2 * shared[1:] + 1) / (both[1:] + 1))
    return {
        "total_loss": cross_entropy + dice_weight * dice,
        "cross_entropy": cross_entropy,
        "dice": dice,
    }
