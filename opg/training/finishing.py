"""Turns a run's trained networks into a model: converts them, and fits its thresholds on `val`."""

import dataclasses
import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

from opg.charting import model_folder
from opg.charting.model import Model
from opg.charting.model_folder import ModelDescription
from opg.config import DECODERS
from opg.evaluation.evaluate import evaluate
from opg.evaluation.split import Split
from opg.runtimes import loading
from opg.runtimes.litert import CONVERTED_DIR
from opg.runtimes.networks import Networks
from opg.training.calibration import calibrate
from opg.training.launch import Launch
from opg.training.plan import Plan

# What tuning is judged by: the first of these that the labels of `val` can give.
_TUNING_METRICS = {"fa": "FA", "box_fa": "FA by boxes", "f1_missing": "the F1 of `missing`"}

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class TrainedRun:
    """A run whose folder holds its weight files, and no `model.json` yet."""

    plan: Plan
    model_dir: Path
    launch: Launch
    val: Split
    steps: dict[str, int]  # made in each stage
    weights_digest: str


def convert_and_calibrate(run: TrainedRun) -> ModelDescription:
    """Thresholds are chosen with the converted networks, which are those that will be used."""
    from opg.modeling import conversion, networks  # imports TensorFlow

    config = run.plan.config
    trained = networks.restore_networks(config, run.model_dir)
    conversion.convert_networks(*trained, config, run.model_dir / CONVERTED_DIR)
    description = calibrated(run, loading.load_networks(run.model_dir, config, "litert"))
    if run.plan.is_tuning and not run.launch.keep_worse:
        return _tuned_unless_worse(run, description)
    return description


def calibrated(
    run: TrainedRun,
    networks: Networks,
    fallback: ModelDescription | None = None,
    decoders: Sequence[str] = DECODERS,
) -> ModelDescription:
    """What `val` cannot settle comes from `fallback`, or else from the run's origin."""
    plan = run.plan
    calibration = calibrate.calibrate(
        networks,
        plan.config,
        plan.roles.dense,
        run.val.studies,
        (fallback or model_folder.read_description(plan.origin)).calibration,
        # A tuned model has sound thresholds already, which a few cases should not overturn.
        calibrate.FEW_CASES if plan.is_tuning else 1,
        decoders,
    )
    return ModelDescription(plan.name, run.weights_digest, run.steps, plan.config, calibration)


def _tuned_unless_worse(run: TrainedRun, tuned: ModelDescription) -> ModelDescription:
    """Both sets of weights get their thresholds from `val`, so neither is favoured."""
    after = _tuning_scores(Model(run.model_dir, description=tuned), run.val)
    if not after:
        _log.warning("`val` has no labels of teeth, so nothing tells whether tuning did harm")
        return tuned
    origin = Model(run.plan.origin)
    untuned = dataclasses.replace(
        run,
        plan=dataclasses.replace(run.plan, config=origin.description.config),
        steps=dict.fromkeys(run.steps, 0),
        weights_digest=origin.description.weights_digest,
    )
    start = calibrated(untuned, origin.networks)
    before = _tuning_scores(
        Model(origin.folder, networks=origin.networks, description=start), run.val
    )
    name = next(iter(after))
    change = f"tuning took {name} on `val` from {before[name]:.2f} to {after[name]:.2f}"
    if after[name] >= before[name]:
        _log.info("%s", change)
        return tuned
    _log.warning(
        "%s, so the model keeps its starting weights; --keep_worse keeps the tuned", change
    )
    shutil.rmtree(run.model_dir / CONVERTED_DIR)
    model_folder.copy_model(origin.folder, run.model_dir)
    return start


def _tuning_scores(model: Model, val: Split) -> dict[str, float]:
    metrics = evaluate(model, val).metrics if val.studies else {}
    return {title: metrics[m] for m, title in _TUNING_METRICS.items() if metrics.get(m) is not None}
