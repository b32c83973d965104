"""Every metric with its uncertainty: the content of `metrics.json`."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import opg
from opg import dentition
from opg.data.study import Study
from opg.evaluation import bootstrap, confidence, detection, findings, segmentation
from opg.evaluation.matching import Instance
from opg.evaluation.outcomes import Outcome

# Version 1 names no run and no digest, and stores three metrics' resamples in place of outcomes.
FORMAT_VERSION = 2
# The keys that say what was measured, and on which studies.
HEADER_KEYS = (
    *("opg_version", "dataset", "split", "fold", "data_digest"),
    *("run", "model", "decoder", "runtime", "thresholds"),
)


@dataclasses.dataclass(eq=False)
class Evaluation:
    """One model on one split. A metric that the labels cannot give is absent or None."""

    metrics: dict[str, Any]  # the content of `metrics.json`, in percent
    outcomes: Sequence[Outcome]  # empty in version 1
    known_resamples: dict[str, np.ndarray] | None = None
    # By name, each study with what was predicted for it. A results folder does not store this.
    predictions: Mapping[str, tuple[Study, Sequence[Instance]]] | None = None

    @property
    def resamples(self) -> dict[str, np.ndarray]:
        """By metric, in percent: its value, then its value in each bootstrap resample."""
        if self.known_resamples is None:
            self.known_resamples = _resample(self.outcomes, _has_probabilities(self.metrics))
        return self.known_resamples


def measure(header: Mapping[str, Any], outcomes: Sequence[Outcome]) -> Evaluation:
    """`header` has those of `HEADER_KEYS` that apply."""
    header = {key: header.get(key) for key in HEADER_KEYS}
    header["opg_version"] = header["opg_version"] or opg.__version__
    percent = _resample(outcomes, _has_probabilities(header))
    spreads = {name: s for name, each in percent.items() if (s := bootstrap.spread(each))}
    counts = _counts(outcomes)
    _widen_shares(spreads, percent, counts)
    truth, scores, _, _ = finding_arrays(outcomes)
    is_calibrated = _has_probabilities(header) and len(truth)
    metrics = {
        "format_version": FORMAT_VERSION,
        **header,
        **dict.fromkeys(["ap50", "fa", "macro_auc"]),
        **{name: _number(each[0]) for name, each in percent.items()},
        "standard_error": {name: _number(s[0]) for name, s in spreads.items()},
        "interval_95": {name: [_number(s[1]), _number(s[2])] for name, s in spreads.items()},
        "reliability": confidence.reliability(truth, scores) if is_calibrated else None,
        "counts": counts,
    }
    return Evaluation(metrics, outcomes, percent)


def metric_names(metrics: Mapping[str, Any]) -> list[str]:
    """The keys of a `metrics.json` that are metrics with a value."""
    return [name for name, value in metrics.items() if isinstance(value, float)]


def finding_arrays(outcomes: Sequence[Outcome]) -> tuple[np.ndarray, ...]:
    """The truth, scores and calls [studies, 32, 6] of studies with findings, and their weights."""
    labelled = [each for each in outcomes if each.truth is not None]
    arrays = (
        np.reshape([getattr(each, name) for each in labelled], (-1, 32, 6))
        for name in ("truth", "scores", "positive")
    )
    return *arrays, _weights(labelled)


def _weights(outcomes: Sequence[Outcome]) -> np.ndarray:
    return bootstrap.patient_weights([each.patient for each in outcomes])


def _has_probabilities(header: Mapping[str, Any]) -> bool:
    return bool((header["run"]["settings"] or {}).get("charting.probabilities"))


def _resample(outcomes: Sequence[Outcome], has_probabilities: bool) -> dict[str, np.ndarray]:
    values = _measure_objects(outcomes)
    if mapped := [each for each in outcomes if each.pixel_confusion is not None]:
        confusions = np.array([each.pixel_confusion for each in mapped])
        values |= segmentation.segmentation_metrics(confusions, _weights(mapped))
    truth, scores, positive, weights = finding_arrays(outcomes)
    if len(truth):
        values |= findings.finding_metrics(truth, scores, positive, weights)
        if has_probabilities:
            values |= confidence.calibration_metrics(truth, scores, weights)
        values |= _measure_marks(outcomes, truth, positive, weights) | _measure_pontics(outcomes)
    return {name: 100 * values[name] for name in sorted(values)}


def _measure_objects(outcomes: Sequence[Outcome]) -> dict[str, np.ndarray]:
    values: dict[str, np.ndarray] = {}
    if masks := [each.masks for each in outcomes if each.masks]:
        weights = _weights([each for each in outcomes if each.masks])
        values |= detection.detection_metrics(masks, weights)
        values["coco_ap"] = detection.coco_average_precision(masks, weights)
    if boxes := [each.boxes for each in outcomes if each.boxes]:
        weights = _weights([each for each in outcomes if each.boxes])
        values |= detection.box_metrics(boxes, weights)
        if marks := [
            (each.numbering, each.doubtful)
            for each in outcomes
            if each.numbering and each.doubtful is not None
        ]:
            values |= confidence.doubt_metrics(marks, weights)
    return values


def _measure_marks(
    outcomes: Sequence[Outcome], truth: np.ndarray, positive: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    marked = [each.doubtful for each in outcomes if each.truth is not None]
    if None in marked:
        return {}
    return confidence.mark_metrics(truth, positive, _at_sites(marked), weights)


def _measure_pontics(outcomes: Sequence[Outcome]) -> dict[str, np.ndarray]:
    """A refused study counts as one in which none was found."""
    labelled = [each for each in outcomes if each.pontic_truth is not None]
    if all(each.pontics is None for each in labelled):
        return {}
    truth = np.array([each.pontic_truth for each in labelled])
    found = _at_sites([each.pontics for each in labelled])
    measured = findings.at_threshold(truth, found, _weights(labelled))
    return {f"pontic_{name}": measured[name] for name in ("sensitivity", "precision")}


def _at_sites(studies: Sequence[list[int] | None]) -> np.ndarray:
    """bool [studies, 32 sites], from each study's FDI numbers."""
    return np.array([np.isin(dentition.SITES, sites or []) for sites in studies])


