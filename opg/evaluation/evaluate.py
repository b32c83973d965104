"""Charts a split with a model, and measures the charts."""

import concurrent.futures
import dataclasses
import logging
from pathlib import Path
from typing import Any

import numpy as np
import tqdm

from opg import dentition
from opg.chart import Chart
from opg.charting import model_folder
from opg.charting.model import Model
from opg.data import checks, seen_images
from opg.data.folds import Fold
from opg.data.study import Study, read_functional_map
from opg.errors import OpgError, RefusalError
from opg.evaluation import metrics, segmentation
from opg.evaluation.matching import Instance
from opg.evaluation.outcomes import Outcome, object_outcome
from opg.evaluation.split import Split
from opg.reading.radiograph import read_radiograph

_EMPTY_CHART = np.tile([finding == "missing" for finding in dentition.FINDINGS], (32, 1))

_log = logging.getLogger(__name__)


def evaluate(model: Model, split: Split, workers: int = 1) -> metrics.Evaluation:
    """A study that is refused counts as an empty chart. `workers` threads share the studies."""
    seen, patients = seen_images.read(model.folder), split.patients()

    def measure(study: Study) -> tuple[Outcome, list[Instance]]:
        chart, seen_in = _chart(model, split, study, seen)
        instances = [Instance.of(each) for each in chart.objects] if chart else None
        outcome = object_outcome(study, patients[study.name], instances)
        outcome = dataclasses.replace(_with_chart(outcome, study, chart), seen_in=seen_in)
        return outcome, instances or []

    studies, outcomes, predictions = split.studies, [], {}
    with concurrent.futures.ThreadPoolExecutor(workers) as pool:
        # One worker stays on this thread, for which the networks may be loaded already.
        begun = pool.map(measure, studies) if workers > 1 else map(measure, studies)
        results = tqdm.tqdm(begun, "charting", len(studies), disable=None)
        for study, (outcome, instances) in zip(studies, results, strict=True):
            outcomes.append(outcome)
            predictions[study.name] = study, instances
    if count := sum(_is_leak(each.seen_in, split) for each in outcomes):
        _log.warning("the model learned from %d of these images, so they flatter it", count)
    if split.fold and not seen:
        _log.warning(
            "this model has no record of its images; if it trained on these, they flatter it"
        )
    evaluation = metrics.measure(split.header() | _header(model, seen), outcomes)
    return dataclasses.replace(evaluation, predictions=predictions)


def _chart(
    model: Model, split: Split, study: Study, seen: seen_images.SeenImages | None
) -> tuple[Chart | None, str | None]:
    """The chart unless it is refused, and the split in which the model's training had the image."""
    seen_in = None
    try:
        radiograph = read_radiograph(study.image_path)
        split.check_labels(study, radiograph.pixels.shape)
        seen_in = seen.split_of(radiograph) if seen else None
        if seen and (seen.fold or split.fold) and _is_leak(seen_in, split):
            remedy = _remedy(seen.fold, split.fold)
            raise OpgError(
                f"{study.image_path}: the model had this image in `{seen_in}`, "
                f"so it cannot be in `{split.name}`. {remedy}"
            )
        return model.chart(radiograph), seen_in
    except RefusalError as refusal:
        _log.warning("%s: %s; counted as an empty chart", study.image_path, refusal.cause)
        checks.raise_errors(split.data_dir, checks.map_faults(study))  # The map is still scored.
        return None, seen_in


def _remedy(trained: Fold | None, tested: Fold | None) -> str:
    if trained is None:
        return f"Train a model with --fold={tested}"
    if trained != tested:
        return f"Evaluate it with --fold={trained}, as it was trained"
    return "The dataset has changed since, or the model that it was tuned from had the image"


def _is_leak(seen_in: str | None, split: Split) -> bool:
    """Whoever asks for `train` or `val` expects the images that the model had there."""
    return seen_in is not None and split.name not in (seen_in, "train")


def _with_chart(outcome: Outcome, study: Study, chart: Chart | None) -> Outcome:
    parts: dict[str, Any] = {"doubtful": []}
    if chart:
        parts["optimal"] = chart.provenance.optimal
        parts["doubtful"] = chart.doubtful
    if study.functional_path:
        truth = read_functional_map(study.functional_path)
        predicted = chart.functional_pixels() if chart else np.zeros_like(truth)
        parts["pixel_confusion"] = segmentation.confusion(truth, predicted)
    if study.findings is not None and study.numbering_is_sound:
        parts["truth"] = study.findings
        parts["scores"] = chart.scores if chart else _EMPTY_CHART.astype(float)
        parts["positive"] = chart.positive if chart else _EMPTY_CHART
        parts["pontic_truth"] = study.pontics
        parts["pontics"] = chart.pontic_sites if chart else None
    return dataclasses.replace(outcome, **parts)


def _header(model: Model, seen: seen_images.SeenImages | None) -> dict[str, Any]:
    description, thresholds = model.description, (100 * model.thresholds).round(3).tolist()
    return {
        "run": {
            "name": _run_name(model.folder),
            "refitted": _is_refitted(model),
            "decoder_settings": model.decoder_settings,
            "seed": description.config.seed,
            "steps": description.steps,
            "settings": description.config.flat() | {"charting.decoder": model.decoder},
            "training_digest": seen and seen.digest,
        },
        "model": {"name": description.name, "id": description.id},
        "decoder": model.decoder,
        "runtime": model.runtime,
        "thresholds": dict(zip(dentition.FINDINGS, thresholds, strict=True)),
    }


def _is_refitted(model: Model) -> bool:
    """Whether it differs from its folder's model. A run that is being finished has none yet."""
    if not (model.folder / model_folder.DESCRIPTION_FILE).exists():
        return False
    return model.description.id != model_folder.read_description(model.folder).id


def _run_name(folder: Path) -> str:
    return "bundled" if folder == model_folder.BUNDLED_DIR else folder.resolve().name
