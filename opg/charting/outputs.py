"""Both networks' answers for one radiograph, and what the map shows within each mask."""

import dataclasses
import functools

import numpy as np

from opg import dentition
from opg.charting.candidates import Candidates, Mask
from opg.charting.findings import Shares, measure_shares

WHOLE = np.array([0.0, 0.0, 1.0, 1.0])  # the box round all of a view


@dataclasses.dataclass(frozen=True, eq=False)
class Region:
    """A candidate's pixels on the functional map."""

    mask: Mask
    shares: Shares


@dataclasses.dataclass(frozen=True, eq=False)
class NetworkOutputs:
    """The boxes and the map span `window`, which is a box within the radiograph's view."""

    candidates: Candidates
    functional: np.ndarray  # float [height, width, 7]: the logits of the paper's S
    window: np.ndarray = dataclasses.field(default_factory=WHOLE.copy)
    # By candidate and mask channel. It holds for as long as the boxes, masks and map do.
    regions: dict[tuple[int, int], Region | None] = dataclasses.field(default_factory=dict)

    def region(self, candidate: int, class_: int) -> Region | None:
        """None if the mask is empty."""
        key = candidate, min(class_, self.candidates.masks.shape[-1] - 1)
        if key not in self.regions:
            mask = self.candidates.mask(*key, self.functional.shape[:2])
            inside = mask.select(self.functional)
            self.regions[key] = Region(mask, measure_shares(inside)) if len(inside) else None
        return self.regions[key]

    @functools.cached_property
    def shares(self) -> np.ndarray:
        """[candidates, 7 classes, mean or peak], each within the mask of its likeliest class."""
        classes = self.candidates.likeliest_classes
        shares = np.zeros((len(classes), len(dentition.Function), 2))
        for candidate, class_ in enumerate(classes):
            if region := self.region(candidate, class_):
                shares[candidate] = np.column_stack([region.shares.mean, region.shares.peak])
        return shares

    def to_places(self, points: np.ndarray) -> np.ndarray:
        """Points x, y on the map's grid as places in the view."""
        low, high = self.window.reshape(2, 2)[:, ::-1]
        return low + points / self.functional.shape[1::-1] * (high - low)

    def functional_map(self) -> np.ndarray:
        """uint8: each pixel's likeliest class over the whole view; background beyond the window."""
        shape = np.array(self.functional.shape[:2])
        whole = np.rint(shape / (self.window[2:] - self.window[:2]))
        before = np.minimum(np.rint(self.window[:2] * whole), whole - shape)
        margins = np.column_stack([before, whole - shape - before]).astype(int)
        return np.pad(self.functional.argmax(axis=-1).astype(np.uint8), margins)
