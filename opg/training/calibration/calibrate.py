"""Chooses each decoder's settings and each finding's threshold or weights on `val`."""

import dataclasses
import logging
from collections.abc import Sequence

import numpy as np
import tqdm

from opg import dentition
from opg.charting.assembly import Assembler, Assembly
from opg.charting.compact import probabilities
from opg.charting.model_folder import Calibration, OperatingPoint
from opg.charting.survey import Networks, survey
from opg.config import Config
from opg.data.study import Study
from opg.evaluation import detection, matching, roc
from opg.reading.radiograph import read_radiograph
from opg.training.calibration import fitting

FEW_CASES = 10  # Fewer studies or positive sites than this settle little.

_USUAL_FRACTIONS = dict.fromkeys(dentition.FINDINGS, 0.4) | {
    "restoration": 0.02,
    "root_filled": 0.03,
}
_CUTOFFS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
_CHOICES = {
    "coherence": [OperatingPoint(cutoff, None, {}) for cutoff in _CUTOFFS[:6]],
    "nms": [OperatingPoint(cutoff, iou, {}) for cutoff in _CUTOFFS for iou in (0.1, 0.3, 0.5)],
}

_log = logging.getLogger(__name__)


@dataclasses.dataclass
class _Trial:
    """One choice of a decoder's settings, and how it did on each study."""

    point: OperatingPoint
    outlined: list[tuple[Assembly, matching.Matches]] = dataclasses.field(default_factory=list)
    assemblies: list[Assembly] = dataclasses.field(default_factory=list)  # where there are findings

    def merit(self) -> float:
        """AP50 alone would favour every stray detection, so FA counts as much."""
        matches = [each for _, each in self.outlined]
        metrics = detection.detection_metrics(matches, np.ones((1, len(matches))))
        return float(np.nansum([metrics["ap50"], metrics["fa"]]))


def calibrate(
    networks: Networks,
    config: Config,
    dense: Sequence[Study],
    val: Sequence[Study],
    fallback: Calibration,
    least: int,
) -> Calibration:
    """What `val` and the `dense` training studies cannot settle is taken from `fallback`.

    A choice needs `least` studies, and a threshold `least` positive sites.
    """
    places = _site_places(dense)
    if len(dense) < least or np.isnan(places).any():
        places = np.array(fallback.site_places)
    val = [study for study in val if study.numbering_is_sound]
    has_outlines = sum(bool(study.objects) for study in val) >= least
    trials = {
        decoder: [
            _Trial(point)
            for point in (choices if has_outlines else [fallback.operating_points[decoder]])
        ]
        for decoder, choices in _CHOICES.items()
    }
    for study in tqdm.tqdm(val, "thresholds", disable=None):
        _try(networks, config, places, study, [t for each in trials.values() for t in each])
    truth = np.reshape([study.findings for study in val if study.findings is not None], (-1, 6))
    if unsettled := [
        f
        for f, column in zip(dentition.FINDINGS, truth.T, strict=True)
        if not _settles(column, least)
    ]:
        _log.info(
            "val cannot set the thresholds of %s; they keep their starting values",
            ", ".join(unsettled),
        )
    points = {}
    for decoder, each in trials.items():
        best = max(each, key=_Trial.merit) if has_outlines else each[0]
        fit = _with_weights if config.charting.probabilities else _with_thresholds
        points[decoder] = fit(best, truth, unsettled, fallback.operating_points[decoder])
    return Calibration(points, places.round(4).tolist())


def _with_thresholds(
    trial: _Trial, truth: np.ndarray, unsettled: list[str], before: OperatingPoint
) -> OperatingPoint:
    scores = np.reshape([made.fractions for made in trial.assemblies], (-1, 6))
    # A threshold on probabilities says nothing of fractions.
    otherwise = _USUAL_FRACTIONS if before.weights else before.thresholds
    thresholds = {
        finding: otherwise[finding]
        if finding in unsettled
        else _threshold(truth[:, column], scores[:, column])
        for finding, column in dentition.FINDING_INDEX.items()
    }
    return dataclasses.replace(trial.point, thresholds=thresholds, weights={})


def _with_weights(
    trial: _Trial, truth: np.ndarray, unsettled: list[str], before: OperatingPoint
) -> OperatingPoint:
    weights = dict(before.weights or probabilities.PRIOR_WEIGHTS)
    studies = [made.evidence for made in trial.assemblies if made.evidence]
    if settled := [finding for finding in dentition.FINDINGS if finding not in unsettled]:
        evidence = probabilities.Evidence.stack(studies)
        for finding in settled:
            labels = truth[:, dentition.FINDING_INDEX[finding]]
            weights[finding] = fitting.fit_weights(evidence, finding, labels)
    numbers = np.ravel([fitting.number_labels(matches) for _, matches in trial.outlined])
    if (numbers == 0).sum() >= FEW_CASES:
        evidence = probabilities.Evidence.stack(
            [m.evidence for m, _ in trial.outlined if m.evidence]
        )
        weights[probabilities.NUMBER] = fitting.fit_weights(evidence, probabilities.NUMBER, numbers)
    thresholds = dict.fromkeys(dentition.FINDINGS, probabilities.THRESHOLD)
    return dataclasses.replace(trial.point, thresholds=thresholds, weights=weights)


def _settles(truth: np.ndarray, least: int) -> bool:
    return bool((truth == 1).sum() >= least and (truth == 0).any())


def _threshold(truth: np.ndarray, scores: np.ndarray) -> float:
    """The best F1, but a few cases may not rule out a class that fills half of its object.

    Among three implants, one at the wrong site would put the threshold above its area of 0.89.
    """
    best = roc.best_f1_threshold(truth, scores)
    return best if (truth == 1).sum() >= FEW_CASES else min(best, 0.5)


def _try(
    networks: Networks, config: Config, places: np.ndarray, study: Study, trials: list[_Trial]
) -> None:
    radiograph = read_radiograph(study.image_path)
    outputs = survey(networks, config, places, radiograph.view)
    assembler = Assembler(outputs, config.charting, places, min(t.point.cutoff for t in trials))
    outcomes = {}  # Most choices keep the same teeth.
    for trial in trials:
        detections, _ = assembler.decode(trial.point)
        if detections not in outcomes:
            made = assembler.assemble(detections)
            objects = made.objects_in(radiograph.framing)
            matches = matching.match(objects, study.objects or (), radiograph.pixels.shape)
            outcomes[detections] = made, matches
        made, matches = outcomes[detections]
        if study.findings is not None:
            trial.assemblies.append(made)
        if study.objects is not None:
            trial.outlined.append((made, matches))


def _site_places(dense: Sequence[Study]) -> np.ndarray:
    """[32, 2]: each tooth's mean centre, made symmetrical; NaN where neither side has the tooth."""
    sums, counts = np.zeros((32, 2)), np.zeros((32, 1))
    for study in dense:
        radiograph = read_radiograph(study.image_path)
        for tooth in study.objects or ():
            if tooth.kind == "tooth" and tooth.fdi:
                x, y = radiograph.framing.to_places(tooth.centre)
                both = [
                    dentition.SITE_INDEX[n] for n in (tooth.fdi, dentition.mirror_site(tooth.fdi))
                ]
                sums[both] += [x, y], [1 - x, y]
                counts[both] += 1
    return sums / np.where(counts, counts, np.nan)
