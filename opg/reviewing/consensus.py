"""The readers' consensus on each cell of a chart, from their reviews and settlements."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from opg import dentition
from opg.data.reviews import Review


@dataclasses.dataclass(frozen=True, eq=False)
class Consensus:
    """The combined findings of one radiograph's finished reviews."""

    reviews: tuple[Review, ...]  # each reader's finished review, without the settlements
    findings: np.ndarray  # float [32 sites, 6 findings]: 1, 0, or NaN if disputed or unsure
    disputed: np.ndarray  # bool [32 sites, 6 findings]: readers differ, and nobody has settled it
    settled_by: dict[int, str]  # the settling reader, by FDI number

    @property
    def readers(self) -> list[str]:
        return sorted(each.reader for each in self.reviews)

    @property
    def disputed_sites(self) -> list[int]:
        return [dentition.SITES[site] for site in np.flatnonzero(self.disputed.any(axis=1))]


def find_consensus(saves: Sequence[Review]) -> Consensus | None:
    """From `ReviewCollection.latest`. None if no reader has finished, so the model's chart stands.

    A reader who is unsure of a cell abstains. There is no majority vote: one dissent is a dispute.
    A settled site stays as it was settled, whatever the readers save afterwards.
    """
    reviews = tuple(each for each in saves if each.finished and not each.settles)
    if not reviews:
        return None
    readings = np.array([each.findings for each in reviews])
    yes, no = (readings == 1).any(axis=0), (readings == 0).any(axis=0)
    findings, disputed = np.where(yes == no, np.nan, yes), yes & no
    settled_by: dict[int, str] = {}
    for settlement in (each for each in saves if each.finished and each.settles):
        sites = np.flatnonzero(settlement.covered)
        findings[sites], disputed[sites] = settlement.findings[sites], False
        settled_by |= {dentition.SITES[site]: settlement.reader for site in sites}
    return Consensus(reviews, findings, disputed, settled_by)
