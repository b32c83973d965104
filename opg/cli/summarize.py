"""usage: opg summarize CHARTS --output_dir DIR [--reviews DIR] [--patients CSV] [--by COLUMNS]

Turns a folder of charts, and their reviews, into a study's tables.
"""

import logging
from pathlib import Path

from absl import flags

from opg.cli import shared_flags
from opg.errors import UsageError
from opg.summary.groups import Grouping
from opg.summary.methods import counted
from opg.summary.output import write_summary
from opg.summary.summary import Summary, summarize

_MAX_NAMES = 50  # on a line of stderr, if the page has them all

_log = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define_folder(values, "output_dir", "Where the tables go.")
    meaning = "A folder of reviews. The default is CHARTS/reviews."
    flags.DEFINE_string("reviews", None, meaning, flag_values=values)
    meaning = "A CSV file with a row a radiograph: study or path, patient, date, and any others."
    flags.DEFINE_string("patients", None, meaning, flag_values=values)
    meaning = "Columns of --patients to group by, such as sex,age. age:35:65 sets the bands."
    flags.DEFINE_list("by", [], meaning, flag_values=values)


def run(values: flags.FlagValues, inputs: list[str]) -> int:
    if len(inputs) != 1:
        raise UsageError("name one folder of charts")
    if values.by and not values.patients:
        raise UsageError("--by groups by columns of --patients, so give that table too")
    by = [Grouping.parse(text) for text in values.by]
    reviews, table = (Path(text) if text else None for text in (values.reviews, values.patients))
    summary = summarize(Path(inputs[0]), reviews, table, by)
    write_summary(summary, Path(values.output_dir))
    _tell_limits(summary)
    radiographs = counted(len(summary.cohort.radiographs), "radiograph")
    reviewed = sum(each.consensus is not None for each in summary.cohort.radiographs)
    page = Path(values.output_dir, "summary.html")
    _log.info("%s summarized, %d of them reviewed; see %s", radiographs, reviewed, page)
    return 0


def _tell_limits(summary: Summary) -> None:
    for each in summary.omissions:
        names = ", ".join(each.names) if each.private else _first_names(each.names)
        _log.warning("left out %s, %d in all: %s", each.what, len(each.names), names)
    if lost := [each.study.name for each in summary.cohort.radiographs if each.study.lost_its_file]:
        _log.warning(
            "these charts still count, although their file is gone or holds another radiograph: "
            "%s. `opg predict --remove` removes a study",
            _first_names(lost),
        )
    if summary.patients and not summary.knows_patients:
        message = "%s has nothing in a column `patient`, so each radiograph counts as a patient"
        _log.warning(message, summary.patients.path)
    if len(summary.cohort.models) > 1:
        _log.warning("these charts are by %d different models", len(summary.cohort.models))


def _first_names(names: list[str]) -> str:
    return ", ".join(names[:_MAX_NAMES]) + " and more" * (len(names) > _MAX_NAMES)
