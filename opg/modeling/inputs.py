"""What the networks are shown, in training and in prediction alike."""

import tensorflow as tf

from opg.config import Localization
from opg.dentition import Function


def standardize(image: tf.Tensor, whole: tf.Tensor) -> tf.Tensor:
    """Scales [batch, height, width, 1] pixels by the tones of the radiograph `whole`.

    Only its middle counts: borders and burnt-in text say nothing of the exposure.
    """
    middle = tf.image.central_crop(tf.cast(whole, tf.float32), 0.75)
    mean, variance = tf.nn.moments(middle, axes=[1, 2, 3], keepdims=True)
    return (tf.cast(image, tf.float32) - mean) * tf.math.rsqrt(variance + 1)


def detector_channels(settings: Localization) -> int:
    """The number of channels that `detector_input` gives."""
    return 1 + len(Function) * settings.functional_map + 2 * settings.coordinates


def detector_input(
    settings: Localization, image: tf.Tensor, functional: tf.Tensor | None
) -> tf.Tensor:
    """The paper's [I, S], from pixels and a map of probabilities times 255."""
    channels = [standardize(image, image)]
    if settings.functional_map:
        channels.append(tf.cast(functional, tf.float32) / 255)
    if settings.coordinates:
        axes = [tf.linspace(-2.0, 2.0, side) for side in (settings.width, settings.height)]
        channels.append(tf.stack(tf.meshgrid(*axes), axis=-1) + tf.zeros_like(channels[0]))
    return tf.concat(channels, axis=-1)
