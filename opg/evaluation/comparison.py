"""`opg compare`: sorts results into groups, and sets each beside the first and the paper."""

import collections
import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from opg.errors import OpgError
from opg.evaluation import groups, results, tables
from opg.evaluation.cross_validation import pool_folds
from opg.evaluation.groups import Difference, Group
from opg.evaluation.metrics import Evaluation, metric_names
from opg.evaluation.report import PAGE_FILE
from opg.files import write_whole
from opg.tables import write_table

_HEADLINES = ("ap50", "coco_ap", "fa", "box_fa", "macro_auc", "macro_f1")
_FEW_PATIENTS = 10
_INTERVALS = (
    "Percent. A difference is from the first row, with its paired 95% interval, and is bold where "
    "that excludes 0. Among this many metrics, about one in twenty does so by chance. The interval "
    "covers the resampling of the studies, and the spread between the seeds of a row that has "
    "several (SD). A row of one run leaves out how much another training would differ. "
    "† marks a metric for which a finding occurs in so few studies that the interval is too narrow."
)
_VERSION_1 = (
    "Some results are of format 1, which has intervals for `ap50` and the two mean AUCs only, and "
    "no digest. Their dataset's name and their counts of labels agree, but nothing proves that "
    "the studies and their order were the same. Evaluate those models again to be sure."
)


@dataclasses.dataclass(frozen=True, eq=False)
class _Row:
    """One method's line in the tables."""

    name: str
    group: Group
    differences: Mapping[str, Difference | None]  # from the first row, by metric


def write_comparison(folders: Sequence[Path], output_dir: Path) -> Path:
    """Writes `comparison.md` and `comparison.csv`, and gives the first's path."""
    if (output_dir / results.METRICS_FILE).exists():
        raise OpgError(f"{output_dir} holds an evaluation's own page. Choose another --output_dir")
    evaluations = {str(folder): results.read_numbers(folder) for folder in folders}
    folds = _cross_validations(evaluations)
    if folds:
        evaluations = {next(iter(each)): pool_folds(each) for each in folds}
    rows = _rows(evaluations)
    by_name = {tables.plain(row.name): row.group for row in rows}
    page = [
        f"# {next(iter(by_name))} beside other runs and the paper",
        tables.scope(rows[0].group.metrics),
        "## The runs",
        tables.runs_table({n: [e.metrics for e in g.evaluations] for n, g in by_name.items()}),
        _settings_section(by_name),
        _folds_section(folds),
        "## Every metric",
        *_notes(list(evaluations.values())),
        _metrics_table(rows),
        "## Beside the paper",
        tables.paper_tables({name: group.metrics for name, group in by_name.items()}, True),
    ]
    header = "row", "metric", "runs", "mean", "deviation", "difference", "low", "high"
    write_table(output_dir / "comparison.csv", header, _csv_rows(rows))
    write_whole(output_dir / PAGE_FILE, "\n\n".join(filter(None, page)) + "\n")
    return output_dir / PAGE_FILE


def _cross_validations(evaluations: Mapping[str, Evaluation]) -> list[dict[str, Evaluation]]:
    """The folds of each experiment and seed, by folder; nothing unless the folds differ."""
    folds = {folder: each.metrics["fold"] for folder, each in evaluations.items()}
    if len(set(folds.values())) == 1:
        return []
    if unfolded := [folder for folder, fold in folds.items() if not fold]:
        raise OpgError(f"{unfolded[0]} was evaluated without --fold, and the others with it")
    experiments = collections.defaultdict[str, dict[str, Evaluation]](dict)
    for folder, each in evaluations.items():
        run = each.metrics["run"]
        key = run["settings"], run.get("refitted"), each.metrics["runtime"]
        experiments[json.dumps(key, sort_keys=True)][folder] = each
    return list(experiments.values())


def _rows(evaluations: Mapping[str, Evaluation]) -> list[_Row]:
    (first_folder, first), *_ = evaluations.items()
    sets: list[dict[str, Evaluation]] = []
    for folder, each in evaluations.items():
        if cause := groups.data_mismatch(first, each):
            raise OpgError(f"{first_folder} and {folder} cannot be compared: {cause}")
        alike = (s for s in sets if all(_differ_in_seed_alone(each, other) for other in s.values()))
        if (found := next(alike, None)) is None:
            sets.append({folder: each})
        else:
            found[folder] = each
    made = [Group(each.values()) for each in sets]
    return [
        _Row(name, group, _differences(group, made[0]))
        for name, group in zip(_row_names(sets), made, strict=True)
    ]


def _differ_in_seed_alone(one: Evaluation, other: Evaluation) -> bool:
    def identity(each: Evaluation) -> tuple[object, ...]:
        run, numbers = each.metrics["run"], each.metrics
        settings = {k: v for k, v in run["settings"].items() if k not in groups.SEED_SETTINGS}
        training = run["steps"], run["training_digest"], run.get("refitted", False)
        return settings, training, numbers["runtime"], numbers["opg_version"]

    seeds = groups.seeds_of(one), groups.seeds_of(other)
    return all(seeds) and seeds[0] != seeds[1] and identity(one) == identity(other)


