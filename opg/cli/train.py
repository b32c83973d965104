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
from opg.training.run import train


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define_folder(values, "data_dir", "A labelled dataset.")
    shared_flags.define_folder(values, "model_dir", "Where the checkpoints and the model go.")
    shared_flags.define_launch(values)
    meaning = "Another run, from which to copy each first stage that has the same settings."
    flags.DEFINE_string("share_from", None, meaning, flag_values=values)
    meaning = (
        "`bundled` or a run's folder: the model to tune. The default experiment is then `tune`."
    )
    flags.DEFINE_string("init_from", None, meaning, flag_values=values)
    experiment.define_settings(values)


def run(values: flags.FlagValues) -> int:
    init_from = model_folder.find_model(values.init_from) if values.init_from else None
    if init_from and not values.experiment:
        values.set_default("experiment", "tune")
    if values.experiment == "tune" and not init_from:
        raise UsageError("--experiment=tune needs --init_from")
    base = model_folder.read_description(init_from).config if init_from else None
    config = experiment.config_from(values, base)
    if not values.experiment and not any(values[name].present for name in config.flat()):
        raise UsageError(f"name an --experiment: {', '.join(experiment.experiment_names())}")
    launch = shared_flags.launch_from(values)
    if values.share_from:
        launch = dataclasses.replace(launch, share_from=Path(values.share_from))
    train(
        values.experiment or "custom",
        config,
        Path(values.data_dir),
        Path(values.model_dir),
        launch,
        init_from,
    )
    return 0
