"""Model Garden's proposal NMS and ROI pooling in NumPy, for use between the converted networks.

Boxes are [n, 4]: top, left, bottom, right, in the detector's pixels. Levels are logs of strides.
"""

from collections.abc import Mapping

import cv2
import numpy as np
import scipy.sparse

_PROPOSAL_IOU = 0.7
_ANCHORS_A_PROPOSAL = 6  # NMS is given only so many of the likeliest, which is ample


def select_proposals(
    logits: Mapping[int, np.ndarray], boxes: Mapping[int, np.ndarray], count: int
) -> np.ndarray:
    """The `count` likeliest boxes that NMS keeps within their levels, padded with zeros."""
    levels = np.repeat(list(logits), [len(each) for each in logits.values()])
    joined = np.concatenate(list(logits.values()))
    enough = min(_ANCHORS_A_PROPOSAL * count, len(joined))
    likeliest = np.argpartition(-joined, enough - 1)[:enough]
    likeliest = likeliest[np.argsort(-joined[likeliest], kind="stable")]
    corners = np.concatenate([boxes[level] for level in logits])[likeliest]
    rectangles = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
    ranks = np.linspace(2, 1, len(likeliest))
    kept = cv2.dnn.NMSBoxesBatched(
        rectangles.tolist(), ranks.tolist(), levels[likeliest].tolist(), 0, _PROPOSAL_IOU
    )
    return np.pad(corners[list(kept)], [(0, count), (0, 0)])[:count]


class Pyramid:
    """One image's features, from [height, width, channels] a level."""

    def __init__(self, features: Mapping[int, np.ndarray]) -> None:
        maps = [features[level] for level in sorted(features)]
        self._levels = min(features), max(features)
        self._shapes = np.array([each.shape[:2] for each in maps])
        self._starts = np.r_[0, self._shapes.prod(axis=1).cumsum()]
        self._cells = np.concatenate([each.reshape(-1, each.shape[-1]) for each in maps])

    def pool(self, boxes: np.ndarray, side: int) -> np.ndarray:
        """[n, side, side, channels]: bilinear samples of the level that suits each box's size."""
        sizes = boxes[:, 2:] - boxes[:, :2]
        octaves = np.floor(np.log2(np.maximum(sizes.prod(axis=1), 1) ** 0.5 / 224))
        levels = np.clip(octaves + 4, *self._levels).astype(int)
        which = levels - self._levels[0]
        steps = (np.arange(side) + 0.5) / side
        samples = (boxes[:, :2, None] + sizes[..., None] * steps) / 2 ** levels[:, None, None]
        last = self._shapes[which][..., None] - 1
        before = np.clip(np.floor(samples), 0, last)
        # Each is [n, y or x, side, the two neighbours].
        cells = np.stack([before, np.minimum(before + 1, last)], axis=-1).astype(np.int32)
        shares = np.stack([1 - (samples - before), samples - before], axis=-1).astype(np.float32)
        rows = cells[:, 0] * self._shapes[which, 1, None, None] + self._starts[which, None, None]
        indices = rows[:, :, None, :, None] + cells[:, 1, None, :, None, :]
        weights = shares[:, 0, :, None, :, None] * shares[:, 1, None, :, None, :]
        sampling = scipy.sparse.csr_array(
            (weights.ravel(), indices.ravel(), np.arange(0, weights.size + 1, 4)),
            shape=(weights.size // 4, len(self._cells)),
        )
        return (sampling @ self._cells).reshape(len(boxes), side, side, -1)
