"""The list of studies: a chart folder's `index.html`, and the first page of `opg review`."""

from __future__ import annotations

import dataclasses
import urllib.parse
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from opg import dentition
from opg.reporting.pages import TEMPLATES

if TYPE_CHECKING:
    from opg.batch.chart_folder import ChartFolder, Overview, Study


@dataclasses.dataclass(frozen=True)
class Line:
    """One study's line."""

    study: str
    link: str | None
    repeat_of: str
    remark: str
    marks: int | None = None  # sites to check
    counts: tuple[int, ...] = ()  # positive sites, by finding
    progress: str = ""  # "to do", "begun" or "finished", where that is known


def model_line(study: Study, overview: Overview, link: str | None) -> Line:
    counts = tuple(len(overview.positive[finding]) for finding in dentition.FINDINGS)
    return Line(study.name, link, study.repeat_of, study.cause, len(overview.doubtful), counts)


def least_certain_first(studies: Iterable[Study], overviews: Mapping[str, Overview]) -> list[Study]:
    def order(study: Study) -> tuple[object, ...]:
        overview = overviews[study.name]
        return not overview.charted_despite, -len(overview.doubtful), study.name

    return sorted(studies, key=order)


def render_index(folder: ChartFolder) -> Iterator[str]:
    """`index.html` in pieces."""
    overviews = folder.overviews()
    lines = [
        model_line(study, overviews[study.name], _report_link(folder, study.name))
        for study in least_certain_first(folder.charted(), overviews)
    ]
    distinct = [line for line in lines if not line.repeat_of]
    columns = [[line.counts[c] for line in distinct] for c in range(len(dentition.FINDINGS))]
    return TEMPLATES.get_template("index.html").generate(
        lines=lines,
        refused=[study for study in folder.studies.values() if study.status == "refused"],
        not_read=[study for study in folder.studies.values() if study.status == "not read"],
        sites=[sum(column) for column in columns],
        studies=[sum(map(bool, column)) for column in columns],
    )


def _report_link(folder: ChartFolder, name: str) -> str | None:
    return f"./{urllib.parse.quote(name)}.html" if folder.file(name, "html") else None
