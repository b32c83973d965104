"""The NumPy steps between the converted networks, against Model Garden's own."""

import numpy as np
import pytest
import tensorflow as tf
from official.vision.modeling.layers import roi_generator
from official.vision.ops import spatial_transform_ops

from opg.runtimes.roi_align import Pyramid, select_proposals

SIZE = np.array([512, 1024])
LEVELS = 3, 4, 5


def random_boxes(rng, count, largest):
    corners = rng.uniform(0, SIZE - 8, (count, 2))
    sides = np.exp(rng.uniform(np.log(8), np.log(largest), (count, 1))) * rng.uniform(0.6, 1, 2)
    return np.hstack([corners, np.minimum(corners + sides, SIZE)]).astype(np.float32)


@pytest.mark.parametrize("side", [7, 14])
def test_pooling_is_gardens(side):
    rng = np.random.default_rng(side)
    features = {n: rng.normal(size=(*SIZE // 2**n, 5)).astype(np.float32) for n in LEVELS}
    boxes = np.vstack([random_boxes(rng, 60, 900), [[0, 0, *SIZE]]]).astype(np.float32)
    theirs = spatial_transform_ops.multilevel_crop_and_resize(
        {str(level): tf.constant(maps[None]) for level, maps in features.items()},
        tf.constant(boxes[None]),
        side,
    )
    assert Pyramid(features).pool(boxes, side) == pytest.approx(theirs.numpy()[0], abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_proposals_are_gardens(seed):
    rng = np.random.default_rng(seed)
    objects = random_boxes(rng, 30, 200)
    logits = {level: rng.normal(size=200).astype(np.float32) for level in LEVELS}
    boxes = {level: rng.choice(objects, 200) + rng.normal(0, 0.5, (200, 4)) for level in LEVELS}
    boxes = {level: each.astype(np.float32) for level, each in boxes.items()}
    grids = {str(level): tf.reshape(each, [1, 10, 20, 4]) for level, each in boxes.items()}
    theirs, _ = roi_generator._multilevel_propose_rois(
        grids,
        {str(level): tf.reshape(each, [1, 10, 20, 1]) for level, each in logits.items()},
        grids,
        SIZE[None],
        pre_nms_top_k=40,
        num_proposals=40,
        use_batched_nms=True,
        decode_boxes=False,
        clip_boxes=False,
    )
    assert np.array_equal(select_proposals(logits, boxes, 40), theirs.numpy()[0])
