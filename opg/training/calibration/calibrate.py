"""Chooses each decoder's settings, and each finding's threshold or weights, on `val`."""

import dataclasses
import itertools
import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from opg import dentition
from opg.charting.calibration import Calibration, OperatingPoint, Pipeline, choose_pipeline
from opg.charting.compact.pipeline import CompactPipeline
from opg.charting.compact.review_marks import MARK, site_risks
from opg.config import DECODERS, Config
from opg.data.study import Study
from opg.runtimes.networks import Networks
from opg.training.calibration import fitting
from opg.training.calibration.site_places import mean_site_places
from opg.training.calibration.trials import Trial, run_trials

FEW_CASES = fitting.FEW_CASES

# The first of equally good values wins, so each grid starts from its middle.
_PROBABILITIES = (0.4, 0.3, 0.5, 0.2, 0.6, 0.1, 0.7, 0.8, 0.05)
_IOUS = (0.3, 0.5, 0.2, 0.1, 0.7, 0.02, 0.0)
# These let in so many stray candidates that decoding is slow. They are tried only for a decoder
# that did best at the lowest value above.
_LOW_PROBABILITIES = (0.02, 0.01, 0.003, 0.001)
# The compact pipeline's merit is so flat that a tooth or two, worth this much in 40 studies,
# would otherwise carry the setting away from the middle.
_COMPACT_TOLERANCE = 0.003

_log = logging.getLogger(__name__)


def calibrate(
    networks: Networks,
    config: Config,
    dense: Sequence[Study],
    val: Sequence[Study],
    fallback: Calibration,
    min_cases: int = 1,
    decoders: Sequence[str] = DECODERS,
) -> Calibration:
    """The calibration of a model. The networks run once or twice on each study of `val`.

    Args:
        networks: The model's networks.
        config: Its settings.
        dense: The training studies with outlines, which give each site's mean place. Each image is
            read, so pass none to keep the places of `fallback`.
        val: The studies to choose on.
        fallback: Any model's calibration, for all that the studies cannot settle.
        min_cases: The fewest studies that settle a decoder's settings or the sites' places, and the
            fewest positive sites that settle a finding.
        decoders: Those to fit. The others keep what `fallback` has.
    """
    places = mean_site_places(dense) if len(dense) >= min_cases else None
    places = places or fallback.site_places
    pipeline = choose_pipeline(config, places)
    start = Calibration.from_record(fitting.starting_record(fallback, config), config)
    val = [study for study in val if study.numbering_is_sound]
    if sum(bool(study.objects) for study in val) >= min_cases:
        chosen = _search(pipeline, networks, val, decoders)
    else:
        chosen = {name: Trial(start.operating_point(name).decoder) for name in decoders}
        run_trials(pipeline, networks, val, list(chosen.values()))
    settled = _settled_findings(val, min_cases)
    points = {
        name: _fitted(start.operating_point(name), trial, settled, config)
        for name, trial in chosen.items()
    }
    return Calibration(start.operating_points | points, places)


def _search(
    pipeline: Pipeline, networks: Networks, val: Sequence[Study], decoders: Sequence[str]
) -> dict[str, Trial]:
    """Each decoder's best trial."""
    tolerance = _COMPACT_TOLERANCE if isinstance(pipeline, CompactPipeline) else 0

    def best(names: Sequence[str], probabilities: Sequence[float]) -> dict[str, Trial]:
        trials = {name: _trials(pipeline, name, probabilities) for name in names}
        run_trials(pipeline, networks, val, list(itertools.chain(*trials.values())))
        return {name: _first_of_the_best(each, tolerance) for name, each in trials.items()}

    chosen, lowest = best(decoders, _PROBABILITIES), [min(_PROBABILITIES)]
    at_edge = [
        name
        for name, trial in chosen.items()
        if trial.decoder in [each.decoder for each in _trials(pipeline, name, lowest)]
    ]
    for name, trial in best(at_edge, _LOW_PROBABILITIES).items():
        chosen[name] = max(chosen[name], trial, key=Trial.merit)
    return chosen


def _first_of_the_best(trials: Sequence[Trial], tolerance: float) -> Trial:
    merits = np.array([trial.merit() for trial in trials])
    return trials[int(np.argmax(merits >= merits.max() - tolerance))]


def _trials(pipeline: Pipeline, name: str, probabilities: Sequence[float]) -> list[Trial]:
    grids = [probabilities] if name == "coherence" else [probabilities, _IOUS]
    return [Trial(pipeline.decoder(name, *settings)) for settings in itertools.product(*grids)]


def _settled_findings(val: Sequence[Study], min_cases: int) -> list[str]:
    """Those with enough positive sites, and a negative one."""
    labels = [study.findings for study in val if study.findings is not None]
    truth = np.reshape(labels, (-1, len(dentition.FINDINGS)))
    enough = ((truth == 1).sum(axis=0) >= min_cases) & (truth == 0).any(axis=0)
    if not enough.all():
        names = ", ".join(itertools.compress(dentition.FINDINGS, ~enough))
        _log.info("val cannot set the thresholds of %s; they keep their starting values", names)
    return list(itertools.compress(dentition.FINDINGS, enough))


def _fitted(start: Any, best: Trial, settled: Sequence[str], config: Config) -> OperatingPoint:
    point = dataclasses.replace(start, decoder=best.decoder)
    if config.charting.probabilities:
        weights = fitting.fit_probabilities(best.outcomes, settled)
        point = dataclasses.replace(point, weights=start.weights | weights)
        if len(best.outcomes) < FEW_CASES:
            return point
        doubts = [point.score(each.objects, each.evidence)[2] for each in best.outcomes]
        risk = fitting.fit_mark_risk(np.array([site_risks(each) for each in doubts]))
        return dataclasses.replace(point, thresholds=start.thresholds | {MARK: risk})
    thresholds = fitting.fit_thresholds(best.outcomes, settled, config.charting.soft_fractions)
    return dataclasses.replace(point, thresholds=start.thresholds | thresholds)
