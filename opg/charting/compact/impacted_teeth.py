"""Adds the impacted teeth that the map shows and the detector missed.

The detector has seen few teeth that lie across their neighbours' roots, and the U-Net, which needs
no box for them, finds more.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from opg import dentition
from opg.charting.candidates import Candidates, Mask
from opg.charting.compact.merge_candidates import with_background
from opg.dentition import Function

_MIN_AREA = 0.004  # of the map: about half a canine
_MIN_ELONGATION = 1.8  # The U-Net also takes round shadows of bone for impacted teeth.
_CLAIMED_SHARE = 0.5  # A region is an object's if so much of it is in that object's mask.
_PRESENCE = 0.9  # of a tooth that the map shows


def with_impacted_teeth(objects: Candidates, functional: np.ndarray) -> Candidates:
    """Each takes the place of one of the least likely objects. Its number is left open."""
    regions = list(_impacted_regions(functional))
    if not regions:
        return objects
    grid = functional.shape[:2]
    likely = objects.likely_masks(grid)
    spare = [n for n in np.argsort(-objects.presence, kind="stable") if n not in likely]
    classes = objects.probabilities[:, 1:].copy()
    boxes, masks = objects.boxes.copy(), objects.masks.copy()
    for region in regions:
        mask = Mask.around(region)
        held = {n: np.count_nonzero(each.select(region)) for n, each in likely.items()}
        if max(held.values(), default=0) >= _CLAIMED_SHARE * mask.pixels.sum():
            n = max(held, key=held.__getitem__)
            classes[n] *= max(_PRESENCE / objects.presence[n], 1)
        elif spare and _elongation(mask) >= _MIN_ELONGATION:
            n, corner = spare.pop(), np.array([mask.top, mask.left])
            classes[n] = np.r_[np.full(len(dentition.SITES), _PRESENCE / len(dentition.SITES)), 0]
            boxes[n] = np.divide([corner, corner + mask.pixels.shape], grid).ravel()
            masks[n, ..., 0] = cv2.resize(mask.pixels.astype(np.float32), masks.shape[1:3])
    return Candidates(with_background(classes), boxes, masks)


def _impacted_regions(functional: np.ndarray) -> Iterator[np.ndarray]:
    """bool [height, width] for each large connected region of the class impaction."""
    rivals = np.maximum(functional[..., Function.BACKGROUND], functional[..., Function.TOOTH])
    pixels = functional[..., Function.IMPACTION] > rivals
    min_area = _MIN_AREA * pixels.size
    if np.count_nonzero(pixels) >= min_area:
        count, regions = cv2.connectedComponents(pixels.view(np.uint8))
        for label in np.flatnonzero(np.bincount(regions[pixels], minlength=count) >= min_area):
            yield regions == int(label)


def _elongation(mask: Mask) -> float:
    """Its length over its width."""
    width, length = sorted(cv2.minAreaRect(mask.outline.astype(np.float32))[1])
    return length / max(width, 1)