def _widen_shares(
    spreads: dict[str, tuple[float, float, float]],
    percent: dict[str, np.ndarray],
    counts: dict[str, Any],
) -> None:
    """Widens intervals to Wilson's, since resampling three hits of three gives 100 to 100."""
    for metric, sites in ("sensitivity", "positive_sites"), ("specificity", "negative_sites"):
        for finding, count in counts[sites].items():
            if (name := f"{metric}_{finding}") in spreads:
                error, low, high = spreads[name]
                ends = 100 * bootstrap.wilson_interval(percent[name][0] / 100, count)
                spreads[name] = error, min(low, ends[0]), max(high, ends[1])


def _by_finding(counts: np.ndarray) -> dict[str, int]:
    return dict(zip(dentition.FINDINGS, counts.tolist(), strict=True))


def _counts(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    truth = finding_arrays(outcomes)[0]
    return {
        "studies": len(outcomes),
        "patients": len({each.patient for each in outcomes}),
        "refused": sum(each.refused for each in outcomes),
        "stopped_by_time_limit": sum(not each.optimal for each in outcomes),
        "seen_in_train": sum(each.seen_in == "train" for each in outcomes),
        "seen_in_val": sum(each.seen_in == "val" for each in outcomes),
        "untrusted_numbering": sum(not each.numbering_is_sound for each in outcomes),
        "with_outlines": sum(each.masks is not None for each in outcomes),
        "with_boxes": sum(each.boxes is not None for each in outcomes),
        "with_functional_map": sum(each.pixel_confusion is not None for each in outcomes),
        "with_findings": len(truth),
        "positive_sites": _by_finding((truth == 1).sum(axis=(0, 1))),
        "negative_sites": _by_finding((truth == 0).sum(axis=(0, 1))),
        "positive_studies": _by_finding((truth == 1).any(axis=1).sum(axis=0)),
    }


def _number(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 2)
