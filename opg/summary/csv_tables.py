"""A summary's CSV files, each as its header and its rows. docs/study.md explains the columns."""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from opg import dentition
from opg.summary.agreement import Agreement
from opg.summary.cohort import ChartedRadiograph
from opg.summary.prevalence import BUT_THIRD_MOLARS, MEASURES, OF_A_TOOTH
from opg.summary.summary import Summary

Table = tuple[Sequence[str], Iterable[Sequence[object]]]

_COUNTS = ("teeth", *dentition.FINDINGS)


def radiographs(summary: Summary) -> Table:
    ours = [
        *("study", "source", *_COUNTS, *(f"{name}_without_third_molars" for name in _COUNTS)),
        *("marked", "disputed", "unsure", "readers", "charted_despite", "in_prevalence"),
    ]
    theirs = summary.patients.columns if summary.patients else []
    rows = summary.patients.rows if summary.patients else {}
    counted = set(summary.counted)

    def row(each: ChartedRadiograph) -> list[object]:
        known = rows.get(each.study.name)
        return [
            *(each.study.name, each.source()),
            *(*_counts(each.final), *_counts(each.final[BUT_THIRD_MOLARS])),
            *(len(each.overview.doubtful), len(each.disputed_sites), len(each.unsure_sites)),
            *(_readers(each), each.overview.charted_despite or "", int(each in counted)),
            *(known.cells[name] if known else "" for name in theirs),
        ]

    header = ours + [f"{name} (patients)" if name in ours else name for name in theirs]
    return header, map(row, summary.cohort.radiographs)


def sites(summary: Summary) -> Table:
    def rows() -> Iterator[list[object]]:
        for each in summary.cohort.radiographs:
            readers = _readers(each)
            settled_by = each.consensus.settled_by if each.consensus else {}
            for fdi, cells in zip(dentition.SITES, each.final.tolist(), strict=True):
                yield [
                    *(each.study.name, fdi, *("" if math.isnan(x) else int(x) for x in cells)),
                    *(each.source(fdi), int(fdi in each.overview.doubtful)),
                    *(readers, settled_by.get(fdi, ""), each.dispute(fdi)),
                    each.overview.marked_because.get(str(fdi), ""),
                ]

    header = (
        "study",
        "fdi",
        *dentition.FINDINGS,
        "source",
        "marked",
        "readers",
        "settled_by",
        "dispute",
        "marked_because",
    )
    return header, rows()


def prevalence(summary: Summary) -> Table:
    def rows() -> Iterator[list[object]]:
        for label, group in summary.prevalence.items():
            for column, row in np.ndindex(len(dentition.FINDINGS), len(MEASURES)):
                if MEASURES[row] == "teeth" and not OF_A_TOOTH[column]:
                    continue
                yield [
                    *(label, dentition.FINDINGS[column], MEASURES[row], group.patients),
                    *(int(group.cases[row, column]), int(group.examined[row, column])),
                    *(_number(each[row, column]) for each in group.observed),
                    group.sampled,
                    *(
                        [_number(each[row, column]) for each in group.corrected]
                        if group.corrected
                        else [""] * 3
                    ),
                ]

    header = [
        *("group", "finding", "site", "patients", "cases", "examined", "prevalence", "low", "high"),
        *("sampled", "corrected", "corrected_low", "corrected_high"),
    ]
    return header, rows()


def agreement(summary: Summary) -> Table:
    rows = (
        [_number(cell) if isinstance(cell, float) else cell for cell in dataclasses.astuple(each)]
        for each in summary.agreement
    )
    return [field.name for field in dataclasses.fields(Agreement)], rows


def changes(summary: Summary) -> Table:
    header = [
        *("patient", "study_before", "study_after", "days", "fdi", "finding", "before", "after"),
        *("source_before", "source_after", "plausible"),
    ]
    rows = (
        [
            each.before.row.cells["patient"],
            *(each.before.radiograph.study.name, each.after.radiograph.study.name, each.days),
            *(each.fdi, each.finding, int(not each.appeared), int(each.appeared)),
            *(visit.radiograph.source(each.fdi) for visit in (each.before, each.after)),
            int(each.plausible),
        ]
        for each in summary.changes
    )
    return header, rows


def _counts(cells: np.ndarray) -> list[int]:
    teeth = np.count_nonzero(cells[:, dentition.FINDING_INDEX["missing"]] == 0)
    return [teeth, *(cells == 1).sum(axis=0).tolist()]


def _readers(radiograph: ChartedRadiograph) -> str:
    return "; ".join(radiograph.consensus.readers) if radiograph.consensus else ""


def _number(value: float) -> float | str:
    """Not as text, or a negative one would be guarded like a formula."""
    return "" if math.isnan(value) else round(float(value), 6) + 0.0
