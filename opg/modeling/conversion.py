"""Converts the networks for LiteRT, in the parts between which `runtimes.roi_align` works.

Weights become int8, and each layer's input is quantised by its own range at run time. So no sample
images are needed, and no radiograph can fall outside a range that samples gave.
"""

from pathlib import Path

import tensorflow as tf
import tf_keras
from official.vision.ops import box_ops

from opg.config import Config, Localization
from opg.files import write_whole
from opg.modeling import low_rank, mask_rcnn, steps
from opg.modeling.steps import Step, Tensors
from opg.stderr import silenced_stderr


def convert_networks(
    unet: tf_keras.Model, detector: tf_keras.Model, config: Config, target_dir: Path
) -> None:
    """Writes a `.tflite` file for each part of the networks, which must be in float32."""
    with low_rank.balanced_for_int8(unet), low_rank.balanced_for_int8(detector):
        for name, part in _parts(unet, detector, config).items():
            write_whole(target_dir / f"{name}.tflite", convert(part))


def convert(step: Step) -> bytes:
    """The content of a `.tflite` file."""
    graph = step.trace()
    owner = tf.Module()
    owner.weights = list(graph.variables)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([graph], owner)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    with silenced_stderr():  # The converter writes notes for its own developers.
        return converter.convert()


def _parts(unet: tf_keras.Model, detector: tf_keras.Model, config: Config) -> dict[str, Step]:
    settings, outlined = config.localization, steps.outlined_boxes(config)
    garden = mask_rcnn.garden_config(settings)

    def pooled(count: int, side: int = garden.roi_aligner.crop_size) -> list[int]:
        return [count, side, side, settings.pyramid_width]

    parts = {
        "unet": steps.segment_step(unet, config),
        "trunk": Step(
            lambda **images: _trunk(detector, settings, steps.join(config, **images)),
            steps.detector_shapes(config),
        ),
        "box_head": Step(
            lambda pooled, boxes: _box_head(detector, settings, pooled, boxes),
            {"pooled": pooled(settings.candidates), "boxes": [settings.candidates, 4]},
        ),
        "mask_head": Step(
            lambda pooled: {"masks": mask_rcnn.outline(detector, settings, pooled)},
            {"pooled": pooled(outlined, garden.mask_roi_aligner.crop_size)},
        ),
    }
    if settings.numbering_layers:
        parts["numbering_head"] = Step(
            lambda **given: steps.number_pooled(detector, **given),
            {"pooled": pooled(outlined), "boxes": [outlined, 4], "real": [outlined]},
        )
    return parts


def _trunk(detector: tf_keras.Model, settings: Localization, joined: tf.Tensor) -> Tensors:
    """For each level, its features, and each anchor's logit and box in pixels."""
    features, scores, offsets = mask_rcnn.extract(detector, joined)
    outputs = {}
    for level, anchors in mask_rcnn.anchor_boxes(settings).items():
        boxes = box_ops.decode_boxes(
            tf.reshape(offsets[level], [1, -1, 4]), tf.reshape(anchors, [1, -1, 4])
        )
        outputs[f"features_{level}"] = features[level]
        outputs[f"logits_{level}"] = tf.reshape(scores[level], [1, -1])
        outputs[f"boxes_{level}"] = box_ops.clip_boxes(boxes, [settings.height, settings.width])
    return outputs


def _box_head(
    detector: tf_keras.Model, settings: Localization, pooled: tf.Tensor, proposals: tf.Tensor
) -> Tensors:
    logits, boxes = mask_rcnn.classify(detector, settings, pooled, proposals)
    return {"probabilities": tf.nn.softmax(logits), "boxes": boxes}
