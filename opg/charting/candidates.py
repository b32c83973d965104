"""The detector's candidates, and the geometry of their masks."""

import dataclasses
import functools
from collections.abc import Sequence

import cv2
import numpy as np
import scipy.sparse

from opg import dentition
from opg.outlines import mask_outlines

# Masks are compared on a grid of this height and width, on which a tooth has some 800 pixels.
_OVERLAP_GRID = (256, 512)


@dataclasses.dataclass(frozen=True, eq=False)
class Candidates:
    """The detector's N objects before any is numbered or suppressed."""

    probabilities: np.ndarray  # [N, 34]: the paper's p_n
    boxes: np.ndarray  # [N, 4]: top, left, bottom, right, from 0 to 1
    masks: np.ndarray  # [N, side, side, 34 or 1]: probabilities within the box, by class or for all
    sites: np.ndarray | None = None  # [N, 32]: the numbering head's probabilities, if there is one
    # [N]: how far the numbering head's answers differ; for two passes, their total variation
    disagreement: np.ndarray | None = None

    @property
    def presence(self) -> np.ndarray:
        """[N]: the probability that each is anything but background."""
        return 1 - self.probabilities[:, dentition.BACKGROUND_CLASS]

    @property
    def likeliest_classes(self) -> np.ndarray:
        """[N], of those other than the background."""
        return self.probabilities[:, 1:].argmax(axis=1) + 1

    def mask_channel(self, classes: np.ndarray | int) -> np.ndarray:
        """Where in `masks` each class is: its own channel, or the one that all classes share."""
        return np.minimum(classes, self.masks.shape[-1] - 1)

    def mask(self, candidate: int, class_: int, grid: Sequence[int]) -> "Mask":
        """The paper's (M_n)_c on a grid of `grid` (height, width) over all that the boxes span."""
        soft = self.masks[candidate, :, :, self.mask_channel(class_)]
        low, high = self.boxes[candidate].reshape(2, 2) * grid
        origin = np.floor(low).astype(int)
        height, width = np.minimum(np.ceil(high).astype(int), grid) - origin
        if min(height, width, *(high - low)) <= 0:
            return Mask(0, 0, np.zeros((0, 0), bool))
        scale = (high - low) / len(soft)
        shift = low - origin + (scale - 1) / 2
        to_patch = np.array([[scale[1], 0, shift[1]], [0, scale[0], shift[0]]])
        pasted = cv2.warpAffine(np.ascontiguousarray(soft), to_patch, (width, height))
        return Mask(origin[0], origin[1], pasted >= 0.5)

    def likely_masks(self, grid: Sequence[int]) -> dict[int, "Mask"]:
        """By candidate, of those that are likelier to be there than not."""
        classes = self.likeliest_classes
        return {int(n): self.mask(n, classes[n], grid) for n in np.flatnonzero(self.presence > 0.5)}

    def overlaps(self, candidates: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """The paper's q: the IoU between the masks of A (candidate, class) pairs, as [A, A].

        The diagonal is 0, since a mask's overlap with itself is no incoherence.
        """
        if not len(candidates):
            return np.zeros((0, 0))
        pairs = [candidates, self.mask_channel(classes)]
        distinct, which = np.unique(pairs, axis=1, return_inverse=True)
        which = which.ravel()  # NumPy 2.0.0 gives it a second axis.
        covered = [
            self.mask(n, c, _OVERLAP_GRID).flat_indices(_OVERLAP_GRID[1]) for n, c in distinct.T
        ]
        areas = np.array([len(pixels) for pixels in covered])
        rows = scipy.sparse.csr_array(
            (np.ones(areas.sum(), np.float32), np.concatenate(covered), np.r_[0, areas.cumsum()]),
            shape=(len(covered), np.prod(_OVERLAP_GRID)),
        )
        shared = (rows @ rows.T).toarray()
        q = (shared / np.maximum(areas[:, None] + areas - shared, 1))[np.ix_(which, which)]
        np.fill_diagonal(q, 0)
        return q


@dataclasses.dataclass(frozen=True, eq=False)
class Mask:
    """A binary mask, stored as the patch of its grid that holds it."""

    top: int
    left: int
    pixels: np.ndarray  # bool [height, width]

    @classmethod
    def around(cls, whole: np.ndarray) -> "Mask":
        """From bool [grid height, grid width]."""
        left, top, width, height = cv2.boundingRect(whole.view(np.uint8))
        return cls(top, left, whole[top : top + height, left : left + width])

    def patch(self, grid_values: np.ndarray) -> np.ndarray:
        """The part of a [grid height, grid width, ...] array that `pixels` spans, as a view."""
        height, width = self.pixels.shape
        return grid_values[self.top : self.top + height, self.left : self.left + width]

    def select(self, grid_values: np.ndarray) -> np.ndarray:
        """The entries of a [grid height, grid width, ...] array that lie in the mask."""
        return self.patch(grid_values)[self.pixels]

    def on_grid(self, grid: Sequence[int]) -> np.ndarray:
        """bool [grid height, grid width]."""
        whole = np.zeros(grid, bool)
        self.patch(whole)[:] = self.pixels
        return whole

    def flat_indices(self, grid_width: int) -> np.ndarray:
        y, x = np.nonzero(self.pixels)
        return (y + self.top) * grid_width + x + self.left

    @functools.cached_property
    def outline(self) -> np.ndarray:
        """Of the largest piece, in the grid's pixels."""
        return mask_outlines(self.pixels)[0] + (self.left, self.top)
