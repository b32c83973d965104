"""The four steps of prediction on tensors, for the TensorFlow runtime and the export."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf
import tf_keras

from opg import dentition
from opg.config import Config
from opg.modeling import inputs, mask_rcnn, networks
from opg.modeling.unet import functional_logits

Tensors = dict[str, tf.Tensor]
Shapes = dict[str, list[int]]

FEATURES = "features_"  # With a level of the pyramid, this names that level's features.


class Step(NamedTuple):
    """A function of float32 batches of one, and their shapes by name, without the batch axis."""

    function: Callable[..., Tensors]
    shapes: Shapes

    def trace(self) -> tf.types.experimental.ConcreteFunction:
        specs = {name: tf.TensorSpec([1, *shape], name=name) for name, shape in self.shapes.items()}
        return tf.function(self.function, autograph=False).get_concrete_function(**specs)


def prediction_steps(
    unet: tf_keras.Model, detector: tf_keras.Model, config: Config
) -> dict[str, Step]:
    """A step for each method of `runtimes.networks.Networks` that the model has."""
    settings = config.localization
    size = [settings.height, settings.width] * 2

    def propose(**images: tf.Tensor) -> Tensors:
        features, logits, boxes = mask_rcnn.propose(detector, settings, join(config, **images))
        classes = {"class_logits": logits, "class_probabilities": tf.nn.softmax(logits)}
        pyramid = {FEATURES + level: each for level, each in features.items()}
        return {**classes, "boxes": boxes / size, **pyramid}

    def outline(boxes: tf.Tensor, **pyramid: tf.Tensor) -> Tensors:
        pooled = detector.mask_roi_aligner(_by_level(pyramid), boxes * size)
        return {"masks": mask_rcnn.outline(detector, settings, pooled)}

    def number(boxes: tf.Tensor, real: tf.Tensor, **pyramid: tf.Tensor) -> Tensors:
        pooled = detector.roi_aligner(_by_level(pyramid), boxes * size)
        return number_pooled(detector, pooled, boxes, real)

    count = outlined_boxes(config)
    roi_inputs = {"boxes": [count, 4], **_pyramid_shapes(config)}
    steps = {
        "segment": segment_step(unet, config),
        "propose": Step(propose, detector_shapes(config)),
        "outline": Step(outline, roi_inputs),
    }
    if settings.numbering_layers:
        steps["number"] = Step(number, {**roi_inputs, "real": [count]})
    return steps


def segment_step(unet: tf_keras.Model, config: Config) -> Step:
    return Step(
        lambda image: {"logits": functional_logits(unet, image)},
        {"image": [*config.segmented_size, 1]},
    )


def detector_shapes(config: Config) -> Shapes:
    """Of the arguments of `join`."""
    shapes = {"image": [config.localization.height, config.localization.width, 1]}
    if config.localization.functional_map:
        shapes["functional"] = [*config.segmented_size, len(dentition.Function)]
    return shapes


def outlined_boxes(config: Config) -> int:
    """How many boxes the mask head gets: the merged objects, or else all candidates."""
    settings = config.localization
    return dentition.MAX_NUMBERED if settings.numbering_layers else settings.candidates


def join(config: Config, image: tf.Tensor, functional: tf.Tensor | None = None) -> tf.Tensor:
    """The detector's input, from pixels of its size and, if it takes them, the U-Net's logits."""
    if functional is not None:
        functional = networks.map_for_detector(config, tf.nn.softmax(functional))
    return inputs.detector_input(config.localization, image, functional)


def number_pooled(
    detector: tf_keras.Model, pooled: tf.Tensor, boxes: tf.Tensor, real: tf.Tensor
) -> Tensors:
    """The numbering head's probabilities [1, K, 32], from the features within K boxes."""
    logits = detector.numbering_head(pooled, boxes, real, tf.ones_like(real))
    return {"probabilities": tf.nn.softmax(logits)}


def _pyramid_shapes(config: Config) -> Shapes:
    settings = config.localization
    return {
        f"{FEATURES}{level}": [
            settings.height // 2**level,
            settings.width // 2**level,
            settings.pyramid_width,
        ]
        for level in range(settings.min_level, settings.max_level + 1)
    }


def _by_level(pyramid: Tensors) -> mask_rcnn.Levels:
    return {name.removeprefix(FEATURES): features for name, features in pyramid.items()}
