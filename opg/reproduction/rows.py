"""The rows of the ablation study, each a run that shares the stages it has in common."""

import dataclasses
import logging
from pathlib import Path

from opg import experiment
from opg.charting.model import Model
from opg.config import Config
from opg.evaluation import published, results
from opg.evaluation.evaluate import evaluate
from opg.evaluation.split import read_split
from opg.training import run_folder
from opg.training.launch import Launch
from opg.training.run import train

CONTROL = "Control: the third stage without the coherence loss"

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Row:
    """A row's own settings are those in which its flagfile departs from `paper_cpu`."""

    name: str
    title: str

    def settings(self) -> dict[str, object]:
        if self.name == "full":
            return {}
        ours = experiment.load_experiment(f"paper_cpu_{self.name}")
        return ours.changes_from(experiment.load_experiment("paper_cpu"))


ROWS = (
    Row("full", published.FULL),
    Row("without_rl", published.WITHOUT_RL),
    Row("without_coherence", published.WITHOUT_COHERENCE),
    Row("without_segmentation", published.WITHOUT_SEGMENTATION),
    Row("control", CONTROL),
)


@dataclasses.dataclass(frozen=True)
class AblationStudy:
    """Every row of one experiment."""

    experiment: str
    config: Config  # the full row's
    data_dirs: list[Path]  # the first is trained on; all are tested on
    runs_dir: Path
    output_dir: Path

    def run_row(self, row: Row, launch: Launch) -> None:
        """Trains or resumes `row`, and measures it where its results are not current."""
        full = self.model_dir(ROWS[0])
        if row != ROWS[0] and (full / run_folder.SETTINGS_FILE).exists():
            launch = dataclasses.replace(launch, share_from=full)
        config, model_dir = self.config.override(row.settings()), self.model_dir(row)
        train(model_dir.name, config, self.data_dirs[0], model_dir, launch)
        model = Model(model_dir, runtime="tensorflow")  # The paper's networks were not quantised.
        for data_dir in self.data_dirs:
            folder = self.results_dir(row, data_dir)
            if _measured_model(folder) != model.description.id:
                results.write_numbers(folder, evaluate(model, read_split(data_dir, "test")))
                _log.info("%s: measured on %s", row.name, data_dir)

    def unmeasured_rows(self) -> list[str]:
        return [
            row.name
            for row in ROWS
            if not all(_measured_model(self.results_dir(row, each)) for each in self.data_dirs)
        ]

    def model_dir(self, row: Row) -> Path:
        return self.runs_dir / (
            self.experiment if row == ROWS[0] else f"{self.experiment}_{row.name}"
        )

    def results_dir(self, row: Row, data_dir: Path) -> Path:
        return self.output_dir / data_dir.resolve().name / row.name


def _measured_model(folder: Path) -> str | None:
    if not (folder / "metrics.json").exists():
        return None
    return results.read_numbers(folder).metrics["model"]["id"]
