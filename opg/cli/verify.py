"""usage: opg verify --data_dir DIR

Names every fault of a dataset. Errors stop training; warnings do not.
"""

import logging
from pathlib import Path

from absl import flags

from opg.cli import shared_flags
from opg.data import checks

_log = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define_folder(values, "data_dir", "A labelled dataset.")


def run(values: flags.FlagValues) -> int:
    studies, faults = checks.verify(Path(values.data_dir))
    errors = sum(fault.is_error for fault in faults)
    for fault in faults:
        if fault.is_error:
            _log.error("error: %s", fault.message)
        else:
            print(f"warning: {fault.message}")
    _log.info("%d studies, %d errors, %d warnings", len(studies), errors, len(faults) - errors)
    return 1 if errors else 0
