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

from opg.config import Config, Localization
from opg.data.examples import DenseExamples, Segmenter
from opg.data.study import Study
from opg.modeling import inputs, mask_rcnn, networks
from opg.training.loop import Stage, Tensors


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


def detection_losses(detector: tf_keras.Model, settings: Localization, batch: Tensors) -> Tensors:
    """The paper's L_det, as Model Garden computes it, on a batch of `DenseExamples`."""
    count = batch["image"].shape[0]
    anchors = mask_rcnn.anchor_boxes(settings)
    outputs = detector(
        inputs.detector_input(settings, batch["image"], batch.get("functional")),
        image_shape=tf.constant([[settings.height, settings.width]] * count, tf.float32),
        anchor_boxes={level: tf.stack([boxes] * count) for level, boxes in anchors.items()},
        gt_boxes=batch["boxes"],
        gt_classes=batch["classes"],
        gt_masks=tf.cast(batch["masks"], tf.float32),
        training=True,
    )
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
    return losses


def _proposal_targets(anchors: Tensors, boxes: tf.Tensor, classes: tf.Tensor) -> dict[str, Tensors]:
    real = classes > 0  # The labeler would match an anchor to each row of padding.
    scores, offsets = anchor.RpnAnchorLabeler().label_anchors(
        anchors, boxes[real], classes[real][:, None]
    )
    return {"rpn_score_targets": scores, "rpn_box_targets": offsets}
