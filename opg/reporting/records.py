"""A chart as JSON, and as rows of `findings.csv` and `marks.csv`."""

from collections.abc import Iterator, Mapping
from typing import Any

import opg
from opg import dentition
from opg.chart import Chart
from opg.marks import recorded_marks

FORMAT_VERSION = 1
FINDINGS_HEADER = ("study", "fdi", "finding", "score", "positive", "area")
MARKS_HEADER = ("study", "fdi", "reason", "finding", "text")


def chart_record(study: str, chart: Chart) -> dict[str, Any]:
    """The content of `<study>.json`."""
    made = chart.provenance
    return {
        "format_version": FORMAT_VERSION,
        "opg_version": opg.__version__,
        "study": study,
        "model": {"name": made.model_name, "id": made.model_id},
        "decoder": {"name": made.decoder, "optimal": made.optimal},
        "width": chart.width,
        "height": chart.height,
        "orientation": {"mirrored": chart.framing.mirrored, "source": chart.sides_from},
        "charted_despite": chart.objection,
        "thresholds": dict(zip(dentition.FINDINGS, chart.thresholds.tolist(), strict=True)),
        "findings": [vars(finding) for finding in chart.findings()],
        "objects": [vars(found) | {"outline": found.outline.tolist()} for found in chart.objects],
        "pontics": chart.pontic_sites,
        "doubtful": chart.doubtful,
        "marks": [mark.record() for mark in sorted(chart.marks, key=lambda mark: mark.fdi)],
    }


def findings_rows(record: Mapping[str, Any]) -> Iterator[list[object]]:
    """The 192 rows of a `chart_record`."""
    for each in record["findings"]:
        score, area = f"{each['score']:.6f}", f"{each['area']:.6f}"
        yield [record["study"], each["fdi"], each["finding"], score, int(each["positive"]), area]


def marks_rows(record: Mapping[str, Any]) -> Iterator[list[object]]:
    """One row for each mark of a `chart_record`."""
    for mark in recorded_marks(record):
        yield [record["study"], mark["fdi"], mark["reason"], mark["finding"] or "", mark["text"]]
