"""Both networks as a SavedModel, which TensorFlow alone can load."""

from pathlib import Path

import tensorflow as tf
import tf_keras

from opg.config import Config
from opg.modeling import networks, steps


def save_saved_model(
    unet: tf_keras.Model, detector: tf_keras.Model, config: Config, export_dir: Path
) -> None:
    """Writes `serving_default` and a signature for each step. The networks must be in float32."""
    module = tf.Module()
    # Tracking the variables and not the layers spares the export every layer's own functions.
    module.weights = [*unet.weights, *detector.weights]
    module.serve = tf.function(
        lambda image: networks.run_networks(unet, detector, config, image),
        input_signature=[networks.IMAGE_SPEC],
        autograph=False,
    )
    signatures = {
        name: step.trace() for name, step in steps.prediction_steps(unet, detector, config).items()
    }
    signatures[tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY] = module.serve
    tf.saved_model.save(module, str(export_dir), signatures=signatures)
