"""The result: a chart of 32 sites with six findings each, and the objects that explain it."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from opg import dentition
from opg.geometry import Box
from opg.marks import Mark
from opg.resizing import scale_labels


@dataclasses.dataclass(frozen=True, eq=False)
class ChartObject:
    """A natural tooth or an implant."""

    kind: str  # "tooth" or "implant"
    fdi: int
    score: float  # the probability of its kind and, for a tooth, its number
    outline: np.ndarray  # float [points, 2]: x, y in the pixels of the upright original


@dataclasses.dataclass(frozen=True, eq=False)
class Pontic:
    """The false tooth of a bridge. Its site is `missing`, since no natural tooth is there."""

    fdi: int
    outline: np.ndarray  # as a `ChartObject`'s


@dataclasses.dataclass(frozen=True)
class Finding:
    """One finding at one site."""

    fdi: int
    finding: str  # one of `dentition.FINDINGS`
    score: float  # from 0 to 1: a probability, if the model's `charting.probabilities` is set
    positive: bool  # whether the score reaches the model's threshold
    area: float  # the paper's f_c: the share of the object's pixels in the finding's class


@dataclasses.dataclass(frozen=True)
class Provenance:
    """What made a chart."""

    model_name: str
    model_id: str  # a digest of the weights and thresholds
    decoder: str
    optimal: bool  # False if the solver's time limit ended its search


@dataclasses.dataclass(frozen=True, eq=False)
class Chart:
    """All that opg says of one radiograph."""

    width: int
    height: int
    objects: tuple[ChartObject, ...]
    scores: np.ndarray  # float [32 sites, 6 findings]
    areas: np.ndarray  # float [32 sites, 6 findings]
    thresholds: np.ndarray  # float [6 findings]
    functional_map: np.ndarray  # uint8, a `Function` a pixel, at the U-Net's size
    framing: Box  # where that map lies in the radiograph, and which way round
    sides_from: str  # what settled `framing.mirrored`: "file", "user" or "convention"
    # Why the input check would have refused the radiograph, if it was charted anyway.
    objection: str | None
    provenance: Provenance
    marks: tuple[Mark, ...] = ()  # what a reader should check first
    pontics: tuple[Pontic, ...] | None = None  # The paper's pipeline looks for none.

    def functional_pixels(self) -> np.ndarray:
        """The functional map at the radiograph's size: uint8 [height, width]."""
        pixels = np.zeros((self.height, self.width), np.uint8)
        view = self.framing.view(pixels)
        view[:] = scale_labels(self.functional_map, *view.shape)
        return pixels

    @property
    def positive(self) -> np.ndarray:
        """bool [32 sites, 6 findings]."""
        return self.scores >= self.thresholds

    @property
    def doubtful(self) -> list[int]:
        """The FDI numbers that are marked for review."""
        return sorted({mark.fdi for mark in self.marks})

    @property
    def pontic_sites(self) -> list[int] | None:
        """Their FDI numbers, or None if the pipeline looks for no pontics."""
        return None if self.pontics is None else [each.fdi for each in self.pontics]

    def finding(self, fdi: int, finding: str) -> Finding:
        """One cell of the chart, such as `chart.finding(36, "root_filled")`."""
        cell = dentition.SITE_INDEX[fdi], dentition.FINDING_INDEX[finding]
        score, area = float(self.scores[cell]), float(self.areas[cell])
        return Finding(fdi, finding, score, bool(self.positive[cell]), area)

    def findings(self) -> Iterator[Finding]:
        """All 192 cells, by FDI number and then in the order of `dentition.FINDINGS`."""
        return (self.finding(fdi, name) for fdi in dentition.SITES for name in dentition.FINDINGS)

    def sites(self, finding: str) -> list[int]:
        """The FDI numbers at which `finding` is positive."""
        return [fdi for fdi in dentition.SITES if self.finding(fdi, finding).positive]
