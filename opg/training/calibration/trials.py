"""Tries many settings of the decoders with one run of the networks on each study."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
import tqdm

from opg.charting import objects
from opg.charting.calibration import Pipeline
from opg.charting.compact.probabilities import Evidence
from opg.charting.decoding import Detection
from opg.charting.findings import MeasuredObject
from opg.data.study import Study
from opg.evaluation import detection, matching
from opg.ink.erasing import erase_ink
from opg.reading.radiograph import read_radiograph
from opg.runtimes.networks import Networks


@dataclasses.dataclass(frozen=True, eq=False)
class Outcome:
    """What one decoder made of one study."""

    study: Study
    objects: list[MeasuredObject]
    matches: matching.Matches | None  # if the study has outlines
    evidence: Evidence | None  # if the model's scores are probabilities


@dataclasses.dataclass(eq=False)
class Trial:
    """A decoder with one choice of its settings, and its outcome on each study so far."""

    decoder: Any
    outcomes: list[Outcome] = dataclasses.field(default_factory=list)

    def merit(self) -> float:
        """AP50 plus FA. AP50 alone would favour keeping every stray detection."""
        matches = [each.matches for each in self.outcomes if each.matches]
        metrics = detection.detection_metrics(matches, np.ones((1, len(matches))))
        return float(np.nansum([metrics["ap50"], metrics["fa"]]))


def run_trials(
    pipeline: Pipeline, networks: Networks, studies: Sequence[Study], trials: Sequence[Trial]
) -> None:
    """Adds each study's outcome to each trial."""
    if trials:
        for study in tqdm.tqdm(studies, "thresholds", disable=None):
            _run_on(pipeline, networks, study, trials)


def _run_on(pipeline: Pipeline, networks: Networks, study: Study, trials: Sequence[Trial]) -> None:
    radiograph, _ = erase_ink(read_radiograph(study.image_path))
    outputs = pipeline.run_networks(networks, radiograph.view)

    def outcome(teeth: Sequence[Detection]) -> Outcome:
        measured, matches, evidence = pipeline.measure(outputs, teeth), None, None
        if study.objects is not None:
            charted = objects.in_pixels((each.charted for each in measured), radiograph.framing)
            matches = matching.match_study(charted, study)
        if pipeline.config.charting.probabilities:
            evidence = Evidence.of(outputs, measured)
        return Outcome(study, measured, matches, evidence)

    outcomes: dict[tuple[Detection, ...], Outcome] = {}  # Many settings keep the same teeth.
    for trial in trials:
        teeth = pipeline.decode(outputs, trial.decoder).detections
        if teeth not in outcomes:
            outcomes[teeth] = outcome(teeth)
        trial.outcomes.append(outcomes[teeth])
