"""Trains a plan's stages in turn, and turns the networks into a model."""

import contextlib
import dataclasses
import hashlib
import logging
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import tensorflow as tf
import tf_keras

from opg.charting import model_folder
from opg.data.study import Study
from opg.errors import OpgError
from opg.files import write_whole
from opg.modeling import conversion, factors, networks, weights
from opg.runtimes import loading
from opg.training import loop, run_folder
from opg.training.calibration import calibrate
from opg.training.compression import compress
from opg.training.distribution import cluster
from opg.training.distribution.strategy import make_strategy, precision_policy
from opg.training.launch import Launch
from opg.training.plan import Plan
from opg.training.roles import Roles
from opg.training.stages.localization import localization_stage, segmenter
from opg.training.stages.segmentation import segmentation_stage
from opg.training.stages.weak_supervision import weak_supervision_stage

_log = logging.getLogger(__name__)


def run_stages(
    plan: Plan, roles: Roles, val: Sequence[Study], model_dir: Path, launch: Launch
) -> None:
    """Each stage goes on from its last checkpoint."""
    strategy = make_strategy(launch.num_replicas)
    saved = {stage: loop.saved_step(model_dir / stage) for stage in plan.stages}
    goals = {s: max(saved[s], launch.last_step(getattr(plan.config, s))) for s in plan.stages}
    if saved == goals == _finished_steps(model_dir):
        _log.info("resuming: every stage has already made its steps, and the model is finished")
        return
    tf_keras.utils.set_random_seed(plan.config.seed)
    with strategy.scope():
        unet, detector = _starting_networks(plan, saved)
    with _cache(model_dir) as cache_dir:
        for stage in _stages(plan, roles, unet, detector, cache_dir):
            if (
                stage.name == "localization"
                and saved[stage.name] < goals[stage.name]
                and cluster.is_chief()
            ):
                run_folder.set_aside(model_dir / "weak_supervision")
            with _naming_faults(model_dir, stage.name):
                loop.train_stage(stage, strategy, model_dir / stage.name, launch)
    # Reading a mirrored weight is a collective step, so every worker does it.
    contents = [weights.serialize_weights(network) for network in (unet, detector)]
    if cluster.is_chief():
        # `model.json` goes first and comes last, so it never describes other weights.
        (model_dir / model_folder.DESCRIPTION_FILE).unlink(missing_ok=True)
        for name, content in zip(networks.WEIGHT_FILES.values(), contents, strict=True):
            write_whole(model_dir / name, content)
        for name, network in zip(networks.WEIGHT_FILES, (unet, detector), strict=True):
            wanted = name in plan.stages and getattr(plan.config, name).kept_work < 1
            if wanted and not factors.is_factored(network):  # `--init_from` may bring factors.
                _factor(plan, roles, name, goals[name], model_dir, launch)
        shutil.rmtree(cache_dir.parent, ignore_errors=True)
        _finish(plan, goals, roles.dense, val, model_dir)


@contextlib.contextmanager
def _cache(model_dir: Path) -> Iterator[Path]:
    cache_dir = model_dir / "cache" / cluster.worker_name()
    shutil.rmtree(cache_dir, ignore_errors=True)  # A killed run's maps may be of an earlier U-Net.
    try:
        yield cache_dir
    finally:
        shutil.rmtree(cache_dir, ignore_errors=True)


@contextlib.contextmanager
def _naming_faults(model_dir: Path, stage: str) -> Iterator[None]:
    try:
        yield
    except tf.errors.OpError as error:
        raise OpgError(f"{model_dir}: {stage} stopped: {error.message}") from error


def _finished_steps(model_dir: Path) -> dict[str, int] | None:
    finished = (model_dir / model_folder.DESCRIPTION_FILE).exists()
    return model_folder.read_description(model_dir).steps if finished else None


def _starting_networks(plan: Plan, saved: dict[str, int]) -> tuple[tf_keras.Model, tf_keras.Model]:
    def from_imagenet(stage: str) -> bool:
        return plan.config.imagenet and stage not in plan.inherited and not saved[stage]

    imagenet = from_imagenet("segmentation"), from_imagenet("localization")
    pair = tuple(
        networks.build_network(s, plan.config, precision_policy(), i)
        for s, i in zip(networks.WEIGHT_FILES, imagenet, strict=True)
    )
    for network, (stage, name) in zip(pair, networks.WEIGHT_FILES.items(), strict=True):
        if stage in plan.inherited:
            weights.load_weights(network, plan.origin / name)
    return pair


def _stages(
    plan: Plan, roles: Roles, unet: tf_keras.Model, detector: tf_keras.Model, cache_dir: Path
) -> list[loop.Stage]:
    config, segment = plan.config, segmenter(unet, plan.config)
    every = [
        segmentation_stage(unet, config, roles.mapped, cache_dir / "mapped"),
        localization_stage(detector, config, roles.dense, cache_dir / "dense", segment),
        weak_supervision_stage(detector, config, roles.dense, roles.weak, cache_dir, segment),
    ]
    return [stage for stage in every if stage.name in plan.stages]


def _factor(
    plan: Plan, roles: Roles, name: str, steps: int, model_dir: Path, launch: Launch
) -> None:
    """Replaces the weight file of a stage. One device does this, on examples that are new to it."""
    pair = networks.build_networks(plan.config, precision_policy())
    networks.load_networks(*pair, model_dir)
    config = dataclasses.replace(plan.config, seed=plan.config.seed + 1)
    alone = dataclasses.replace(plan, config=config, stages=(name,))
    with _cache(model_dir) as cache_dir, _naming_faults(model_dir, name):
        (stage,) = _stages(alone, roles, *pair, cache_dir)
        compress.factor_network(stage, getattr(config, name), steps, model_dir / name, launch)
    write_whole(model_dir / networks.WEIGHT_FILES[name], weights.serialize_weights(stage.network))


def _finish(
    plan: Plan, steps: dict[str, int], dense: Sequence[Study], val: Sequence[Study], model_dir: Path
) -> None:
    saved = networks.restore_networks(plan.config, model_dir)
    conversion.convert_networks(*saved, plan.config, model_dir / model_folder.CONVERTED_DIR)
    # Thresholds are chosen with the converted networks, which are those that will be used.
    chosen = calibrate.calibrate(
        loading.load_networks(model_dir, plan.config, "litert"),
        plan.config,
        dense,
        val,
        fallback=model_folder.read_description(plan.origin).calibration,
        # A tuned model has sound thresholds already, which a few cases should not overturn.
        min_cases=calibrate.FEW_CASES if len(plan.inherited) == 2 else 1,
    )
    contents = [(model_dir / name).read_bytes() for name in networks.WEIGHT_FILES.values()]
    digest = hashlib.sha256(b"".join(contents)).hexdigest()
    description = model_folder.ModelDescription(plan.name, digest, steps, plan.config, chosen)
    model_folder.write_description(model_dir, description)
    _log.info("the model is in %s", model_dir)
