"""The files that `opg predict` can write for one study."""

import dataclasses
import functools
import json
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from opg.chart import Chart
from opg.reading.radiograph import Radiograph
from opg.reporting import overlay, records, report, scene
from opg.reporting.picture import Picture, crop_to_jaws

JAWS_SUFFIX = "jaws.jpg"
_MARKS = {".png": overlay.MARK, ".jpg": scene.JAWS_MARK}
_HEAD_BYTES = 100


@dataclasses.dataclass(frozen=True)
class ChartedStudy:
    """What several formats need is made once."""

    study: str
    radiograph: Radiograph
    chart: Chart
    former_digests: Sequence[str] = ()  # by which reviews of version 1 name the radiograph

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
        each.record,
        scene.draw_scene(each.picture),
        each.radiograph.digest,
        former_digests=each.former_digests,
    ).encode(),
    JAWS_SUFFIX: lambda each: scene.encode_jaws(each.picture.source),
}


def suffixes_for(formats: Collection[str]) -> list[str]:
    """Of a study's files in these `--formats`. The jaws' crop is for reviewing, like the report."""
    wanted = {*formats, JAWS_SUFFIX} if "html" in formats else formats
    return [suffix for suffix in RENDERERS if suffix in wanted]


def is_own_picture(path: Path) -> bool:
    """Whether opg drew it, so that it must not be charted."""
    try:
        if path.suffix not in _MARKS or not path.is_file():
            return False
        with path.open("rb") as file:
            return _MARKS[path.suffix] in file.read(_HEAD_BYTES)
    except OSError:
        return False
