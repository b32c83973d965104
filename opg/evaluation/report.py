"""The page and the figures of one evaluation."""

from pathlib import Path

from opg.evaluation import findings, metrics, results, tables
from opg.evaluation.metrics import Evaluation
from opg.files import write_whole

PAGE_FILE = "comparison.md"


def write_report(folder: Path, evaluation: Evaluation) -> None:
    """All that `opg evaluate` writes."""
    results.write_numbers(folder, evaluation)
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
