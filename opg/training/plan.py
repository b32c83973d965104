"""What a run will do, settled before TensorFlow is imported."""

import dataclasses
from pathlib import Path

from opg.config import Config


@dataclasses.dataclass(frozen=True)
class Plan:
    """The stages to train, and the weights that they start from."""

    name: str
    config: Config
    stages: tuple[str, ...]  # those that have both labels and steps
    origin: Path  # the model of --init_from, or the bundled one
    inherited: tuple[str, ...]  # the stages whose network starts as the origin's
