"""The detector's class layer on its own: the paper's "last layer", which the third stage tunes."""

import dataclasses
import hashlib
from pathlib import Path

import numpy as np
import safetensors.numpy
import tf_keras

# In a detector's weight file.
_KERNEL, _BIAS = (f"_config_dict/detection_head/_classifier/{name}" for name in ("kernel", "bias"))


@dataclasses.dataclass(frozen=True, eq=False)
class ClassLayer:
    """A linear map from a candidate's features to its class logits."""

    kernel: np.ndarray  # float32 [features, 34]
    bias: np.ndarray  # float32 [34]

    def logits(self, features: np.ndarray) -> np.ndarray:
        return features @ self.kernel + self.bias

    def to_keras(self) -> tf_keras.layers.Dense:
        layer = tf_keras.layers.Dense(len(self.bias), dtype="float32")
        layer.build([None, len(self.kernel)])
        layer.set_weights([self.kernel, self.bias])
        return layer


def read_class_layer(weight_file: Path) -> ClassLayer:
    arrays = safetensors.numpy.load_file(weight_file)
    return ClassLayer(arrays[_KERNEL].astype(np.float32), arrays[_BIAS])


def with_class_layer(weight_file: Path, layer: ClassLayer) -> bytes:
    """The content of a detector's weight file, with `layer` in the place of its own."""
    arrays = safetensors.numpy.load_file(weight_file)
    for name, values in (_KERNEL, layer.kernel), (_BIAS, layer.bias):
        arrays[name] = values.astype(arrays[name].dtype)
    return safetensors.numpy.save(arrays)


def frozen_layers_digest(weight_file: Path) -> str:
    """The same for two detectors that differ in their class layer alone."""
    arrays, digest = safetensors.numpy.load_file(weight_file), hashlib.sha256()
    for name in sorted(arrays.keys() - {_KERNEL, _BIAS}):
        digest.update(arrays[name].data)
    return digest.hexdigest()


def remove_class_layer(detector: tf_keras.Model) -> None:
    """Freezes `detector`, which then gives each candidate's features in place of its logits."""
    detector.detection_head[0]._classifier = tf_keras.layers.Activation("linear", dtype="float32")
    detector.trainable = False
