"""All of the detector but its class layer, which the third stage runs and does not change."""

import numpy as np
import tensorflow as tf
import tf_keras

from opg.charting.candidates import Candidates
from opg.charting.paper.nms import distinct_candidates
from opg.config import Localization
from opg.data.study import MAX_OBJECTS
from opg.modeling import class_layer, inputs, mask_rcnn
from opg.training.loop import Tensors
from opg.training.stages.localization import training_outputs

WEAK = "weak_"  # starts the names of a weak study's arrays, in a batch that has a dense one too

_SAME_OBJECT_IOU = 0.5


class FrozenLayers:
    """Turns a batch of examples into all that the class layer's losses need.

    Args:
        detector: It loses its own class layer.
        layer: The class layer, whose scores decide which candidate stands for an object.
    """

    def __init__(
        self, detector: tf_keras.Model, layer: tf_keras.layers.Dense, settings: Localization
    ) -> None:
        class_layer.remove_class_layer(detector)
        self._detector, self._layer, self._settings = detector, layer, settings

    def __call__(self, batch: Tensors) -> Tensors:
        """The batch may hold dense examples, weak ones, or both."""
        outputs = {}
        if "image" in batch:
            sampled = training_outputs(self._detector, self._settings, batch)
            outputs["features"] = sampled["class_outputs"]
            outputs["classes"] = tf.cast(sampled["class_targets"], tf.int32)
        if WEAK + "image" in batch:
            joined = inputs.detector_input(
                self._settings, batch[WEAK + "image"], batch.get(WEAK + "functional")
            )
            each = [self._objects(image) for image in tf.unstack(joined)]
            outputs |= tf.nest.map_structure(lambda *parts: tf.stack(parts), *each)
            outputs |= {name: batch[name] for name in (WEAK + "study", WEAK + "mirrored")}
        return outputs

    def _objects(self, image: tf.Tensor) -> Tensors:
        """The paper's N objects, padded to `MAX_OBJECTS`."""
        features, boxes, masks = (
            each[0] for each in mask_rcnn.detect(self._detector, self._settings, image[None])
        )
        probabilities = tf.stop_gradient(tf.nn.softmax(self._layer(features)))
        kept = tf.numpy_function(_survivors, [probabilities, boxes, masks], tf.int64)
        padded = tf.ensure_shape(tf.pad(kept, [[0, MAX_OBJECTS]])[:MAX_OBJECTS], [MAX_OBJECTS])
        return {
            WEAK + "count": tf.size(kept),
            WEAK + "features": tf.gather(features, padded),
            WEAK + "boxes": tf.gather(boxes, padded),
            WEAK + "masks": tf.cast(tf.round(255 * tf.gather(masks, padded)), tf.uint8),
        }


def _survivors(probabilities: np.ndarray, boxes: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """One candidate an object. Eq. 2 would punish each duplicate of a true tooth as an extra."""
    kept = distinct_candidates(Candidates(probabilities, boxes, masks), _SAME_OBJECT_IOU)
    return kept[:MAX_OBJECTS].astype(np.int64)
