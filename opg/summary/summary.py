"""Charts, reviews and a patients table become a study's results."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from opg.batch.chart_folder import ChartFolder
from opg.errors import OpgError
from opg.reviewing.collection import read_reviews
from opg.summary import visits
from opg.summary.agreement import Agreement, agreements
from opg.summary.cohort import ChartedRadiograph, Cohort, gather
from opg.summary.groups import Grouping, group_rows
from opg.summary.omissions import Omission
from opg.summary.patients import Patients, read_patients
from opg.summary.prevalence import Prevalence, prevalence

EVERYONE = "all"  # the group that every summary has


@dataclasses.dataclass(frozen=True, eq=False)
class Summary:
    """All that the tables, the page and the methods say."""

    files: int  # that `opg predict` took up, with or without a chart
    cohort: Cohort
    patients: Patients | None
    counted: list[ChartedRadiograph]  # one a patient
    prevalence: dict[str, Prevalence]  # by group
    agreement: list[Agreement]
    changes: list[visits.Change]
    omissions: list[Omission]

    @property
    def knows_patients(self) -> bool:
        """If not, each radiograph is taken for another person's."""
        return bool(self.patients and any(row.patient for row in self.patients.rows.values()))


def summarize(
    charts: Path,
    reviews: Path | None = None,
    table: Path | None = None,
    by: Sequence[Grouping] = (),
) -> Summary:
    """Reads all, and writes nothing. `by` needs the patients `table`."""
    folder = ChartFolder(charts)
    patients = read_patients(table, folder) if table else None
    if reviews and not reviews.exists():
        raise OpgError(f"{reviews}: no such folder of reviews")
    cohort = gather(folder, read_reviews(reviews or folder.reviews_dir))
    counted, omissions = cohort.radiographs, cohort.omissions + _site_omissions(cohort)
    groups, changes = {}, []
    if patients:
        histories = visits.histories(cohort.radiographs, patients.rows)
        counted = [history[0].radiograph for history in histories]
        groups = group_rows(patients, [history[0].row for history in histories], by)
        changes = [change for history in histories for change in visits.changes(history)]
        omissions += patients.omissions + _visit_omissions(cohort, patients, histories, changes)

    in_sample = dict(zip(cohort.radiographs, cohort.sampled, strict=True))
    sampled = np.array([in_sample[each] for each in counted])
    by_group = {
        label: prevalence([counted[index] for index in members], sampled[members])
        for label, members in ({EVERYONE: np.arange(len(counted))} | groups).items()
    }
    return Summary(
        len(folder.studies),
        cohort,
        patients,
        counted,
        by_group,
        agreements(cohort.radiographs),
        [change for change in changes if not change.marked],
        [each for each in omissions if each.names],
    )


def _site_omissions(cohort: Cohort) -> list[Omission]:
    disputed, unsure = [], []
    for each in cohort.radiographs:
        disputed += [f"{each.study.name} site {fdi}" for fdi in each.disputed_sites]
        unsure += [f"{each.study.name} site {fdi}" for fdi in each.unsure_sites]
    return [
        Omission("sites on which the readers differ", disputed),
        Omission("sites with a finding of which the readers are unsure", unsure),
    ]


def _visit_omissions(
    cohort: Cohort,
    patients: Patients,
    histories: list[list[visits.Visit]],
    changes: list[visits.Change],
) -> list[Omission]:
    names = [each.study.name for each in cohort.radiographs]
    ordered = {visit for history in histories for visit in visits.in_sequence(history)}
    unordered = [visit for history in histories for visit in history[1:] if visit not in ordered]
    marked = {f"{c.after.radiograph.study.name} site {c.fdi}": None for c in changes if c.marked}
    return [
        Omission(
            "radiographs without a row in the patients table, from prevalence",
            [name for name in names if name not in patients.rows],
        ),
        Omission(
            "a patient's further radiographs without a date of their own, from the changes",
            [visit.radiograph.study.name for visit in unordered],
        ),
        Omission("changed sites that are marked for review and unchecked", list(marked)),
    ]
