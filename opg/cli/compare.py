"""usage: opg compare RESULTS... --output_dir DIR

Sets folders that `opg evaluate` wrote on the same studies beside the first of them and the paper,
with paired intervals. Runs that differ in seed alone form one row, and so do the folds of a
cross-validation.
"""

import logging
from collections.abc import Sequence
from pathlib import Path

from absl import flags

from opg.cli import shared_flags
from opg.errors import UsageError
from opg.evaluation.comparison import write_comparison

_log = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define_folder(values, "output_dir", "Where comparison.md and comparison.csv go.")


def run(values: flags.FlagValues, paths: Sequence[str]) -> int:
    if not paths:
        raise UsageError("name the folders that `opg evaluate` wrote")
    _log.info("see %s", write_comparison([Path(path) for path in paths], Path(values.output_dir)))
    return 0
