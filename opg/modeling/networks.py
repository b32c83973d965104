"""Both networks as one function of a radiograph."""

from pathlib import Path

import tensorflow as tf
import tf_keras

from opg.config import Config
from opg.modeling import inputs, mask_rcnn
from opg.modeling.unet import build_unet, functional_logits
from opg.modeling.weights import load_weights

IMAGE_SPEC = tf.TensorSpec([1, None, None, 1], tf.uint8, name="image")
WEIGHT_FILES = {stage: f"{stage}.safetensors" for stage in ("segmentation", "localization")}


def build_network(
    stage: str, config: Config, precision: str, imagenet: bool = False
) -> tf_keras.Model:
    """The network that `stage` trains, the U-Net or the detector, in a Keras precision policy."""
    before = tf_keras.mixed_precision.global_policy()
    tf_keras.mixed_precision.set_global_policy(precision)
    try:
        if stage == "segmentation":
            return build_unet(config.segmentation, imagenet)
        return mask_rcnn.build_mask_rcnn(config.localization, imagenet)
    finally:
        tf_keras.mixed_precision.set_global_policy(before)


def build_networks(config: Config, precision: str) -> tuple[tf_keras.Model, tf_keras.Model]:
    """The U-Net and the detector, untrained."""
    unet, detector = (build_network(stage, config, precision) for stage in WEIGHT_FILES)
    return unet, detector


def load_networks(unet: tf_keras.Model, detector: tf_keras.Model, folder: Path) -> None:
    """Sets both networks to the weights of a model's folder."""
    for network, name in zip((unet, detector), WEIGHT_FILES.values(), strict=True):
        load_weights(network, folder / name)


def restore_networks(config: Config, folder: Path) -> tuple[tf_keras.Model, tf_keras.Model]:
    """The U-Net and the detector of a model's folder, in float32."""
    unet, detector = build_networks(config, "float32")
    load_networks(unet, detector, folder)
    return unet, detector


def _scaled(image: tf.Tensor, height: int, width: int) -> tf.Tensor:
    return tf.image.resize(image, (height, width), method="bicubic", antialias=True)


def segment(unet: tf_keras.Model, config: Config, image: tf.Tensor) -> tf.Tensor:
    """The paper's S: probabilities [1, height, width, 7] at the U-Net's size."""
    scaled = _scaled(image, config.segmentation.height, config.segmentation.width)
    return tf.nn.softmax(tf.cast(functional_logits(unet, scaled), tf.float32))


def map_for_detector(config: Config, functional: tf.Tensor) -> tf.Tensor:
    """S at the detector's size, as uint8."""
    scaled = tf.image.resize(functional, (config.localization.height, config.localization.width))
    return tf.cast(tf.round(scaled * 255), tf.uint8)


def run_networks(
    unet: tf_keras.Model, detector: tf_keras.Model, config: Config, image: tf.Tensor
) -> dict[str, tf.Tensor]:
    """The outputs of an exported model's signature, for an image of `IMAGE_SPEC`."""
    settings = config.localization
    functional = segment(unet, config, image)
    joined = inputs.detector_input(
        settings,
        _scaled(image, settings.height, settings.width),
        map_for_detector(config, functional),
    )
    logits, boxes, masks = mask_rcnn.detect(detector, settings, joined)
    return {
        "class_probabilities": tf.nn.softmax(logits),
        "boxes": boxes,
        "masks": masks,
        "functional_map": functional,
    }
