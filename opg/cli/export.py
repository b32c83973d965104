"""usage: opg export --export_dir DIR [--model DIR]

Writes a SavedModel with a signature for each network, which loads with TensorFlow alone.
"""

import logging

from absl import flags

from opg.charting.model import Model
from opg.cli import shared_flags

_log = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define_folder(values, "export_dir", "A new or empty folder.")
    shared_flags.define_model(values)


def run(values: flags.FlagValues) -> int:
    Model(values.model).export(values.export_dir)
    _log.info("the SavedModel is in %s", values.export_dir)
    return 0
