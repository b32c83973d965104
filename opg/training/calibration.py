"""Chooses each decoder's settings and each finding's threshold on `val`."""

import dataclasses
import logging
from collections.abc import Callable, Sequence

import numpy as np
import tqdm

from opg import dentition
from opg.config import Config
from opg.data.study import Study
from opg.evaluation import detection, matching, roc
from opg.inference import decoding
from opg.inference.assembly import assemble
from opg.inference.candidates import Networks
from opg.inference.model_folder import Calibration, OperatingPoint
from opg.radiograph import read_radiograph

FEW_CASES = 10  # Fewer studies or positive sites than this settle little.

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
    matches: list[matching.Matches] = dataclasses.field(default_factory=list)
    scores: list[np.ndarray] = dataclasses.field(default_factory=list)

    def merit(self) -> float:
        """AP50 alone would favour every stray detection, so FA counts as much."""
        metrics = detection.detection_metrics(self.matches, np.ones((1, len(self.matches))))
        return float(np.nansum([metrics["ap50"], metrics["fa"]]))


def calibrate(
    networks: Networks,
    config: Config,
    dense: Sequence[Study],
    val: Sequence[Study],
    fallback: Callable[[], Calibration],
    least: int,
) -> Calibration:
    """What `val` and the `dense` training studies cannot settle is taken from `fallback`.

    A choice needs `least` studies, and a threshold `least` positive sites.
    """
    places = _site_places(dense)
    if len(dense) < least or np.isnan(places).any():
        places = np.array(fallback().site_places)
    val = [study for study in val if study.numbering_is_sound]
    has_outlines = sum(bool(study.objects) for study in val) >= least
    trials = {
        decoder: [
            _Trial(point)
            for point in (choices if has_outlines else [fallback().operating_points[decoder]])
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
            "val cannot set the thresholds of %s; they are the starting model's",
            ", ".join(unsettled),
        )
    points = {}
    for decoder, each in trials.items():
        best = max(each, key=_Trial.merit) if has_outlines else each[0]
        scores = np.reshape(best.scores, (-1, 6))
        thresholds = {
            finding: fallback().operating_points[decoder].thresholds[finding]
            if finding in unsettled
            else _threshold(truth[:, column], scores[:, column])
            for finding, column in dentition.FINDING_INDEX.items()
        }
        points[decoder] = dataclasses.replace(best.point, thresholds=thresholds)
    return Calibration(points, places.round(4).tolist())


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
    outputs = networks(radiograph.view)
    options = decoding.tooth_options(outputs.candidates, min(t.point.cutoff for t in trials))
    implants = decoding.decode_implants(outputs.candidates)
    outcomes = {}  # Most choices keep the same teeth.
    for trial in trials:
        teeth = tuple(decoding.decode_teeth(options, trial.point)[0])
        if teeth not in outcomes:
            made = assemble(outputs, [*teeth, *implants], places, config.charting.soft_fractions)
            objects = made.objects_in(radiograph.framing)
            outcomes[teeth] = (
                made.scores,
                matching.match(objects, study.objects or (), radiograph.pixels.shape),
            )
        scores, matches = outcomes[teeth]
        if study.findings is not None:
            trial.scores.append(scores)
        if study.objects is not None:
            trial.matches.append(matches)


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
