"""Converts the networks for LiteRT, in the parts between which `inference.regions` works.

Weights become int8, and each layer's input is quantised by its own range as it is met. So no
sample images are needed, and no radiograph can fall outside a range that samples gave.
"""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import tensorflow as tf
import tf_keras
from official.vision.ops import box_ops

from opg import dentition
from opg.config import Config, Localization
from opg.files import write_whole
from opg.modeling import mask_rcnn, parts
from opg.modeling.unet import functional_logits

Tensors = dict[str, tf.Tensor]


def convert_networks(
    unet: tf_keras.Model, detector: tf_keras.Model, config: Config, target_dir: Path
) -> None:
    """Writes a `.tflite` file for each part of the networks, which must be in float32."""
    for name, (part, shapes) in _parts(unet, detector, config).items():
        write_whole(target_dir / f"{name}.tflite", convert(part, shapes))


def convert(function: Callable[..., Tensors], shapes: dict[str, list[int]]) -> bytes:
    """A function of float32 batches of one, whose `shapes` are given by name, as a LiteRT model."""
    specs = {name: tf.TensorSpec([1, *shape], name=name) for name, shape in shapes.items()}
    graph = tf.function(function, autograph=False).get_concrete_function(**specs)
    owner = tf.Module()
    owner.weights = list(graph.variables)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([graph], owner)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    with _without_stderr():
        return converter.convert()


def _parts(
    unet: tf_keras.Model, detector: tf_keras.Model, config: Config
) -> dict[str, tuple[Callable[..., Tensors], dict[str, list[int]]]]:
    settings = config.localization
    garden = mask_rcnn.garden_config(settings)
    outlined = dentition.MAX_NUMBERED if settings.numbering_layers else settings.candidates
    images = {"image": [settings.height, settings.width, 1]}
    if settings.functional_map:
        images["functional"] = [*config.segmented_size, len(dentition.Function)]

    def pooled(count: int, side: int = garden.roi_aligner.crop_size) -> list[int]:
        return [count, side, side, settings.pyramid_width]

    made: dict[str, tuple[Callable[..., Tensors], dict[str, list[int]]]] = {
        "unet": (
            lambda image: {"logits": functional_logits(unet, image)},
            {"image": [*config.segmented_size, 1]},
        ),
        "trunk": (lambda **given: _trunk(detector, settings, parts.join(config, **given)), images),
        "box_head": (
            lambda pooled, boxes: _box_head(detector, settings, pooled, boxes),
            {"pooled": pooled(settings.candidates), "boxes": [settings.candidates, 4]},
        ),
        "mask_head": (
            lambda pooled: {"masks": mask_rcnn.outline(detector, settings, pooled)},
            {"pooled": pooled(outlined, garden.mask_roi_aligner.crop_size)},
        ),
    }
    if settings.numbering_layers:
        made["numbering_head"] = (
            lambda **given: {"probabilities": parts.number(detector, **given)},
            {"pooled": pooled(outlined), "boxes": [outlined, 4], "real": [outlined]},
        )
    return made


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


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    """The converter writes notes for its own developers from C++, at any log level."""
    sys.stderr.flush()
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
