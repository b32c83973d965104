"""Every metric with its uncertainty: the content of `metrics.json`."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from opg import dentition
from opg.charting.model import Model
from opg.evaluation import bootstrap, confidence, detection, findings, segmentation
from opg.evaluation.outcomes import Outcome, chart_split

FORMAT_VERSION = 1
# The metrics of the paper's claims. Their resamples are kept, for paired differences.
_PAIRED = ("ap50", "macro_auc", "macro_auc_without_implant")


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """Two JSON records, in percent. A metric that the labels cannot give is absent or null."""

    metrics: dict[str, Any]
    resamples: dict[str, Any]  # the ROC bands, and the values of `_PAIRED` in each resample


def evaluate(model: Model, data_dir: Path, split: str) -> Evaluation:
    """Charts one split of a dataset, and measures the charts."""
    outcomes = chart_split(model, data_dir, split)
    values, reliability = _measure_objects(outcomes), None
    bands: dict[str, Any] = {}
    if labelled := [each for each in outcomes if each.truth is not None]:
        truth, scores = np.array([(each.truth, each.scores) for each in labelled]).swapaxes(0, 1)
        weights = bootstrap.study_weights(len(truth))
        positive = scores >= model.thresholds
        measured, bands = findings.finding_metrics(truth, scores, positive, weights)
        values |= measured
        if model.description.config.charting.probabilities:
            values |= confidence.calibration_metrics(truth, scores, weights)
            reliability = confidence.reliability(truth, scores)
    percent = {name: 100 * values[name] for name in sorted(values)}
    spreads = {name: s for name, each in percent.items() if (s := bootstrap.spread(each))}
    counts = _counts(outcomes)
    _widen_shares(spreads, percent, counts)
    metrics = {
        "format_version": FORMAT_VERSION,
        "dataset": data_dir.resolve().name,
        "split": split,
        "model": {"name": model.description.name, "id": model.description.id},
        "decoder": model.decoder,
        "runtime": model.runtime,
        "ap50": None,
        "fa": None,
        "macro_auc": None,
        **{name: _number(each[0]) for name, each in percent.items()},
        "thresholds": dict(zip(dentition.FINDINGS, (100 * model.thresholds).round(3), strict=True)),
        "standard_error": {name: _number(s[0]) for name, s in spreads.items()},
        "interval_95": {name: [_number(s[1]), _number(s[2])] for name, s in spreads.items()},
        "reliability": reliability,
        "counts": counts,
    }
    kept = {name: [_number(v) for v in percent[name]] for name in _PAIRED if name in percent}
    return Evaluation(metrics, {"format_version": FORMAT_VERSION, "roc": bands, "values": kept})


def _measure_objects(outcomes: Sequence[Outcome]) -> dict[str, np.ndarray]:
    values: dict[str, np.ndarray] = {}
    if matches := [each.matches for each in outcomes if each.matches]:
        weights = bootstrap.study_weights(len(matches))
        values |= detection.detection_metrics(matches, weights)
        marks = [(each.matches, each.doubtful) for each in outcomes if each.matches]
        values |= confidence.doubt_metrics(marks, weights)
    if maps := [each.confusion for each in outcomes if each.confusion is not None]:
        weights = bootstrap.study_weights(len(maps))
        values |= segmentation.segmentation_metrics(np.array(maps), weights)
    return values


def _widen_shares(
    spreads: dict[str, tuple[float, float, float]],
    percent: dict[str, np.ndarray],
    counts: dict[str, Any],
) -> None:
    """Resampling three hits out of three gives 100 to 100, so Wilson's interval is the least."""
    for metric, sites in ("sensitivity", "positive_sites"), ("specificity", "negative_sites"):
        for finding, count in counts[sites].items():
            if (name := f"{metric}_{finding}") in spreads:
                error, low, high = spreads[name]
                ends = 100 * bootstrap.wilson_interval(percent[name][0] / 100, count)
                spreads[name] = error, min(low, ends[0]), max(high, ends[1])


def _by_finding(counts: np.ndarray) -> dict[str, int]:
    return dict(zip(dentition.FINDINGS, counts.tolist(), strict=True))


def _counts(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    truth = np.reshape([o.truth for o in outcomes if o.truth is not None], (-1, 32, 6))
    return {
        "studies": len(outcomes),
        "refused": sum(each.refused for each in outcomes),
        "stopped_by_time_limit": sum(not each.optimal for each in outcomes),
        "untrusted_numbering": sum(not each.study.numbering_is_sound for each in outcomes),
        "with_outlines": sum(each.matches is not None for each in outcomes),
        "with_functional_map": sum(each.confusion is not None for each in outcomes),
        "with_findings": len(truth),
        "positive_sites": _by_finding((truth == 1).sum(axis=(0, 1))),
        "negative_sites": _by_finding((truth == 0).sum(axis=(0, 1))),
        "positive_studies": _by_finding((truth == 1).any(axis=1).sum(axis=0)),
    }


def _number(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 2)
