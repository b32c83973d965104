"""Each patient's visits in order, and what changed between them."""

import collections
import dataclasses
import datetime
import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from opg import dentition
from opg.summary.cohort import ChartedRadiograph
from opg.summary.patients import Row

_MISSING = dentition.FINDING_INDEX["missing"]


@dataclasses.dataclass(frozen=True, eq=False)
class Visit:
    """A radiograph with its row of the patients table."""

    radiograph: ChartedRadiograph
    row: Row


@dataclasses.dataclass(frozen=True, eq=False)
class Change:
    """One finding at one site that differs from the patient's visit before."""

    before: Visit
    after: Visit
    fdi: int
    finding: str
    appeared: bool

    @property
    def days(self) -> int:
        assert self.before.row.date and self.after.row.date
        return (self.after.row.date - self.before.row.date).days

    @property
    def marked(self) -> bool:
        """Whether the model doubts the site at either visit, and no reader has checked it there."""
        both = self.before.radiograph, self.after.radiograph
        return any(each.consensus is None and self.fdi in each.overview.doubtful for each in both)

    @property
    def plausible(self) -> bool:
        """A lost tooth does not return, and treatment leaves a tooth only for other treatment."""
        after = self.after.radiograph.final[dentition.SITE_INDEX[self.fdi]]
        if self.finding == "missing":
            return self.appeared
        if self.appeared or self.finding in ("impacted", "implant") or after[_MISSING] != 0:
            return True
        return self.finding == "restoration" and after[dentition.FINDING_INDEX["crown_bridge"]] != 0


def histories(
    radiographs: Sequence[ChartedRadiograph], rows: Mapping[str, Row]
) -> list[list[Visit]]:
    """Each patient's radiographs by date and then by name, with the undated ones last.

    A row that names no patient is a patient of its own.
    """
    patients: dict[str | int, list[Visit]] = collections.defaultdict(list)
    for radiograph in radiographs:
        if row := rows.get(radiograph.study.name):
            patients[row.patient or row.line].append(Visit(radiograph, row))
    return [
        sorted(visits, key=lambda visit: visit.row.date or datetime.date.max)
        for visits in patients.values()
    ]


def in_sequence(history: Sequence[Visit]) -> list[Visit]:
    """The first radiograph of each day. The order of the others is not known."""
    days = itertools.groupby(history, key=lambda visit: visit.row.date)
    return [next(visits) for date, visits in days if date]


def changes(history: Sequence[Visit]) -> Iterator[Change]:
    """From each visit to the next, where the finding is known at both."""
    for before, after in itertools.pairwise(in_sequence(history)):
        difference = after.radiograph.final - before.radiograph.final
        for site, column in np.argwhere(np.abs(difference) == 1):
            fdi, finding = dentition.SITES[site], dentition.FINDINGS[column]
            yield Change(before, after, fdi, finding, bool(difference[site, column] > 0))
