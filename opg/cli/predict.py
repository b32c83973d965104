"""usage: opg predict INPUT... --output_dir DIR

Charts radiographs, and the radiographs in folders and their subfolders.
"""

import logging
import re
from pathlib import Path

from absl import flags

from opg.batch import batch
from opg.charting.model import Model
from opg.cli import shared_flags
from opg.errors import UsageError

_log = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define_folder(values, "output_dir", "Where the charts go.")
    shared_flags.define_model(values)
    shared_flags.define_decoder(values)
    shared_flags.define_runtime(values)
    meaning = f"What to write, of {', '.join(batch.FORMATS)}."
    flags.DEFINE_list("formats", list(batch.DEFAULT_FORMATS), meaning, flag_values=values)
    meaning = "The patient's right is on the image's right, where a file does not say."
    flags.DEFINE_boolean("mirrored", False, meaning, flag_values=values)
    meaning = "Chart what does not seem to be an adult's panoramic radiograph, and mark the chart."
    flags.DEFINE_boolean("chart_anyway", False, meaning, flag_values=values)
    meaning = (
        "i/n: chart every n-th file into a subfolder. Run without it afterwards to gather them."
    )
    flags.DEFINE_string("shard", None, meaning, flag_values=values)


def run(values: flags.FlagValues, inputs: list[str]) -> int:
    if not inputs:
        raise UsageError("name at least one radiograph or folder to chart")
    formats = {name.lower() for name in values.formats}
    if not formats or not formats <= set(batch.FORMATS):
        raise UsageError(
            f"--formats takes some of {','.join(batch.FORMATS)}, not {','.join(values.formats)!r}"
        )
    request = batch.Request(
        tuple(formats), values.mirrored, values.chart_anyway, _shard(values.shard)
    )
    model = Model(values.model, values.decoder, values.runtime)
    tally = batch.chart_files(model, list(map(Path, inputs)), Path(values.output_dir), request)
    counts = (f"{count} {name.replace('_', ' ')}" for name, count in vars(tally).items() if count)
    _log.info("%s; see %s", ", ".join(counts) or "nothing to do", values.output_dir)
    return 1 if tally.refused else 0


def _shard(text: str | None) -> tuple[int, int] | None:
    """Schedulers count jobs from 0 or from 1, so shard n is the same files as shard 0."""
    if text is None:
        return None
    found = re.fullmatch(r"(\d+)/([1-9]\d*)", text)
    if not found or int(found[1]) > int(found[2]):
        raise UsageError(f"--shard takes i/n with i from 0 to n, such as 2/8, not {text!r}")
    return int(found[1]), int(found[2])
