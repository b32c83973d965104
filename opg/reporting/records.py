"""A chart as JSON, and as rows of `findings.csv`."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from opg import dentition
from opg.chart import Chart

FORMAT_VERSION = 1
FINDINGS_HEADER = ("study", "fdi", "finding", "score", "positive", "area")


def chart_record(study: str, chart: Chart) -> dict[str, Any]:
    """The content of `<study>.json`."""
    made = chart.provenance
    return {
        "format_version": FORMAT_VERSION,
        "study": study,
        "model": {"name": made.model_name, "id": made.model_id},
        "decoder": {"name": made.decoder, "optimal": made.optimal},
        "width": chart.width,
        "height": chart.height,
        "orientation": "patient's right on the image's left",
        "thresholds": dict(zip(dentition.FINDINGS, chart.thresholds.tolist(), strict=True)),
        "findings": [dataclasses.asdict(finding) for finding in chart.findings()],
        "objects": [vars(found) | {"outline": found.outline.tolist()} for found in chart.objects],
    }


def findings_rows(study: str, findings: Iterable[Mapping[str, Any]]) -> Iterator[list[object]]:
    """The rows of a record's `findings`."""
    for each in findings:
        score, area = f"{each['score']:.6f}", f"{each['area']:.6f}"
        yield [study, each["fdi"], each["finding"], score, int(each["positive"]), area]
