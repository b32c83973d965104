"""Both networks' answers for one radiograph, and what the map shows within each mask."""

import dataclasses
import functools

import numpy as np

from opg import dentition
from opg.charting import decoding
from opg.charting.candidates import Candidates, Mask
from opg.charting.findings import Shares, measure_shares
from opg.geometry import WHOLE, Box

# Few decoders take a less likely number, so the overlaps of those are computed only on demand.
_USUAL_MIN_PROBABILITY = 0.01


@dataclasses.dataclass(frozen=True, eq=False)
class Region:
    """A candidate's pixels on the functional map."""

    mask: Mask
    shares: Shares


@dataclasses.dataclass(frozen=True, eq=False)
class NetworkOutputs:
    """What decoding starts from. All that is derived from it is kept for the next decoder."""

    candidates: Candidates
    functional: np.ndarray  # float [height, width, 7]: the logits of the paper's S
    box: Box = WHOLE  # the part of the radiograph's view that the candidates and the map span
    lookalikes: np.ndarray | None = None  # as `compact.lookalikes` gives them, in that pipeline
    # A cache by candidate and mask channel, valid as long as the boxes, masks and map are the same.
    regions: dict[tuple[int, int], Region | None] = dataclasses.field(default_factory=dict)

    def assignments(self, min_probability: float) -> decoding.Assignments:
        """The numbers that a decoder may give to the candidates."""
        listed = self._usual if min_probability >= _USUAL_MIN_PROBABILITY else self._every
        return listed.likelier_than(min_probability)

    def argmax_assignments(self, min_probability: float) -> decoding.Assignments:
        """As `assignments`, with at most one number for each candidate."""
        return self._argmax.likelier_than(min_probability)

    @functools.cached_property
    def _usual(self) -> decoding.Assignments:
        return decoding.tooth_assignments(self.candidates, _USUAL_MIN_PROBABILITY)

    @functools.cached_property
    def _every(self) -> decoding.Assignments:
        return decoding.tooth_assignments(self.candidates, 0)

    @functools.cached_property
    def _argmax(self) -> decoding.Assignments:
        return decoding.argmax_assignments(self.candidates)

    @functools.cached_property
    def implants(self) -> tuple[decoding.Detection, ...]:
        """The likeliest first."""
        return decoding.decode_implants(self.candidates)

    def region(self, candidate: int, class_: int) -> Region | None:
        """None if the mask is empty."""
        key = candidate, int(self.candidates.mask_channel(class_))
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

    @functools.cached_property
    def labels(self) -> np.ndarray:
        """uint8 [height, width]: each pixel's likeliest class."""
        return self.functional.argmax(axis=-1).astype(np.uint8)

    def outline(self, region: Region) -> np.ndarray:
        """Points from 0 to 1 across the radiograph's view."""
        return self.in_view(region.mask.outline)

    def in_view(self, points: np.ndarray) -> np.ndarray:
        """Points in the map's pixels, from 0 to 1 across the radiograph's view."""
        return self.box.to_absolute(points / self.functional.shape[1::-1])

    def functional_map(self) -> np.ndarray:
        """uint8: each pixel's likeliest class over the whole view, with background beyond `box`."""
        size = np.array(self.functional.shape[1::-1])
        whole = np.rint(size / self.box.size)
        before = np.minimum(np.rint(self.box.origin * whole), whole - size)
        x_margins, y_margins = np.column_stack([before, whole - size - before]).astype(int)
        return np.pad(self.labels, [y_margins, x_margins])
