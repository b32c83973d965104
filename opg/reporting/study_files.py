"""The files that `opg predict` can write for one study."""

import dataclasses
import functools
import json
from collections.abc import Callable
from typing import Any

from opg.chart import Chart
from opg.reading.radiograph import Radiograph
from opg.reporting import overlay, records, report
from opg.reporting.picture import Picture, crop_to_jaws


@dataclasses.dataclass(frozen=True)
class ChartedStudy:
    """What several formats need is made once."""

    study: str
    radiograph: Radiograph
    chart: Chart

    @functools.cached_property
    def record(self) -> dict[str, Any]:
        return records.chart_record(self.study, self.chart)

    @functools.cached_property
    def picture(self) -> Picture:
        return crop_to_jaws(self.radiograph.pixels, self.chart)


# By suffix.
RENDERERS: dict[str, Callable[[ChartedStudy], bytes]] = {
    "json": lambda each: json.dumps(each.record).encode(),
    "png": lambda each: overlay.encode_overlay(overlay.draw_overlay(each.picture, each.chart)),
    "html": lambda each: report.render_report(
        each.record, each.picture, each.radiograph.digest
    ).encode(),
}
