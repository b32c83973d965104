"""Charts a split, and keeps of each study only what the metrics need."""

import dataclasses
import logging
from pathlib import Path

import numpy as np
import tqdm

from opg.chart import Chart
from opg.charting import findings
from opg.charting.model import Model
from opg.data import checks
from opg.data.dataset import read_dataset
from opg.data.study import Study, read_functional_map
from opg.errors import OpgError, RefusalError
from opg.evaluation import matching, segmentation
from opg.reading.radiograph import read_radiograph
from opg.reporting.records import chart_record

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, eq=False)
class Outcome:
    """How a model did on one study. A part that the labels cannot test is None."""

    study: Study
    refused: bool
    optimal: bool
    matches: matching.Matches | None
    confusion: np.ndarray | None  # [7, 7]
    truth: np.ndarray | None  # [32 sites, 6 findings]
    scores: np.ndarray  # [32 sites, 6 findings]
    doubtful: list[int]  # the sites that are marked for review


def chart_split(model: Model, data_dir: Path, split: str) -> list[Outcome]:
    """A study that is refused counts as an empty chart."""
    studies, faults = read_dataset(data_dir)
    checks.raise_errors(data_dir, faults)
    checks.mention_warnings(faults)
    chosen = [study for study in studies if study.split == split]
    if not chosen:
        splits = ", ".join(sorted({study.split for study in studies}))
        raise OpgError(f"{data_dir / 'studies.csv'}: no study is in split {split!r}, only {splits}")
    outcomes = []
    for study in tqdm.tqdm(chosen, "charting", disable=None):
        try:
            radiograph = read_radiograph(study.image_path)
            checks.raise_errors(
                data_dir, checks.label_faults(data_dir, study, radiograph.pixels.shape)
            )
            outcomes.append(_outcome(study, model.chart(radiograph)))
        except RefusalError as refusal:
            _log.warning("%s: %s; counted as an empty chart", study.image_path, refusal.cause)
            outcomes.append(_outcome(study, None))
    return outcomes


def _outcome(study: Study, chart: Chart | None) -> Outcome:
    matches = confusion = None
    if study.objects is not None and study.outlined_size and study.numbering_is_sound:
        objects = chart.objects if chart else ()
        matches = matching.match(objects, study.objects, study.outlined_size[::-1])
    if study.functional_path:
        truth = read_functional_map(study.functional_path)
        predicted = chart.functional_pixels() if chart else np.zeros_like(truth)
        confusion = segmentation.confusion(truth, predicted)
    return Outcome(
        study,
        chart is None,
        chart.provenance.optimal if chart else True,
        matches,
        confusion,
        study.findings if study.numbering_is_sound else None,
        chart.scores if chart else findings.site_table([]),
        chart_record(study.name, chart)["doubtful"] if chart else [],
    )
