"""Trains and measures the rows of the ablation study, sharing all that they have in common."""

import dataclasses
import functools
import itertools
import logging
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from opg.charting import model_folder
from opg.charting.model import Model
from opg.config import Config
from opg.errors import OpgError
from opg.evaluation import results
from opg.evaluation.evaluate import evaluate
from opg.evaluation.groups import Group
from opg.evaluation.split import Split, read_split
from opg.reproduction import rows
from opg.reproduction.rows import Row
from opg.runtimes.networks import Networks
from opg.training import finishing, run_folder
from opg.training.launch import Launch
from opg.training.plan import NETWORK_STAGES
from opg.training.run import TrainingData, train

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class TestSet:
    """A split that rows are measured on, and the name of its results' folder."""

    name: str
    split: Split

    @functools.cached_property
    def digest(self) -> str:
        return self.split.digest()


@dataclasses.dataclass(frozen=True)
class RowRun:
    """One seed of a row."""

    name: str  # such as `control_seed1`
    config: Config
    model_dir: Path


@dataclasses.dataclass(frozen=True)
class AblationStudy:
    """Every row of one experiment."""

    experiment: str
    config: Config  # the full row's
    seeds: int
    data: TrainingData
    test_sets: Sequence[TestSet]  # The first is of the training data.
    runs_dir: Path
    output_dir: Path

    @functools.cached_property
    def val(self) -> TestSet | None:
        """Where the baseline is chosen."""
        if not any(study.split == "val" for study in self.data.studies):
            return None
        return TestSet(f"{self.test_sets[0].name}/val", read_split(self.data.folder, "val"))

    def runs(self, row: Row) -> Iterator[RowRun]:
        for config in row.configs(self.config, self.seeds):
            seed = config.weak_supervision.seed
            suffix = f"_seed{seed}" if seed else ""
            stem = self.experiment if row == rows.FULL else f"{self.experiment}_{row.name}"
            yield RowRun(row.name + suffix, config, self.runs_dir / (stem + suffix))

    def run_rows(self, chosen: Sequence[Row], launch: Launch) -> None:
        """Trains or resumes each run, and measures it where its results are not current."""
        # Several commands may run other rows at once, so each has a cache of its own.
        self.runs_dir.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".outputs-", dir=self.runs_dir) as cache_dir:
            for row in sorted(chosen, key=lambda row: row != rows.first_of_its_kind(row)):
                for run in self.runs(row):
                    self._train(row, run, launch, Path(cache_dir))
                    self._measure(row, run, Path(cache_dir))

    def unmeasured_rows(self) -> list[str]:
        """Those with a result that is absent, or of other labels or settings."""
        return [
            row.name
            for row in rows.ROWS
            if not all(self._is_current(r, s) for r in self.runs(row) for s in self._sets_of(row))
        ]

    def group(self, row: Row, test_set: TestSet) -> Group:
        """The results of all the row's seeds."""
        return Group(results.read_numbers(self._results_dir(r, test_set)) for r in self.runs(row))

    def _train(self, row: Row, run: RowRun, launch: Launch, cache_dir: Path) -> None:
        def finish(trained: finishing.TrainedRun) -> model_folder.ModelDescription:
            networks = _shared_networks(run.model_dir, trained.plan.config, cache_dir)
            first = next(self.runs(rows.first_of_its_kind(row))).model_dir
            if not (first / model_folder.DESCRIPTION_FILE).exists():
                return finishing.calibrated(trained, networks)
            # Fitting the decoders that this row does not use would take most of its time.
            fallback, own = model_folder.read_description(first), [run.config.charting.decoder]
            return finishing.calibrated(trained, networks, fallback, own)

        others = (path.parent for path in self.runs_dir.glob(f"*/{run_folder.SETTINGS_FILE}"))
        launch = dataclasses.replace(launch, share_from=(*launch.share_from, *sorted(others)))
        train(run.model_dir.name, run.config, self.data, run.model_dir, launch, finish=finish)

    def _measure(self, row: Row, run: RowRun, cache_dir: Path) -> None:
        if stale := [each for each in self._sets_of(row) if not self._is_current(run, each)]:
            config = model_folder.read_description(run.model_dir).config
            networks = _shared_networks(run.model_dir, config, cache_dir)
            model = Model(run.model_dir, runtime="tensorflow", networks=networks)
            for each in stale:
                results.write_numbers(self._results_dir(run, each), evaluate(model, each.split))
                _log.info("%s: measured on %s", run.name, each.name)

    def _sets_of(self, row: Row) -> list[TestSet]:
        return [*self.test_sets, *([self.val] if self.val and row in rows.DECODER_ROWS else [])]

    def _results_dir(self, run: RowRun, test_set: TestSet) -> Path:
        return self.output_dir / test_set.name / run.name

    def _is_current(self, run: RowRun, test_set: TestSet) -> bool:
        try:
            metrics = results.read_numbers(self._results_dir(run, test_set)).metrics
        except OpgError:
            return False
        if metrics["data_digest"] != test_set.digest:
            return False
        if (run.model_dir / model_folder.DESCRIPTION_FILE).exists():
            return metrics["model"]["id"] == model_folder.read_description(run.model_dir).id
        # Only the results are here, as when they were copied from a cluster. A network that was
        # not trained has the settings of the model that lent it.
        lent = tuple(stage for stage in NETWORK_STAGES if stage not in metrics["run"]["steps"])
        changes = run.config.changes_from(Config().override(metrics["run"]["settings"]))
        return all(name.startswith(lent) for name in changes)


def read_test_sets(data_dirs: Sequence[Path], split: str) -> list[TestSet]:
    """Each is named for its folder, with as many parents as tell it from the others."""
    folders = list(dict.fromkeys(folder.resolve() for folder in data_dirs))
    test_sets = []
    for folder in folders:
        others = [other.parts for other in folders if other != folder]
        depth = next(
            n for n in itertools.count(1) if folder.parts[-n:] not in (p[-n:] for p in others)
        )
        name = "_".join(folder.relative_to(folder.anchor).parts[-depth:])
        test_sets.append(TestSet(name, read_split(folder, split)))
    return test_sets


def _shared_networks(model_dir: Path, config: Config, cache_dir: Path) -> Networks:
    from opg.reproduction.shared_outputs import SharedNetworks  # imports TensorFlow

    return SharedNetworks(model_dir, config, cache_dir)
