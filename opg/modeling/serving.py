"""Both networks as a SavedModel of one signature, which TensorFlow alone can load."""

from pathlib import Path

import tensorflow as tf
import tf_keras

from opg.config import Config
from opg.modeling import networks


def save_saved_model(
    unet: tf_keras.Model, detector: tf_keras.Model, config: Config, export_dir: Path
) -> None:
    """The networks must be in float32."""
    module = tf.Module()
    # Tracking the variables and not the layers spares the export every layer's own functions.
    module.weights = [*unet.weights, *detector.weights]
    module.serve = tf.function(
        lambda image: networks.run_networks(unet, detector, config, image),
        input_signature=[networks.IMAGE_SPEC],
        autograph=False,
    )
    tf.saved_model.save(module, str(export_dir), signatures=module.serve)
