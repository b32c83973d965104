"""A run: its checks, then its stages, then the finished model."""

import contextlib
import dataclasses
import hashlib
import logging
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from opg.charting import model_folder
from opg.charting.model_folder import ModelDescription
from opg.config import Config
from opg.data import checks, seen_images
from opg.data.folds import Fold
from opg.data.study import Study
from opg.errors import OpgError
from opg.evaluation.split import Split
from opg.files import exclusive, write_whole
from opg.runtimes.litert import CONVERTED_DIR
from opg.training import finishing, run_folder
from opg.training.distribution import cluster
from opg.training.finishing import TrainedRun
from opg.training.launch import Launch
from opg.training.plan import Plan, make_plan

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class TrainingData:
    """A dataset that has no errors, with the splits of its fold if it has one."""

    folder: Path
    fold: Fold | None
    studies: Sequence[Study]


def read_training_data(folder: Path, fold: Fold | None = None) -> TrainingData:
    return TrainingData(folder, fold, checks.read_verified(folder, fold))


def train(
    name: str,
    config: Config,
    data: TrainingData,
    model_dir: Path,
    launch: Launch = Launch(),
    init_from: Path | None = None,
    finish: Callable[[TrainedRun], ModelDescription] = finishing.convert_and_calibrate,
) -> None:
    """Trains every stage that the labels allow, or resumes, and leaves a model in `model_dir`."""
    plan = make_plan(name, config, data.studies, init_from)
    if not plan.stages:
        raise OpgError(f"{data.folder}: split `train` has no labels for any stage that has steps")
    with contextlib.ExitStack() as stack:
        if cluster.is_chief():
            digest = plan.data_digest()
            stack.enter_context(exclusive(model_dir))
            run_folder.claim(model_dir, plan.config, digest)
            run_folder.share_stages(launch.share_from, model_dir, plan.config, digest)
        if _is_finished(plan, model_dir, launch):
            _log.info("resuming: every stage has made its steps, and %s is finished", model_dir)
            return
        from opg.training.stages.sequence import run_stages

        weight_files = run_stages(plan, model_dir, launch)
        if not cluster.is_chief():
            return
        digest = _replace_weights(plan, model_dir, weight_files)
        seen_images.record(model_dir, data.studies, data.fold, [plan.origin] * bool(plan.inherited))
        val = Split(data.folder, "val", data.fold, data.studies)
        run = TrainedRun(plan, model_dir, launch, val, _saved_steps(plan, model_dir), digest)
        model_folder.write_description(model_dir, finish(run))
        _log.info("the model is in %s", model_dir)


def _saved_steps(plan: Plan, model_dir: Path) -> dict[str, int]:
    return {stage: run_folder.saved_step(model_dir / stage) for stage in plan.stages}


def _is_finished(plan: Plan, model_dir: Path, launch: Launch) -> bool:
    saved = _saved_steps(plan, model_dir)
    return (
        all(saved[s] >= launch.last_step(getattr(plan.config, s)) for s in plan.stages)
        and (model_dir / model_folder.DESCRIPTION_FILE).exists()
        and model_folder.read_description(model_dir).steps == saved
    )


def _replace_weights(plan: Plan, model_dir: Path, weight_files: Mapping[str, Path]) -> str:
    """Gives their digest. `model.json` goes first and comes last, so it never describes others."""
    from opg.modeling.networks import WEIGHT_FILES
    from opg.modeling.weights import average_weights

    (model_dir / model_folder.DESCRIPTION_FILE).unlink(missing_ok=True)
    shutil.rmtree(model_dir / CONVERTED_DIR, ignore_errors=True)
    digest = hashlib.sha256()
    for network, name in WEIGHT_FILES.items():
        content = weight_files[network].read_bytes()
        if plan.config.start_share and network in plan.inherited:
            content = average_weights(content, plan.origin / name, plan.config.start_share)
        write_whole(model_dir / name, content)
        digest.update(content)
    return digest.hexdigest()
