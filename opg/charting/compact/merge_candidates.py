"""Pools the many candidates that each tooth has, in one look or several, into one object."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from opg import dentition
from opg.charting.candidates import Candidates
from opg.charting.odds import logit, sigmoid, softmax

MOST_BACKGROUND = 0.5  # An object that is likelier than this to be nothing is not numbered.
_LEAST_PRESENCE = 0.05
_SAME_BOX = 0.7  # IoU
_SAME_BOX_AND_CLASS = 0.4
_SAME_MASK = 0.35
_HEAD_WEIGHT = 0.5


def distinct_objects(
    looks: Sequence[tuple[np.ndarray, np.ndarray]],
) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities and boxes, from each look's: the likeliest first, padded with background.

    An object is as likely as its best candidate in a look is, on average over the looks.
    """
    probabilities, boxes = (np.concatenate(each) for each in zip(*looks, strict=True))
    presence = 1 - probabilities[:, dentition.BACKGROUND_CLASS]
    classes = probabilities[:, 1:] / np.maximum(presence, 1e-6)[:, None]
    # A matrix product of this size would leave BLAS's threads spinning on the networks' cores.
    iou, alike = _box_iou(boxes), np.einsum("ac,bc->ab", np.sqrt(classes), np.sqrt(classes))
    same = (iou > _SAME_BOX) | ((iou > _SAME_BOX_AND_CLASS) & (alike > 0.6))
    groups = _groups(presence, same)
    by_look = (groups * presence).reshape(len(groups), len(looks), len(presence) // len(looks))
    pooled = by_look.max(axis=2).mean(axis=1)
    order = np.argsort(-pooled, kind="stable")[: dentition.MAX_NUMBERED]
    weights = groups[order] * presence**2
    weights /= weights.sum(axis=1, keepdims=True)
    padding = [(0, dentition.MAX_NUMBERED - len(order)), (0, 0)]
    objects = np.pad(np.einsum("oa,ac->oc", weights, classes) * pooled[order, None], padding)
    return _with_background(objects), np.pad(weights @ boxes, padding)


def without_repeats(objects: Candidates) -> Candidates:
    """An object whose mask is largely that of a likelier one becomes background."""
    count = len(objects.boxes)
    q, kept = objects.overlaps(np.arange(count), objects.likeliest_classes), np.zeros(count, bool)
    for index in range(count):
        kept[index] = not (kept & (q[index] > _SAME_MASK)).any()
    classes = objects.probabilities[:, 1:] * kept[:, None]
    return dataclasses.replace(objects, probabilities=_with_background(classes))


def renumbered(objects: Candidates, opinions: Sequence[np.ndarray], real: np.ndarray) -> Candidates:
    """Joins the numbering head's `opinions` [objects, 32] with the box head's, geometrically."""
    head = np.mean(np.log(np.add(opinions, 1e-4)), axis=0)
    teeth = objects.probabilities[:, dentition.TOOTH_CLASSES]
    is_tooth = teeth.sum(axis=1, keepdims=True)
    own = np.log(teeth / np.maximum(is_tooth, 1e-9) + 1e-4)
    weight = _HEAD_WEIGHT * real[:, None]
    probabilities = objects.probabilities.copy()
    probabilities[:, dentition.TOOTH_CLASSES] = is_tooth * softmax(own + weight * (head - own), 1)
    return dataclasses.replace(objects, probabilities=probabilities, sites=softmax(head, 1))


def with_kinds(objects: Candidates, implant_shares: np.ndarray) -> Candidates:
    """Lets the map's share of implant in each mask say which objects are implants.

    The detector takes a post for one, where the U-Net, with more detail, does not. It may also find
    a long one in two pieces, of which the lesser becomes background.
    """
    assert objects.sites is not None
    teeth = objects.probabilities[:, dentition.TOOTH_CLASSES] + 1e-6 * objects.sites
    implant = objects.probabilities[:, dentition.IMPLANT_CLASS]
    presence = np.minimum(teeth.sum(axis=1) + implant, 1)
    is_implant = sigmoid(logit(implant / presence, 0.03) + 2 * logit(implant_shares))
    _, left, _, right = objects.boxes.T
    in_line = np.abs(np.subtract.outer(left + right, left + right)) < right - left
    sites = objects.sites.argmax(axis=1)
    pieces = in_line & np.equal.outer(sites, sites) & np.outer(is_implant > 0.5, is_implant > 0.5)
    presence *= ~np.tril(pieces & (presence > MOST_BACKGROUND), -1).any(axis=1)
    numbers = teeth / teeth.sum(axis=1, keepdims=True)
    classes = np.column_stack([numbers * (1 - is_implant[:, None]), is_implant])
    return dataclasses.replace(objects, probabilities=_with_background(classes * presence[:, None]))


def _groups(presence: np.ndarray, same: np.ndarray) -> np.ndarray:
    """bool [groups, candidates]: each likeliest candidate left gathers those that are the same."""
    free, groups = presence > _LEAST_PRESENCE, []
    for leader in np.argsort(-presence, kind="stable"):
        if free[leader] and same[leader, leader]:  # A box without area is not even itself.
            groups.append(free & same[leader])
            free &= ~same[leader]
    return np.reshape(groups, (-1, len(presence))).astype(bool)


def _box_iou(boxes: np.ndarray) -> np.ndarray:
    top, left, bottom, right = boxes.T
    tall = np.minimum.outer(bottom, bottom) - np.maximum.outer(top, top)
    wide = np.minimum.outer(right, right) - np.maximum.outer(left, left)
    shared = tall.clip(0) * wide.clip(0)
    areas = shared.diagonal()
    return shared / np.maximum(areas[:, None] + areas - shared, 1e-9)


def _with_background(classes: np.ndarray) -> np.ndarray:
    return np.column_stack([1 - classes.sum(axis=1), classes])
