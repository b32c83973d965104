"""usage: opg evaluate --data_dir DIR --split test --output_dir DIR

Measures a model, or another tool's --predictions. Writes metrics.json, per_study.csv, and
comparison.md, which has the paper's tables and figures with these numbers beside them.
A --charting setting replaces the model's own, whatever default is shown below, and the thresholds
are then fitted again on split `val`.
"""

import logging
from collections.abc import Callable
from pathlib import Path

from absl import flags

from opg import experiment
from opg.cli import shared_flags
from opg.config import Config
from opg.data.importing.labels import NUMBERINGS
from opg.errors import UsageError
from opg.evaluation import report
from opg.evaluation.metrics import Evaluation
from opg.evaluation.predictions import evaluate_predictions
from opg.evaluation.split import Split, read_split

_CHARTING_FLAGS = [name for name in Config().flat() if name.startswith("charting.")]
_MODEL_FLAGS = ("model", "decoder", "runtime", *_CHARTING_FLAGS)
_PREDICTIONS_FLAGS = ("numbering", "min_score")

_log = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define_folder(values, "data_dir", "A labelled dataset.")
    flags.DEFINE_string("split", "test", "The split to measure.", flag_values=values)
    shared_flags.define_folder(values, "output_dir", "Where the results go.")
    shared_flags.define_fold(values)
    shared_flags.define_model(values)
    shared_flags.define_decoder(values)
    shared_flags.define_runtime(values)
    meaning = "A COCO file of another tool's objects, to score in place of a model's."
    flags.DEFINE_string("predictions", None, meaning, flag_values=values)
    meaning = "How the categories of --predictions number teeth, where it could be either way."
    flags.DEFINE_enum("numbering", None, list(NUMBERINGS), meaning, flag_values=values)
    meaning = "Leaves out the objects of --predictions that score lower."
    flags.DEFINE_float("min_score", None, meaning, flag_values=values)
    every_setting = flags.FlagValues()
    experiment.define_settings(every_setting)
    for name in _CHARTING_FLAGS:
        values[name] = every_setting[name]
        values.register_flag_by_module(__name__, values[name])


def run(values: flags.FlagValues) -> int:
    from_file, output_dir = values.predictions is not None, Path(values.output_dir)
    for name in _MODEL_FLAGS if from_file else _PREDICTIONS_FLAGS:
        if values[name].present:
            raise UsageError(f"--{name} {'cannot go with' if from_file else 'needs'} --predictions")
    split = read_split(Path(values.data_dir), values.split.lower(), shared_flags.fold_from(values))
    measure = (_file_evaluation if from_file else _model_evaluation)(values, split)
    output_dir.mkdir(parents=True, exist_ok=True)  # A bad folder fails before the long work.
    evaluation = measure()
    report.write_report(output_dir, evaluation)
    _log.info("%s; see %s", _headlines(evaluation), output_dir / report.PAGE_FILE)
    return 0


def _file_evaluation(values: flags.FlagValues, split: Split) -> Callable[[], Evaluation]:
    path = Path(values.predictions)
    return lambda: evaluate_predictions(path, split, values.numbering, values.min_score)


def _model_evaluation(values: flags.FlagValues, split: Split) -> Callable[[], Evaluation]:
    # The networks' libraries take a second to import, and a file of predictions needs none.
    from opg.charting.model import Model
    from opg.evaluation.evaluate import evaluate

    model = Model(values.model, values.decoder, values.runtime)
    if given := {name: values[name].value for name in _CHARTING_FLAGS if values[name].present}:
        from opg.training.calibration.refit import refit

        decoder = given.setdefault("charting.decoder", model.decoder)
        if values.decoder not in (None, decoder):
            raise UsageError("--decoder and --charting.decoder disagree")
        model = refit(model, model.description.config.override(given).charting, split.read_val())
    # A chart on each core is faster than each chart on all. TensorFlow spreads its own work.
    workers = min(model.threads, len(split.studies)) if model.runtime == "litert" else 1
    return lambda: evaluate(model.with_threads(model.threads // workers), split, workers)


def _headlines(evaluation: Evaluation) -> str:
    numbers = evaluation.metrics
    prefix = "box_" if numbers["fa"] is None and "box_fa" in numbers else ""
    names = f"{prefix}ap50", f"{prefix}fa", "macro_auc"
    return ", ".join(f"{name} {'-' if numbers[name] is None else numbers[name]}" for name in names)
