"""The first stage: the U-Net learns the functional map."""

from collections.abc import Sequence
from pathlib import Path

import tensorflow as tf
import tf_keras

from opg.config import Config
from opg.data.study import Study
from opg.dentition import Function
from opg.modeling import inputs
from opg.training.examples import SegmentationExamples
from opg.training.loop import Stage, Tensors


def segmentation_stage(
    unet: tf_keras.Model, config: Config, studies: Sequence[Study], cache_dir: Path
) -> Stage:
    """Trains all of `unet` on studies that have functional maps."""
    settings = config.segmentation

    def losses(batch: Tensors) -> Tensors:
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
