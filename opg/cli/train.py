"""usage: opg train --experiment=NAME --data_dir DIR --model_dir DIR

Trains every stage in turn. The same command again resumes. The defaults below are the paper's;
an experiment replaces them, and a flag overrides both.
"""

import dataclasses
from pathlib import Path

from absl import flags

from opg import experiment
from opg.charting import model_folder
from opg.cli import shared_flags
from opg.errors import UsageError
from opg.training.run import read_training_data, train


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define_folder(values, "data_dir", "A labelled dataset.")
    shared_flags.define_folder(values, "model_dir", "Where the checkpoints and the model go.")
    shared_flags.define_launch(values)
    shared_flags.define_fold(values)
    meaning = (
        "`bundled` or a run's folder: the model to tune. The default experiment is then `tune`."
    )
    flags.DEFINE_string("init_from", None, meaning, flag_values=values)
    meaning = "With --init_from: keep the tuned weights even if they are worse on `val`."
    flags.DEFINE_boolean("keep_worse", False, meaning, flag_values=values)
    experiment.define_settings(values)


def run(values: flags.FlagValues) -> int:
    init_from = model_folder.find_model(values.init_from) if values.init_from else None
    if init_from and not values.experiment:
        values.set_default("experiment", "tune")
    if values.experiment == "tune" and not init_from:
        raise UsageError("--experiment=tune needs --init_from")
    base = model_folder.read_description(init_from).config if init_from else None
    # How far a model went back to its own start says nothing about this run.
    config = experiment.config_from(values, base and dataclasses.replace(base, start_share=0.0))
    if not values.experiment and not any(values[name].present for name in config.flat()):
        raise UsageError(f"name an --experiment: {', '.join(experiment.experiment_names())}")
    launch = dataclasses.replace(shared_flags.launch_from(values), keep_worse=values.keep_worse)
    data = read_training_data(Path(values.data_dir), shared_flags.fold_from(values))
    train(values.experiment or "custom", config, data, Path(values.model_dir), launch, init_from)
    return 0
