"""The trained networks as one signature: loaded from a model's folder, or saved as a SavedModel."""

from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

from opg.config import Config
from opg.errors import OpgError

Signature = Callable[..., dict[str, tf.Tensor]]


def is_saved_model(folder: Path) -> bool:
    return (folder / "saved_model.pb").exists()


def load_signature(folder: Path, config: Config) -> Signature:
    """`networks.run_networks` as a function of `image` alone."""
    module = _load(folder, config)
    return lambda image: module.serve(image)  # The closure keeps the variables alive.


def save_saved_model(folder: Path, config: Config, export_dir: Path) -> None:
    """Writes the networks of `folder` so that TensorFlow alone can load them."""
    module = _load(folder, config)
    tf.saved_model.save(module, str(export_dir), signatures=module.serve)


def _load(folder: Path, config: Config) -> tf.Module:
    if is_saved_model(folder):
        try:
            return tf.saved_model.load(str(folder))
        except (OSError, ValueError, tf.errors.OpError) as error:
            raise OpgError(f"{folder}: cannot load the SavedModel: {error}") from error
    # An export needs no Model Garden, whose import takes seconds.
    from opg.modeling import networks

    unet, detector = networks.build_networks(config, "float32")
    networks.load_networks(unet, detector, folder)
    module = tf.Module()
    # Tracking the variables and not the layers spares the export every layer's own functions.
    module.weights = [*unet.weights, *detector.weights]
    module.serve = tf.function(
        lambda image: networks.run_networks(unet, detector, config, image),
        input_signature=[networks.IMAGE_SPEC],
        autograph=False,
    )
    return module
