"""Eq. 2 and 3 of the paper: the reward of a sampled numbering, and its REINFORCE loss."""

import numpy as np
import tensorflow as tf

from opg import dentition
from opg.charting.candidates import Candidates
from opg.charting.paper.coherence import coherence_reward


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


def sample_rewards(objects: Candidates, drawn: np.ndarray, present: np.ndarray) -> np.ndarray:
    """r_DCR for each sample of classes `drawn` [samples, N]. Background and implants earn 0."""
    was_drawn = np.zeros(objects.probabilities.shape, bool)
    was_drawn[np.arange(drawn.shape[1]), drawn] = True
    was_drawn[:, [dentition.BACKGROUND_CLASS, dentition.IMPLANT_CLASS]] = False
    n, c = np.nonzero(was_drawn)
    e = (drawn[:, n] == c).astype(float)
    p_hat = signed_probabilities(objects.probabilities[n, c], c, e, present)
    return coherence_reward(p_hat, e, objects.overlaps(n, c))


def reinforce_loss(
    logits: tf.Tensor, boxes: tf.Tensor, masks: tf.Tensor, present: tf.Tensor, samples: int
) -> tuple[tf.Tensor, tf.Tensor]:
    """Eq. 3 for one study's N objects, with the mean reward as its baseline; and that mean."""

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
