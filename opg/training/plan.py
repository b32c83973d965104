"""What a run will do, settled before TensorFlow is imported."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path

from opg.charting import model_folder
from opg.config import Config
from opg.data.study import Study
from opg.training.roles import Roles, assign_roles

NETWORK_STAGES = ("segmentation", "localization")

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Plan:
    """The stages to train, their studies, and the weights that they start from."""

    name: str
    config: Config
    roles: Roles
    stages: tuple[str, ...]  # those that have both labels and steps
    origin: Path  # the model of --init_from, or the bundled one
    inherited: tuple[str, ...]  # the stages whose network starts as the origin's

    @property
    def is_tuning(self) -> bool:
        """Whether the run starts from a whole model."""
        return self.inherited == NETWORK_STAGES

    def data_digest(self) -> str:
        """Changes with the training studies, their labels, and any weights that are inherited."""
        digest = self.roles.digest()
        if self.inherited:
            digest += "+" + model_folder.read_description(self.origin).weights_digest
        return digest


def make_plan(name: str, config: Config, studies: Sequence[Study], init_from: Path | None) -> Plan:
    """Leaves out each stage that has no labels or no steps, and says so."""
    roles, weak = assign_roles(studies, config), config.weak_supervision
    labelled = {
        "segmentation": roles.mapped,
        "localization": roles.dense,
        "weak_supervision": roles.weak if weak.coherence_weight else roles.dense,
    }
    stages = tuple(s for s, some in labelled.items() if some and getattr(config, s).steps)
    if weak.steps and "weak_supervision" not in stages:
        _log.info("weak_supervision: left out, since no training study has weak labels alone")
    origin = init_from or model_folder.BUNDLED_DIR
    whose = "that of --init_from" if init_from else "the bundled model's"
    # An untrained network would chart at random, so one that cannot learn here is borrowed.
    idle = tuple(stage for stage in NETWORK_STAGES if stage not in stages)
    for stage in idle if stages else ():
        borrowed = getattr(model_folder.read_description(origin).config, stage)
        config = dataclasses.replace(config, **{stage: dataclasses.replace(borrowed, steps=0)})
        _log.info("%s: no labels or no steps, so its network is %s", stage, whose)
    return Plan(name, config, roles, stages, origin, NETWORK_STAGES if init_from else idle)
