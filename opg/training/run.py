"""A run: its checks, then its stages, then the finished model."""

import contextlib
import dataclasses
import logging
from pathlib import Path

from opg.charting import model_folder
from opg.config import Config
from opg.data import checks
from opg.errors import OpgError
from opg.files import exclusive
from opg.training import run_folder
from opg.training.distribution import cluster
from opg.training.launch import Launch
from opg.training.plan import Plan
from opg.training.roles import Roles, assign_roles

_log = logging.getLogger(__name__)


def train(
    name: str,
    config: Config,
    data_dir: Path,
    model_dir: Path,
    launch: Launch = Launch(),
    init_from: Path | None = None,
) -> None:
    """Trains every stage that the labels allow, or resumes, and leaves a model in `model_dir`."""
    studies = checks.read_verified(data_dir)
    roles = assign_roles(studies, config)
    plan = _plan(name, config, roles, init_from)
    if not plan.stages:
        raise OpgError(f"{data_dir}: split `train` has no labels for any stage that has steps")
    digest = roles.digest()
    if plan.inherited:
        digest += "+" + model_folder.read_description(plan.origin).weights_digest
    with contextlib.ExitStack() as stack:
        if cluster.is_chief():
            stack.enter_context(exclusive(model_dir))
            run_folder.claim(model_dir, plan.config, digest)
            if launch.share_from:
                run_folder.share_stages(launch.share_from, model_dir, plan.config, digest)
        from opg.training.stages import sequence

        val = [study for study in studies if study.split == "val"]
        sequence.run_stages(plan, roles, val, model_dir, launch)


def _plan(name: str, config: Config, roles: Roles, init_from: Path | None) -> Plan:
    weak = config.weak_supervision
    teachers = {
        "segmentation": roles.mapped,
        "localization": roles.dense,
        "weak_supervision": roles.weak if weak.coherence_weight else roles.dense,
    }
    stages = [s for s, studies in teachers.items() if studies and getattr(config, s).steps]
    if weak.steps and "weak_supervision" not in stages:
        _log.info("weak_supervision: left out, since no training study has weak labels alone")
    origin = init_from or model_folder.BUNDLED_DIR
    # An untrained network would chart at random, so one that cannot learn here is borrowed.
    idle = [stage for stage in ("segmentation", "localization") if stage not in stages]
    for stage in idle if stages else ():
        borrowed = getattr(model_folder.read_description(origin).config, stage)
        config = dataclasses.replace(config, **{stage: dataclasses.replace(borrowed, steps=0)})
        _log.info("%s: no labels or no steps, so its network is %s", stage, _whose(init_from))
    inherited = ["segmentation", "localization"] if init_from else idle
    return Plan(name, config, tuple(stages), origin, tuple(inherited))


def _whose(init_from: Path | None) -> str:
    return "that of --init_from" if init_from else "the bundled model's"
