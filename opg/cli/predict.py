"""usage: opg predict INPUT... --output_dir DIR
       opg predict --remove STUDY --output_dir DIR

Charts radiographs, and the radiographs in folders and their subfolders.
"""

import logging
import re
from pathlib import Path

from absl import flags

from opg.batch.removal import remove_studies
from opg.batch.run import DEFAULT_FORMATS, FORMATS, Request, chart_files
from opg.charting.model import Model
from opg.cli import shared_flags
from opg.errors import UsageError

_log = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define_folder(values, "output_dir", "Where the charts go.")
    shared_flags.define_model(values)
    shared_flags.define_decoder(values)
    shared_flags.define_runtime(values)
    meaning = f"What to write, of {', '.join(FORMATS)}."
    flags.DEFINE_list("formats", list(DEFAULT_FORMATS), meaning, flag_values=values)
    meaning = (
        "The patient's right is on the image's right, where a file does not say. "
        "This is remembered for each file until you give --nomirrored."
    )
    flags.DEFINE_boolean("mirrored", None, meaning, flag_values=values)
    meaning = "Chart what does not seem to be an adult's panoramic radiograph, and mark the chart."
    flags.DEFINE_boolean("chart_anyway", False, meaning, flag_values=values)
    meaning = (
        "i/n: chart every n-th file into a subfolder. Run without it afterwards to gather them."
    )
    flags.DEFINE_string("shard", None, meaning, flag_values=values)
    meaning = "How many files to chart at once. Default: one a core, as far as memory allows."
    flags.DEFINE_integer("workers", None, meaning, lower_bound=1, flag_values=values)
    meaning = (
        "Give the studies pseudonyms, and write their paths and patients to this CSV file alone. "
        "It must lie outside --output_dir."
    )
    flags.DEFINE_string("key", None, meaning, flag_values=values)
    meaning = "Remove this study from --output_dir wholly, and chart nothing. May be repeated."
    flags.DEFINE_multi_string("remove", [], meaning, flag_values=values)
    meaning = "With --remove: also delete the study's reviews."
    flags.DEFINE_boolean("remove_reviews", False, meaning, flag_values=values)


def run(values: flags.FlagValues, inputs: list[str]) -> int:
    if values.key == "":  # as from a script's unset variable
        raise UsageError("--key needs a file's name")
    key = Path(values.key) if values.key else None
    if values.remove or values.remove_reviews:
        return _remove(values, inputs, key)
    if not inputs:
        raise UsageError("name at least one radiograph or folder to chart")
    request = Request(
        _formats(values.formats),
        values.mirrored,
        values.chart_anyway,
        _shard(values.shard),
        key,
        values.workers,
    )
    model = Model(values.model, values.decoder, values.runtime)
    tally = chart_files(model, list(map(Path, inputs)), Path(values.output_dir), request)
    counts = (f"{count} {name.replace('_', ' ')}" for name, count in vars(tally).items() if count)
    _log.info("%s; see %s", ", ".join(counts) or "nothing to do", values.output_dir)
    return 1 if tally.refused else 0


def _remove(values: flags.FlagValues, inputs: list[str], key: Path | None) -> int:
    if inputs or not values.remove:
        raise UsageError("to remove studies, give --remove STUDY for each, and no input")
    studies = set(values.remove)
    remove_studies(Path(values.output_dir), studies, key, values.remove_reviews)
    _log.info("%d removed from %s", len(studies), values.output_dir)
    return 0


def _formats(names: list[str]) -> tuple[str, ...]:
    formats = {name.lower() for name in names}
    if not formats or not formats <= set(FORMATS):
        raise UsageError(f"--formats takes some of {','.join(FORMATS)}, not {','.join(names)!r}")
    return tuple(formats)


def _shard(text: str | None) -> tuple[int, int] | None:
    """Schedulers count jobs from 0 or from 1, so shard n is the same files as shard 0."""
    if text is None:
        return None
    found = re.fullmatch(r"(\d+)/([1-9]\d*)", text)
    if not found or int(found[1]) > int(found[2]):
        raise UsageError(f"--shard takes i/n with i from 0 to n, such as 2/8, not {text!r}")
    return int(found[1]), int(found[2])
