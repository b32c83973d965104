"""Merges the many candidates that each tooth has, in all detector passes, into one object."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from opg import dentition
from opg.charting.candidates import Candidates
from opg.charting.compact.odds import smoothed_logit
from opg.charting.suppression import suppress
from opg.dentition import Function
from opg.geometry import box_iou

MIN_NUMBERED_PRESENCE = 0.5  # The numbering head takes a less likely object for padding.
_MIN_MERGED_PRESENCE = 0.05
_SAME_BOX_IOU = 0.7
_SAME_CLASS_BOX_IOU = 0.4  # suffices for two candidates whose class probabilities are alike
_SAME_MASK_IOU = 0.35
_NUMBERING_HEAD_WEIGHT = 0.5  # against the box head's
_ROOTS = [Function.TOOTH, Function.IMPACTION, Function.ROOT_FILLING, Function.IMPLANT]
_MIN_CROWN_SHARE, _MIN_ROOT_SHARE = 0.2, 0.15  # of a mask
_PONTIC_ODDS, _SHADOW_ODDS = 0.1, 0.4  # A tooth of which the detector is sure still stays.


def merge_passes(passes: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The objects' probabilities and boxes, from those of each pass's candidates.

    An object is as likely as its best candidate in a pass, on average over the passes. The
    likeliest comes first, and background pads them to `dentition.MAX_NUMBERED`.
    """
    probabilities, boxes = (np.concatenate(each) for each in zip(*passes, strict=True))
    presence = 1 - probabilities[:, dentition.BACKGROUND_CLASS]
    classes = probabilities[:, 1:] / np.maximum(presence, 1e-6)[:, None]
    groups = _groups(presence, _same_object(classes, boxes))
    by_pass = (groups * presence).reshape(len(groups), len(passes), len(presence) // len(passes))
    merged = by_pass.max(axis=2).mean(axis=1)
    order = np.argsort(-merged, kind="stable")[: dentition.MAX_NUMBERED]
    weights = groups[order] * presence**2
    weights /= weights.sum(axis=1, keepdims=True)
    padding = [(0, dentition.MAX_NUMBERED - len(order)), (0, 0)]
    objects = np.pad(np.einsum("oa,ac->oc", weights, classes) * merged[order, None], padding)
    return with_background(objects), np.pad(weights @ boxes, padding)


def expected_misnumbered(probabilities: np.ndarray) -> float:
    """How many objects are expected to be of another class than their likeliest."""
    classes = probabilities[:, 1:]
    return float(np.sum(classes.sum(axis=1) - classes.max(axis=1)))


def without_repeats(objects: Candidates) -> Candidates:
    """An object whose mask is largely that of an earlier one becomes background."""
    iou = objects.overlaps(np.arange(len(objects.boxes)), objects.likeliest_classes)
    classes = objects.probabilities[:, 1:] * suppress(iou > _SAME_MASK_IOU)[:, None]
    return dataclasses.replace(objects, probabilities=with_background(classes))


def renumbered(objects: Candidates, numbers: Sequence[np.ndarray], real: np.ndarray) -> Candidates:
    """Takes the geometric mean of the box head's numbers and the numbering head's.

    `numbers` holds the numbering head's probabilities [objects, 32] from each pass.
    """
    head = np.mean(np.log(np.add(numbers, 1e-4)), axis=0)
    teeth = objects.probabilities[:, dentition.TOOTH_CLASSES]
    is_tooth = teeth.sum(axis=1, keepdims=True)
    own = np.log(teeth / np.maximum(is_tooth, 1e-9) + 1e-4)
    weight = _NUMBERING_HEAD_WEIGHT * real[:, None]
    probabilities = objects.probabilities.copy()
    probabilities[:, dentition.TOOTH_CLASSES] = is_tooth * softmax(own + weight * (head - own), 1)
    disagreement = np.ptp(numbers, axis=0).sum(axis=1) / 2
    return dataclasses.replace(
        objects, probabilities=probabilities, sites=softmax(head, 1), disagreement=disagreement
    )


def tell_implants(objects: Candidates, implant_shares: np.ndarray) -> Candidates:
    """Lets the map's share of implant in each mask say which objects are implants.

    The detector mistakes root posts for implants, and the U-Net, with more detail, does not. The
    detector may also find a long implant in two pieces. The less likely one becomes background.
    """
    assert objects.sites is not None
    teeth = objects.probabilities[:, dentition.TOOTH_CLASSES] + 1e-6 * objects.sites
    implant = objects.probabilities[:, dentition.IMPLANT_CLASS]
    presence = np.minimum(teeth.sum(axis=1) + implant, 1)
    log_odds = smoothed_logit(implant / presence, 0.03) + 2 * smoothed_logit(implant_shares)
    is_implant = expit(log_odds)
    _, left, _, right = objects.boxes.T
    in_line = np.abs(np.subtract.outer(left + right, left + right)) < right - left
    sites = objects.sites.argmax(axis=1)
    pieces = in_line & np.equal.outer(sites, sites) & np.outer(is_implant > 0.5, is_implant > 0.5)
    presence *= ~np.tril(pieces & (presence > MIN_NUMBERED_PRESENCE), -1).any(axis=1)
    numbers = teeth / teeth.sum(axis=1, keepdims=True)
    classes = np.column_stack([numbers * (1 - is_implant[:, None]), is_implant])
    return dataclasses.replace(objects, probabilities=with_background(classes * presence[:, None]))


def doubt_rootless(objects: Candidates, shares: np.ndarray) -> Candidates:
    """The detector may take a pontic or a shadow for a tooth, where the map shows no root.

    `shares` [objects, 7] are the map's mean probabilities within each mask.
    """
    odds = np.where(shares[:, Function.CROWN_BRIDGE] > _MIN_CROWN_SHARE, _PONTIC_ODDS, _SHADOW_ODDS)
    odds[shares[:, _ROOTS].sum(axis=1) > _MIN_ROOT_SHARE] = 1
    scale = odds / (1 + (odds - 1) * objects.presence)
    classes = objects.probabilities[:, 1:] * scale[:, None]
    return dataclasses.replace(objects, probabilities=with_background(classes))


def _same_object(classes: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """bool [N, N], by box IoU and the Bhattacharyya coefficient of the classes."""
    # A matrix product of this size would leave BLAS's threads spinning on the networks' cores.
    iou, alike = box_iou(boxes), np.einsum("ac,bc->ab", np.sqrt(classes), np.sqrt(classes))
    return (iou > _SAME_BOX_IOU) | ((iou > _SAME_CLASS_BOX_IOU) & (alike > 0.6))


def _groups(presence: np.ndarray, same: np.ndarray) -> np.ndarray:
    """bool [groups, candidates]: each that survives NMS, with those that it suppressed."""
    eligible = (presence > _MIN_MERGED_PRESENCE) & same.diagonal()  # The diagonal needs an area.
    order = np.argsort(-presence, kind="stable")
    order = order[eligible[order]]
    members = same[order[suppress(same[np.ix_(order, order)])]] & eligible
    return members & (members.cumsum(axis=0) == 1)


def with_background(classes: np.ndarray) -> np.ndarray:
    """[N, 34], from the probabilities of the other 33 classes."""
    return np.column_stack([1 - classes.sum(axis=1), classes])
