"""The third stage: REINFORCE from present-or-missing labels (section 2.2 of the paper)."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras

from opg import dentition
from opg.charting.candidates import Candidates
from opg.charting.paper.coherence import coherence_reward
from opg.config import Config
from opg.data.study import Study
from opg.modeling import inputs, mask_rcnn
from opg.training.examples import DenseExamples, Examples, JoinedExamples, Segmenter, WeakExamples
from opg.training.loop import Stage, Tensors
from opg.training.stages.localization import detection_losses

_WEAK = "weak_"  # starts the names of a weak study's arrays, in a batch that has a dense one too


def weak_supervision_stage(
    detector: tf_keras.Model,
    config: Config,
    dense: Sequence[Study],
    weak: Sequence[Study],
    cache_dir: Path,
    segment: Segmenter,
) -> Stage:
    """Trains the class layer on L_det of `dense` studies, if any, plus L_DCR of `weak` ones."""
    settings = config.weak_supervision

    def prepare_examples(indices: range) -> Examples:
        sources: dict[str, Examples] = {}
        if dense:
            sources[""] = DenseExamples(dense, config, cache_dir / "dense", segment, indices)
        if settings.coherence_weight:
            sources[_WEAK] = WeakExamples(weak, config, cache_dir / "weak", segment, indices)
        return JoinedExamples(sources)

    def losses(batch: Tensors) -> Tensors:
        parts = {}
        if dense:
            # No other term of L_det depends on the class layer, so none is computed.
            detection = detection_losses(detector, config.localization, batch)
            parts["detection_loss"] = detection["frcnn_cls_loss"]
        if settings.coherence_weight:
            loss, reward = _coherence_loss(detector, config, batch)
            parts["coherence_loss"] = settings.coherence_weight * loss
            return {"total_loss": sum(parts.values()), "reward": reward, **parts}
        return {"total_loss": sum(parts.values()), **parts}

    variables = mask_rcnn.class_layer(detector).trainable_variables
    return Stage("weak_supervision", settings, detector, variables, 1.0, prepare_examples, losses)


def signed_probabilities(
    p: np.ndarray, classes: np.ndarray, e: np.ndarray, present: np.ndarray
) -> np.ndarray:
    """Eq. 2: the sign of each of A assignments in each sample of `e` [samples, A].

    Of the objects that drew a number, the likeliest earns +p if that tooth is `present` [32], and
    every other -p. Where the label is unsure (NaN), the likeliest earns nothing.
    """
    signs = -np.ones(e.shape)
    for class_ in np.unique(classes):
        same = np.flatnonzero(classes == class_)
        likeliest = same[np.argmax(e[:, same] * p[same], axis=1)]
        signs[np.arange(len(e)), likeliest] = np.nan_to_num(2 * present[class_ - 1] - 1)
    return signs * p


def sample_rewards(candidates: Candidates, drawn: np.ndarray, present: np.ndarray) -> np.ndarray:
    """r_DCR for each sample of classes `drawn` [samples, N]. Background and implants earn 0."""
    was_drawn = np.zeros(candidates.probabilities.shape, bool)
    was_drawn[np.arange(drawn.shape[1]), drawn] = True
    was_drawn[:, [dentition.BACKGROUND_CLASS, dentition.IMPLANT_CLASS]] = False
    objects, classes = np.nonzero(was_drawn)
    e = (drawn[:, objects] == classes).astype(float)
    p_hat = signed_probabilities(candidates.probabilities[objects, classes], classes, e, present)
    return coherence_reward(p_hat, e, candidates.overlaps(objects, classes))


def reinforce_loss(
    logits: tf.Tensor, boxes: tf.Tensor, masks: tf.Tensor, present: tf.Tensor, samples: int
) -> tuple[tf.Tensor, tf.Tensor]:
    """Eq. 3 with the mean reward as its baseline, for one study's N candidates; and that mean."""

    def rewards_of(
        p: np.ndarray, boxes: np.ndarray, masks: np.ndarray, drawn: np.ndarray, present: np.ndarray
    ) -> np.ndarray:
        return sample_rewards(Candidates(p, boxes, masks), drawn.T, present).astype(np.float32)

    log_p = tf.nn.log_softmax(logits)
    drawn = tf.random.categorical(logits, samples)
    # Logits that are not finite draw a class that does not exist; the loss then stops the run.
    drawn = tf.minimum(drawn, dentition.NUM_DETECTION_CLASSES - 1)
    arguments = [tf.stop_gradient(x) for x in (tf.exp(log_p), boxes, masks, drawn, present)]
    rewards = tf.ensure_shape(tf.numpy_function(rewards_of, arguments, tf.float32), [samples])
    baseline = tf.reduce_mean(rewards)
    log_likelihoods = tf.reduce_sum(tf.gather(log_p, drawn, batch_dims=1), axis=0)
    return -tf.reduce_mean((rewards - baseline) * log_likelihoods), baseline


def _coherence_loss(
    detector: tf_keras.Model, config: Config, batch: Tensors
) -> tuple[tf.Tensor, tf.Tensor]:
    joined = inputs.detector_input(
        config.localization, batch[_WEAK + "image"], batch.get(_WEAK + "functional")
    )
    each = []
    for image, present in zip(
        tf.unstack(joined), tf.unstack(batch[_WEAK + "present"]), strict=True
    ):
        logits, boxes, masks = mask_rcnn.detect(detector, config.localization, image[None])
        samples = config.weak_supervision.samples
        each.append(reinforce_loss(logits[0], boxes[0], masks[0], present, samples))
    loss, reward = tf.unstack(tf.reduce_mean(each, axis=0))
    return loss, reward