def _row_names(sets: Sequence[Mapping[str, Evaluation]]) -> list[str]:
    """Each set's first run, with the folder of its results where that name is not enough."""
    firsts = [next(iter(each.items())) for each in sets]
    runs = [evaluation.metrics["run"]["name"] for _, evaluation in firsts]
    folders = [Path(folder).resolve().name for folder, _ in firsts]
    if len(set(zip(runs, folders, strict=True))) < len(sets):
        folders = [Path(folder).as_posix() for folder, _ in firsts]
    return [
        run + f" in {folder}" * (runs.count(run) > 1) + f" ({len(each)} seeds)" * (len(each) > 1)
        for run, folder, each in zip(runs, folders, sets, strict=True)
    ]


def _differences(group: Group, first: Group) -> dict[str, Difference | None]:
    names = [] if group is first else metric_names(group.metrics)
    return {name: groups.paired_difference(group, first, name) for name in names}


def _settings_section(by_name: Mapping[str, Group]) -> str | None:
    settings = {n: s for n, g in by_name.items() if (s := g.metrics["run"]["settings"])}
    rows = [
        [f"`{name}`", *values]
        for name in dict.fromkeys(name for each in settings.values() for name in each)
        if name not in groups.SEED_SETTINGS
        and len(set(values := [str(each.get(name, "-")) for each in settings.values()])) > 1
    ]
    table = tables.markdown_table(["Setting", *settings], rows)
    return f"The settings that differ:\n\n{table}" if rows else None


def _folds_section(experiments: Sequence[Mapping[str, Evaluation]]) -> str | None:
    rows = [
        [tables.plain(each.metrics["run"]["name"]), each.metrics["fold"]]
        + [str(each.metrics["counts"]["studies"])]
        + [tables.estimate(each.metrics, name) for name in _HEADLINES]
        for folds in experiments
        for each in folds.values()
    ]
    header = "Run", "Fold", "Studies", *(f"`{name}`" for name in _HEADLINES)
    note = (
        "Percent, ± the standard error. All other tables pool an experiment's folds under its "
        "first run's name. Each study counts once, with the chart that it got in its own fold."
    )
    return f"## Each fold\n\n{tables.markdown_table(header, rows)}\n\n{note}" if rows else None


def _notes(evaluations: Sequence[Evaluation]) -> Iterator[str]:
    yield _INTERVALS
    counts = evaluations[0].metrics["counts"]
    if counts.get("patients", counts["studies"]) < _FEW_PATIENTS:
        yield f"**With fewer than {_FEW_PATIENTS} patients, these intervals are too narrow.**"
    if not all(each.outcomes for each in evaluations):
        yield _VERSION_1


def _metric_names(rows: Sequence[_Row]) -> list[str]:
    names = {name for row in rows for name in metric_names(row.group.metrics)}
    return [name for name in _HEADLINES if name in names] + sorted(names - set(_HEADLINES))


def _metrics_table(rows: Sequence[_Row]) -> str:
    header = ["Metric", tables.plain(rows[0].name)]
    for row in rows[1:]:
        header += tables.plain(row.name), "Difference"
    lines = []
    for metric in _metric_names(rows):
        lines.append([f"`{metric}`", _mean_cell(rows[0].group, metric)])
        for row in rows[1:]:
            lines[-1] += _mean_cell(row.group, metric), _difference_cell(row, rows[0], metric)
    return tables.markdown_table(header, lines)


def _mean_cell(group: Group, metric: str) -> str:
    mean, deviation = group.mean(metric), group.deviation(metric)
    if mean is None:
        return "-"
    return f"{mean:.2f}" + ("" if deviation is None else f" (SD {deviation:.2f})")


def _difference_cell(row: _Row, first: _Row, metric: str) -> str:
    if difference := row.differences.get(metric):
        if difference.rests_on_few_studies:
            return f"{difference} †"
        excludes_0 = round(difference.low, 2) > 0 or round(difference.high, 2) < 0
        return f"**{difference}**" if excludes_0 else str(difference)
    ours, theirs = row.group.mean(metric), first.group.mean(metric)
    return "-" if ours is None or theirs is None else f"{ours - theirs:+.2f}"


def _csv_rows(rows: Sequence[_Row]) -> Iterator[list[object]]:
    for row in rows:
        for metric in metric_names(row.group.metrics):
            difference = row.differences.get(metric)
            numbers = [row.group.mean(metric), row.group.deviation(metric)]
            numbers += dataclasses.astuple(difference)[:3] if difference else (None,) * 3
            cells = ["" if number is None else round(number, 2) for number in numbers]
            yield [row.name, metric, len(row.group.evaluations), *cells]
