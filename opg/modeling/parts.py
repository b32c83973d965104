"""The trained networks as the four steps of prediction, in TensorFlow: the reference."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras

from opg.config import Config
from opg.modeling import inputs, mask_rcnn, networks
from opg.modeling.unet import functional_logits

_graph = functools.partial(tf.function, autograph=False)


def join(config: Config, image: tf.Tensor, functional: tf.Tensor | None = None) -> tf.Tensor:
    """The detector's input, from pixels of its size and, if it takes them, the U-Net's logits."""
    if functional is not None:
        functional = networks.map_for_detector(config, tf.nn.softmax(functional))
    return inputs.detector_input(config.localization, image, functional)


def number(
    detector: tf_keras.Model, pooled: tf.Tensor, boxes: tf.Tensor, real: tf.Tensor
) -> tf.Tensor:
    """The numbering head's probabilities [1, K, 32]."""
    return tf.nn.softmax(detector.numbering_head(pooled, boxes, real, tf.ones_like(real)))


class ReferenceNetworks:
    """An `opg.inference.survey.Networks` that runs Model Garden's own layers, on a GPU if any."""

    def __init__(self, folder: Path, config: Config) -> None:
        unet, detector = networks.restore_networks(config, folder)
        settings = config.localization
        size = [settings.height, settings.width] * 2

        def propose(*images: tf.Tensor) -> tuple[mask_rcnn.Levels, tf.Tensor, tf.Tensor]:
            features, logits, boxes = mask_rcnn.propose(detector, settings, join(config, *images))
            return features, tf.nn.softmax(logits), boxes / size

        self._segment = _graph(functools.partial(functional_logits, unet))
        self._propose = _graph(propose)
        self._outline = _graph(
            lambda features, boxes: mask_rcnn.outline(
                detector, settings, detector.mask_roi_aligner(features, boxes * size)
            )
        )
        self._number = _graph(
            lambda features, boxes, real: number(
                detector, detector.roi_aligner(features, boxes * size), boxes, real
            )
        )

    def segment(self, pixels: np.ndarray) -> np.ndarray:
        return self._segment(_batch(pixels[..., None])).numpy()[0]

    def propose(
        self, pixels: np.ndarray, functional: np.ndarray | None
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        images = [pixels[..., None]] if functional is None else [pixels[..., None], functional]
        features, probabilities, boxes = self._propose(*map(_batch, images))
        return features, probabilities.numpy()[0], boxes.numpy()[0]

    def outline(self, features: Any, boxes: np.ndarray) -> np.ndarray:
        return self._outline(features, _batch(boxes)).numpy()[0]

    def number(self, features: Any, boxes: np.ndarray, real: np.ndarray) -> np.ndarray:
        return self._number(features, _batch(boxes), _batch(real)).numpy()[0]


def _batch(array: np.ndarray) -> tf.Tensor:
    return tf.constant(array[None].astype(np.float32))
