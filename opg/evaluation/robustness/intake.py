"""How a model treats screenshots, photos, scanned pages, sheets of two, and pictures cut short."""

import collections
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from opg.chart import Chart
from opg.charting import sheets
from opg.charting.jaws import Jaws
from opg.charting.model import Model
from opg.data.study import Study
from opg.errors import RefusalError
from opg.evaluation.robustness import surroundings
from opg.evaluation.robustness.surroundings import Surrounded
from opg.geometry import Box
from opg.reading.radiograph import read_radiograph
from opg.reporting.picture import shown_pixels

_MAX_CHANGED_CELLS = 2
_TIGHT_VIEW = Box(0.1, 0.09, 0.97, 0.91)

# What is counted, and whether it holds for one copy.
Outcomes = Iterator[tuple[str, bool]]


def measure_intake(model: Model, studies: Sequence[Study]) -> dict[str, str]:
    """Counts out of all, from one copy of each kind a study. The studies need outlines."""
    outcomes = collections.defaultdict(list)
    for study, other in zip(studies, [*studies[1:], studies[0]], strict=True):
        rng = np.random.default_rng(zlib.crc32(study.name.encode()))
        pixels, second = (read_radiograph(each.image_path).pixels for each in (study, other))
        sheet = chart_or_cause(model, surroundings.sheet_of_two(rng, pixels, second))
        for name, holds in (
            *_surrounded(model, rng, pixels),
            ("sheet of two: refused as such", sheet == sheets.CAUSE),
            *_cut_short(model, rng, pixels, study),
            *_burnt_in(model, rng, pixels),
        ):
            outcomes[name].append(holds)
    return {name: f"{sum(each)} of {len(each)}" for name, each in sorted(outcomes.items())}


def chart_or_cause(model: Model, pixels: np.ndarray) -> Chart | str:
    """The chart, or the cause of the refusal."""
    try:
        return model.chart(pixels)
    except RefusalError as refusal:
        return refusal.cause


def shows_text(copy: Surrounded, chart: Chart) -> bool:
    """Whether the chart's pictures would hold any pixel of a name."""
    shown, window = shown_pixels(chart.framing.view(copy.pixels), Jaws.of(chart))
    return bool(shown[window.view(chart.framing.view(copy.text))].any())


def _surrounded(model: Model, rng: np.random.Generator, pixels: np.ndarray) -> Outcomes:
    clean = model.chart(pixels, chart_anyway=True)
    for name, surround in surroundings.SURROUNDINGS.items():
        copy = surround(rng, pixels)
        chart = chart_or_cause(model, copy.pixels)
        yield f"{name}: charted", isinstance(chart, Chart)
        if isinstance(chart, Chart):
            changed = np.sum(chart.positive != clean.positive)
            yield f"{name}: within {_MAX_CHANGED_CELLS} cells", changed <= _MAX_CHANGED_CELLS
            yield f"{name}: a name is shown", shows_text(copy, chart)


def _burnt_in(model: Model, rng: np.random.Generator, pixels: np.ndarray) -> Outcomes:
    """In a tight field of view, the corners are nearer to the teeth."""
    tight = Box.around(_TIGHT_VIEW.corners * pixels.shape[::-1]).view(pixels)
    for name, view in ("radiograph", pixels), ("tight radiograph", tight):
        copy = surroundings.burnt_in(rng, view)
        chart = model.chart(copy.pixels, chart_anyway=True)
        yield f"{name}: a name is shown", shows_text(copy, chart)


def _cut_short(
    model: Model, rng: np.random.Generator, pixels: np.ndarray, study: Study
) -> Outcomes:
    """The picture ends between one side's first molar and its last, so that a tooth is lost."""
    centres = {each.fdi: each.centre[0] for each in study.objects or () if each.fdi}
    quadrants, outwards = ((1, 4), -1) if rng.random() < 0.5 else ((2, 3), 1)
    molars = [x for fdi, x in centres.items() if fdi // 10 in quadrants and fdi % 10 >= 6]
    if len(molars) < 2:
        return
    edge = int(rng.uniform(min(molars), max(molars)))
    lost = {fdi for fdi, x in centres.items() if outwards * (x - edge) > 0}
    chart = chart_or_cause(model, pixels[:, :edge] if outwards > 0 else pixels[:, edge:])
    yield "molars cut off: refused", isinstance(chart, str)
    if isinstance(chart, Chart):
        marked = {mark.fdi for mark in chart.marks if mark.reason == "outside"}
        yield "molars cut off: charted, with every lost tooth marked", lost <= marked
