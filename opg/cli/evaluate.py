"""usage: opg evaluate --data_dir DIR --split test --output_dir DIR

Writes metrics.json, and the paper's tables and figures with this model's numbers beside them.
"""

import logging
from pathlib import Path

from absl import flags

from opg.charting.model import Model
from opg.cli import shared_flags
from opg.evaluation import report
from opg.evaluation.evaluate import evaluate
from opg.evaluation.split import read_split

_log = logging.getLogger(__name__)


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define_folder(values, "data_dir", "A labelled dataset.")
    flags.DEFINE_string("split", "test", "The split to measure.", flag_values=values)
    shared_flags.define_folder(values, "output_dir", "Where the results go.")
    shared_flags.define_fold(values)
    shared_flags.define_model(values)
    shared_flags.define_decoder(values)
    shared_flags.define_runtime(values)


def run(values: flags.FlagValues) -> int:
    model, output_dir = Model(values.model, values.decoder, values.runtime), Path(values.output_dir)
    output_dir.mkdir(parents=True, exist_ok=True)
    split = read_split(Path(values.data_dir), values.split.lower(), shared_flags.fold_from(values))
    evaluation = evaluate(model, split)
    report.write_report(output_dir, evaluation)
    headlines = (
        f"{name} {'-' if (value := evaluation.metrics[name]) is None else value}"
        for name in ("ap50", "fa", "macro_auc")
    )
    _log.info("%s; see %s", ", ".join(headlines), output_dir / "comparison.md")
    return 0
