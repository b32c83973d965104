"""Adds the impacted teeth that the map shows and the detector missed.

The detector has seen few teeth that lie across their neighbours' roots, and the U-Net, which needs
no box for them, finds more.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from opg import dentition
from opg.charting.candidates import Candidates, Mask
from opg.dentition import Function

_MIN_AREA = 0.004  # of the map: about half a canine
_CLAIMED_SHARE = 0.5  # A region is an object's if so much of it is in that object's mask.
_PRESENCE = 0.9  # of a tooth that the map shows


def with_impacted_teeth(objects: Candidates, functional: np.ndarray) -> Candidates:
    """Each takes the place of one of the least likely objects. Its number is left open."""
    regions = list(_impacted_regions(functional))
    if not regions:
        return objects
    grid = np.array(functional.shape[:2])
    likely = objects.likely_masks(functional.shape[:2])
    spare = [n for n in np.argsort(-objects.presence, kind="stable") if n not in likely]
    probabilities, boxes, masks = map(
        np.copy, (objects.probabilities, objects.boxes, objects.masks)
    )
    for region in regions:
        shares = {n: mask.select(region).sum() / region.sum() for n, mask in likely.items()}
        if max(shares.values(), default=0) >= _CLAIMED_SHARE:
            n = max(shares, key=shares.__getitem__)
            probabilities[n, 1:] *= max(_PRESENCE / objects.presence[n], 1)
        elif spare:
            n, mask = spare.pop(), Mask.around(region)
            probabilities[n, 1:] = 0
            probabilities[n, dentition.TOOTH_CLASSES] = _PRESENCE / len(dentition.SITES)
            corner = np.array([mask.top, mask.left])
            boxes[n] = np.ravel([corner / grid, (corner + mask.pixels.shape) / grid])
            masks[n, ..., 0] = cv2.resize(mask.pixels.astype(np.float32), masks.shape[1:3])
    probabilities[:, dentition.BACKGROUND_CLASS] = 1 - probabilities[:, 1:].sum(axis=1)
    return Candidates(probabilities, boxes, masks)


def _impacted_regions(functional: np.ndarray) -> Iterator[np.ndarray]:
    """bool [height, width] for each large connected region of the class impaction."""
    impacted = functional[..., Function.IMPACTION] > functional[..., Function.BACKGROUND]
    impacted[impacted] = functional[impacted].argmax(axis=1) == Function.IMPACTION
    _, regions, stats, _ = cv2.connectedComponentsWithStats(impacted.view(np.uint8))
    for label, area in enumerate(stats[:, cv2.CC_STAT_AREA]):
        if label and area >= _MIN_AREA * impacted.size:
            yield regions == label
