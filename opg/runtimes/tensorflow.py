"""Runs Model Garden's own layers in float32, on a GPU if there is one. This is the reference."""

from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras

from opg.config import Config
from opg.modeling import steps


class TensorFlowNetworks:
    """The `Networks` of a U-Net and a detector that are in float32."""

    def __init__(self, unet: tf_keras.Model, detector: tf_keras.Model, config: Config) -> None:
        self._steps = {
            name: tf.function(step.function, autograph=False)
            for name, step in steps.prediction_steps(unet, detector, config).items()
        }

    def segment(self, pixels: np.ndarray) -> np.ndarray:
        return self._run("segment", image=pixels[..., None])["logits"].numpy()[0]

    def propose(
        self, pixels: np.ndarray, functional: np.ndarray | None
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        return self._propose(pixels, functional, "class_probabilities")

    def propose_logits(
        self, pixels: np.ndarray, functional: np.ndarray | None
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        """As `propose`, with the class layer's output in place of the probabilities."""
        return self._propose(pixels, functional, "class_logits")

    def outline(self, features: Any, boxes: np.ndarray) -> np.ndarray:
        return self._run("outline", features, boxes=boxes)["masks"].numpy()[0]

    def number(self, features: Any, boxes: np.ndarray, real: np.ndarray) -> np.ndarray:
        return self._run("number", features, boxes=boxes, real=real)["probabilities"].numpy()[0]

    def _propose(
        self, pixels: np.ndarray, functional: np.ndarray | None, classes: str
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        further = {} if functional is None else {"functional": functional}
        outputs = self._run("propose", None, image=pixels[..., None], **further)
        features = {name: each for name, each in outputs.items() if name.startswith(steps.FEATURES)}
        return features, outputs[classes].numpy()[0], outputs["boxes"].numpy()[0]

    def _run(
        self, step: str, features: steps.Tensors | None = None, **arrays: np.ndarray
    ) -> steps.Tensors:
        """The arrays have no batch axis. The features stay on their device."""
        batches = {name: tf.constant(a[None].astype(np.float32)) for name, a in arrays.items()}
        return self._steps[step](**batches, **(features or {}))
