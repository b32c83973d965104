import numpy as np
import pytest
import tensorflow as tf

from opg.dentition import Function
from opg.training.stages.segmentation import consistency_loss


def logits_with_filling(top, left):
    classes = np.full((1, 96, 96), Function.TOOTH)
    classes[:, top : top + 20, left : left + 20] = Function.RESTORATION
    return 30 * tf.one_hot(classes, len(Function))


def test_a_map_that_moves_with_its_copy_costs_nothing():
    loss = consistency_loss(logits_with_filling(30, 30), logits_with_filling(35, 27), [[5, -3]])
    assert float(loss) == pytest.approx(0, abs=1e-6)


def test_a_filling_that_only_one_copy_shows_costs_most_of_its_class():
    loss = consistency_loss(logits_with_filling(30, 30), logits_with_filling(96, 96), [[0, 0]])
    assert 0.75 / 6 < float(loss) < 1 / 6
