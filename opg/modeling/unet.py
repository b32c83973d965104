"""Functional segmentation: a U-Net with a ResNet encoder (section 2.1 of the paper)."""

import tensorflow as tf
import tf_keras
from official.vision.modeling.layers import nn_blocks

from opg.config import Segmentation
from opg.dentition import Function
from opg.modeling import inputs, resnet

# The decoder's filters at strides 16, 8, 4 and 2, as shares of its first level's.
_LEVEL_WIDTHS = (1, 1 / 2, 3 / 8, 1 / 4)


def build_unet(settings: Segmentation, imagenet: bool = False) -> tf_keras.Model:
    """Standardised [batch, height, width, 1] pixels to seven logits a pixel."""
    encoder = resnet.build_resnet(settings.depth, (None, None, 1))
    if imagenet:
        resnet.load_imagenet(encoder, settings.depth)
    pool = next(layer for layer in encoder.layers if isinstance(layer, tf_keras.layers.MaxPool2D))
    skips = [encoder.output["4"], encoder.output["3"], encoder.output["2"], pool.input]
    features = encoder.output["5"]
    for skip, share in zip(skips, _LEVEL_WIDTHS, strict=True):
        filters = int(settings.decoder_width * share)
        features = _decoder_level(features, skip, filters, settings.decoder_blocks)
    logits = tf_keras.layers.Conv2DTranspose(len(Function), 4, strides=2, padding="same")(features)
    return tf_keras.Model(encoder.input, logits, name="unet")


def functional_logits(unet: tf_keras.Model, image: tf.Tensor) -> tf.Tensor:
    """A prediction [1, height, width, 7], from pixels [1, height, width, 1]."""
    return unet(inputs.standardize(image, image), training=False)


def _decoder_level(features: tf.Tensor, skip: tf.Tensor, filters: int, blocks: int) -> tf.Tensor:
    """A stage of ResNet-18 run backwards: a transposed convolution, then residual blocks."""
    features = tf_keras.layers.Conv2DTranspose(filters, 2, strides=2)(features)
    features = tf_keras.layers.Add()([features, tf_keras.layers.Conv2D(filters, 1)(skip)])
    for _ in range(blocks):
        features = nn_blocks.ResidualBlock(
            filters, strides=1, norm_momentum=resnet.NORM_MOMENTUM, norm_epsilon=resnet.NORM_EPSILON
        )(features)
    return features
