import itertools

import numpy as np
import pytest
import tensorflow as tf

from opg.training.stages import reinforce
from tests.support import box_candidates

# The first two overlap with an IoU of a third; the last stands alone.
BOXES = [(0.25, 0.25, 0.5, 0.5), (0.25, 0.375, 0.5, 0.625), (0.75, 0.75, 1, 1)]
CANDIDATES = box_candidates(BOXES, [{1: 0.6, 2: 0.3}, {1: 0.2, 2: 0.5}, {1: 0.4, 2: 0.25}])
PRESENT = np.array([1, 0, *[np.nan] * 30], np.float32)


@pytest.mark.parametrize(
    "drawn, reward",
    [
        ([0, 0, 33], 0),
        ([1, 0, 0], 0.6),
        ([1, 0, 1], 0.6 - 0.4),  # the second with one number is an extra tooth
        ([0, 1, 1], 0.4 - 0.2),
        ([0, 0, 2], -0.25),  # that tooth is missing
        ([1, 2, 0], 0.6 - 0.5 - 2 / 3),
    ],
)
def test_eq_2_on_worked_examples(drawn, reward):
    rewards = reinforce.sample_rewards(CANDIDATES, np.array([drawn, [0, 0, 0]]), PRESENT)
    assert rewards == pytest.approx([reward, 0], abs=0.01)


def test_an_unsure_label_earns_nothing_but_a_repeat_still_costs():
    drawn, unsure = np.array([[1, 0, 0], [1, 0, 1]]), np.full(32, np.nan)
    assert reinforce.sample_rewards(CANDIDATES, drawn, unsure) == pytest.approx([0, -0.4])


def test_the_estimators_mean_is_the_exact_gradient():
    logits = tf.Variable(np.log(CANDIDATES.probabilities + 1e-30))
    every = np.array(list(itertools.product(range(3), repeat=3)))
    rewards = reinforce.sample_rewards(CANDIDATES, every, PRESENT).astype(np.float32)
    with tf.GradientTape() as tape:
        chances = tf.reduce_prod(tf.gather(tf.nn.softmax(logits), every.T, batch_dims=1), axis=0)
        exact_loss = -tf.reduce_sum(chances * rewards)
    exact = tape.gradient(exact_loss, logits).numpy()

    @tf.function
    def estimate():
        with tf.GradientTape() as tape:
            loss, _ = reinforce.reinforce_loss(
                logits, CANDIDATES.boxes, CANDIDATES.masks, PRESENT, 64
            )
        return tape.gradient(loss, logits)

    tf.random.set_seed(0)
    mean = np.mean([estimate() for _ in range(400)], axis=0)
    # Each sample is part of its own baseline, which shrinks the estimate by one part in 64.
    assert np.abs(exact).max() > 0.2
    assert mean == pytest.approx(exact * 63 / 64, abs=0.006)
