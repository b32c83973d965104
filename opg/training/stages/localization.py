"""The second stage: Mask R-CNN learns to outline and number teeth."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras
from official.vision.configs import maskrcnn as garden_configs
from official.vision.ops import anchor
from official.vision.tasks import maskrcnn as garden_tasks

from opg import dentition
from opg.config import Config, Localization
from opg.data.study import Study
from opg.modeling import inputs, mask_rcnn, networks
from opg.training.examples import DenseExamples, Segmenter
from opg.training.loop import Stage, Tensors

_COPIES = 4  # of an image's objects, each perturbed in its own way, for the numbering head


def localization_stage(
    detector: tf_keras.Model,
    config: Config,
    studies: Sequence[Study],
    cache_dir: Path,
    segment: Segmenter,
) -> Stage:
    """Trains all of `detector` on studies that have outlines and sound numbers."""
    return Stage(
        "localization",
        config.localization,
        detector,
        detector.trainable_variables,
        config.localization.frozen_norm_share,
        functools.partial(DenseExamples, studies, config, cache_dir, segment),
        functools.partial(detection_losses, detector, config.localization),
    )


def segmenter(unet: tf_keras.Model, config: Config) -> Segmenter:
    """The U-Net's map as the detector is shown it, since the paper trains on predicted maps."""

    @tf.function(input_signature=[networks.IMAGE_SPEC], autograph=False)
    def predict(image: tf.Tensor) -> tf.Tensor:
        return networks.map_for_detector(config, networks.segment(unet, config, image))

    def segment(pixels: np.ndarray) -> np.ndarray:
        return predict(pixels[None, :, :, None]).numpy()[0]

    return segment


def training_outputs(detector: tf_keras.Model, settings: Localization, batch: Tensors) -> Tensors:
    """Model Garden's outputs and targets for the regions that it samples from `DenseExamples`."""
    count = batch["image"].shape[0]
    anchors = mask_rcnn.anchor_boxes(settings)
    return detector(
        inputs.detector_input(settings, batch["image"], batch.get("functional")),
        image_shape=tf.constant([[settings.height, settings.width]] * count, tf.float32),
        anchor_boxes={level: tf.stack([boxes] * count) for level, boxes in anchors.items()},
        gt_boxes=batch["boxes"],
        gt_classes=batch["classes"],
        gt_masks=tf.cast(batch["masks"], tf.float32),
        training=True,
    )


def detection_losses(detector: tf_keras.Model, settings: Localization, batch: Tensors) -> Tensors:
    """The paper's L_det, as Model Garden computes it, on a batch of `DenseExamples`."""
    count, anchors = batch["image"].shape[0], mask_rcnn.anchor_boxes(settings)
    outputs = training_outputs(detector, settings, batch)
    targets = [
        _proposal_targets(anchors, batch["boxes"][n], batch["classes"][n]) for n in range(count)
    ]
    task = garden_tasks.MaskRCNNTask(
        garden_configs.MaskRCNNTask(model=mask_rcnn.garden_config(settings))
    )
    losses = task.build_losses(
        tf.nest.map_structure(mask_rcnn.to_float32, outputs),
        tf.nest.map_structure(lambda *each: tf.stack(each), *targets),
    )
    del losses["model_loss"]  # the same as the total
    if settings.numbering_layers:
        each = [
            _numbering_loss(
                detector,
                settings,
                {level: maps[n, None] for level, maps in outputs["decoder_features"].items()},
                batch["boxes"][n, : dentition.MAX_NUMBERED],
                batch["sites"][n, : dentition.MAX_NUMBERED],
            )
            for n in range(count)
        ]
        losses["numbering_loss"] = tf.reduce_mean(each)
        losses["total_loss"] += losses["numbering_loss"]
    return losses


def _numbering_loss(
    detector: tf_keras.Model,
    settings: Localization,
    features: Tensors,
    boxes: tf.Tensor,
    sites: tf.Tensor,
) -> tf.Tensor:
    """Cross-entropy of one image's sites, from its true boxes with as much noise as found ones.

    The head would memorise the training teeth by their features. So most copies drop some objects
    and the features of others, and it must learn to use the neighbours.
    """
    sides = tf.tile(boxes[:, 2:] - boxes[:, :2], [1, 2])
    boxes = boxes + sides * tf.random.normal([_COPIES, *boxes.shape], stddev=0.04)
    dropout = tf.linspace(0.0, 1.0, _COPIES)[:, None]
    draws = tf.random.uniform([2, _COPIES, *sites.shape])
    real = tf.cast((sites >= 0) & (draws[0] >= 0.2 * dropout), tf.float32)
    seen = tf.cast(draws[1] >= 0.05 + 0.75 * dropout, tf.float32)
    pooled = detector.roi_aligner(features, tf.maximum(boxes[:1], 0))
    places = boxes / ([settings.height, settings.width] * 2)
    logits = detector.numbering_head(pooled, places, real, seen)
    truth = tf.one_hot(sites, len(dentition.SITES))
    each = -tf.reduce_sum(truth * tf.nn.log_softmax(logits), axis=-1)
    return tf.reduce_sum(each * real) / tf.maximum(tf.reduce_sum(real), 1)


def _proposal_targets(anchors: Tensors, boxes: tf.Tensor, classes: tf.Tensor) -> dict[str, Tensors]:
    real = classes > 0  # The labeler would match an anchor to each row of padding.
    scores, offsets = anchor.RpnAnchorLabeler().label_anchors(
        anchors, boxes[real], classes[real][:, None]
    )
    return {"rpn_score_targets": scores, "rpn_box_targets": offsets}
