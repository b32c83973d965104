"""The run's index page: counts by finding, and the least certain studies first."""

import collections
import dataclasses
import urllib.parse
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from opg import dentition
from opg.reporting.doubt import doubtful_sites
from opg.reporting.pages import TEMPLATES


@dataclasses.dataclass(frozen=True)
class Line:
    """One study's line."""

    study: str
    link: str | None
    objection: str | None
    doubtful: int
    counts: tuple[int, ...]  # positive sites, by finding


def summarize(record: Mapping[str, Any], has_report: bool) -> Line:
    counts = collections.Counter(each["finding"] for each in record["findings"] if each["positive"])
    return Line(
        record["study"],
        f"./{urllib.parse.quote(record['study'])}.html" if has_report else None,
        record["charted_despite"],
        len(doubtful_sites(record)),
        tuple(counts[finding] for finding in dentition.FINDINGS),
    )


def render_index(lines: Sequence[Line], refusals: Sequence[tuple[str, str]]) -> Iterator[str]:
    """The page in pieces. `refusals` are studies with their causes."""
    columns = [[line.counts[column] for line in lines] for column in range(len(dentition.FINDINGS))]
    return TEMPLATES.get_template("index.html").generate(
        lines=sorted(lines, key=lambda line: (not line.objection, -line.doubtful, line.study)),
        refusals=refusals,
        sites=[sum(column) for column in columns],
        studies=[sum(map(bool, column)) for column in columns],
    )
