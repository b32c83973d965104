"""The page and the figures of one evaluation."""

from collections.abc import Iterator
from pathlib import Path

from opg.evaluation import findings, metrics, per_study, results, tables, worst_studies
from opg.evaluation.metrics import Evaluation
from opg.files import write_whole

PAGE_FILE = "comparison.md"

_WORST_FILES = [f"worst_{rank + 1}.jpg" for rank in range(worst_studies.MAX_STUDIES)]
_PICTURES = ("roc.png", "iou.png", "numbers.png", *_WORST_FILES)


def write_report(folder: Path, evaluation: Evaluation) -> None:
    """All that `opg evaluate` writes."""
    if (folder / results.METRICS_FILE).exists():
        for stale in _PICTURES:
            (folder / stale).unlink(missing_ok=True)
    results.write_numbers(folder, evaluation)
    per_study.write_per_study(folder / "per_study.csv", evaluation.outcomes)
    numbers = evaluation.metrics
    name = tables.plain(numbers["run"]["name"])
    page = [
        f"# {name} beside the paper",
        tables.scope(numbers),
        tables.runs_table({name: [numbers]}),
        tables.paper_tables({name: numbers}),
        tables.further_table({name: numbers}),
        *tables.confidence_tables(numbers),
        *(f"![{file}]({file})" for file in write_figures(folder, evaluation)),
        *_error_sections(folder, evaluation),
    ]
    write_whole(folder / PAGE_FILE, "\n\n".join(filter(None, page)) + "\n")


def write_figures(folder: Path, evaluation: Evaluation) -> list[str]:
    """Draws those of the paper's figures that the labels allow, and gives their files' names."""
    from opg.evaluation import figures  # matplotlib takes a second to import

    truth, scores, _, weights = metrics.finding_arrays(evaluation.outcomes)
    drawn = {}
    if len(truth) and (bands := findings.roc_bands(truth, scores, weights)):
        drawn["roc.png"] = figures.roc_figure(evaluation.metrics, bands)
    if evaluation.metrics["counts"]["with_functional_map"]:
        drawn["iou.png"] = figures.iou_figure(evaluation.metrics)
    for name, content in drawn.items():
        write_whole(folder / name, content)
    return list(drawn)


def _error_sections(folder: Path, evaluation: Evaluation) -> Iterator[str]:
    """Writes the pictures of the errors, and gives the paragraphs that show them."""
    from opg.evaluation import figures

    yield "## The errors\n\n[per_study.csv](per_study.csv) has a row for each study."
    if (confusion := per_study.number_confusion(evaluation.outcomes)).any():
        write_whole(folder / "numbers.png", figures.confusion_figure(confusion))
        yield "![The confusion of numbers](numbers.png)"
    if evaluation.predictions and (worst := worst_studies.choose(evaluation.outcomes)):
        yield f"### The studies with the most errors\n\n{worst_studies.LEGEND}"
        for file, (name, errors) in zip(_WORST_FILES, worst, strict=False):
            write_whole(
                folder / file, worst_studies.draw_study(*evaluation.predictions[name], errors)
            )
            yield f"**Study {tables.plain(name)}**: {errors}.\n\n![Label and prediction]({file})"
