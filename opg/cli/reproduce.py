"""usage: opg reproduce --data_dir DIR --runs_dir DIR --output_dir DIR

Trains or resumes every row of the paper's Table 2 and their controls, measures each on split
`test`, and writes comparison.md. Settings given as flags apply to every row.
"""

import logging
from pathlib import Path

from absl import flags

from opg import experiment
from opg.cli import shared_flags
from opg.reproduction import comparison, rows
from opg.reproduction.study import AblationStudy, read_test_sets
from opg.training.run import read_training_data

_log = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define_folder(values, "data_dir", "A labelled dataset.")
    shared_flags.define_folder(values, "runs_dir", "Where each row's run goes.")
    shared_flags.define_folder(values, "output_dir", "Where the results go.")
    meaning = "Further datasets, such as another clinic's, on whose `test` every row is measured."
    flags.DEFINE_list("also_test_on", [], meaning, flag_values=values)
    names = [row.name for row in rows.ROWS]
    flags.DEFINE_multi_enum(
        "row", names, names, "Only this row; may be repeated.", flag_values=values
    )
    meaning = "How many seeds of the third stage each row that has one is run with."
    flags.DEFINE_integer("seeds", 3, meaning, 1, flag_values=values)
    meaning = "The split to measure. Use `val`, with other folders, to choose a setting."
    flags.DEFINE_string("split", "test", meaning, flag_values=values)
    shared_flags.define_launch(values)
    experiment.define_settings(values)
    values.set_default("experiment", "paper_cpu")


def run(values: flags.FlagValues) -> int:
    config, data_dir = experiment.config_from(values), Path(values.data_dir)
    test_sets = read_test_sets([data_dir, *map(Path, values.also_test_on)], values.split.lower())
    study = AblationStudy(
        values.experiment,
        config,
        values.seeds,
        read_training_data(data_dir),
        test_sets,
        Path(values.runs_dir),
        Path(values.output_dir),
    )
    chosen = [row for row in rows.ROWS if row.name in values.row]
    study.run_rows(chosen, shared_flags.launch_from(values))
    if missing := study.unmeasured_rows():
        _log.info("the comparison still needs the rows %s", ", ".join(missing))
    else:
        _log.info("see %s", comparison.write_comparison(study))
    return 0
