"""usage: opg predict INPUT... --output_dir DIR

Charts radiographs, and the radiographs in folders and their subfolders.
"""

import logging
from pathlib import Path

from absl import flags

from opg.archive import batch
from opg.cli import shared_flags
from opg.errors import UsageError
from opg.inference.model import Model

_log = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define_folder(values, "output_dir", "Where the charts go.")
    shared_flags.define_model(values)
    shared_flags.define_decoder(values)
    flags.DEFINE_list("formats", list(batch.FORMATS), "What to write.", flag_values=values)


def run(values: flags.FlagValues, inputs: list[str]) -> int:
    if not inputs:
        raise UsageError("name at least one radiograph or folder to chart")
    formats = {name.lower() for name in values.formats}
    if not formats or not formats <= set(batch.FORMATS):
        raise UsageError(
            f"--formats takes some of {','.join(batch.FORMATS)}, not {','.join(values.formats)!r}"
        )
    model = Model(values.model, values.decoder)
    tally = batch.chart_files(model, list(map(Path, inputs)), Path(values.output_dir), formats)
    counts = (f"{count} {name.replace('_', ' ')}" for name, count in vars(tally).items() if count)
    _log.info("%s; see %s", ", ".join(counts), values.output_dir)
    return 1 if tally.refused else 0
