"""How a run is carried out. None of this is part of its settings, so it may change on resuming."""

import dataclasses
from pathlib import Path

from opg.config import Schedule


@dataclasses.dataclass(frozen=True)
class Launch:
    """The flags of `opg train` that are not settings."""

    num_replicas: int | None = None  # None: every GPU, or one CPU
    max_steps: int | None = None
    checkpoint_every: int = 250
    input_workers: int | None = None  # None: as suits the devices
    share_from: tuple[Path, ...] = ()  # runs whose stages may be taken
    keep_worse: bool = False  # keep tuned weights even if they are worse on `val`

    def last_step(self, schedule: Schedule) -> int:
        """The step at which a stage stops."""
        return schedule.steps if self.max_steps is None else min(schedule.steps, self.max_steps)
