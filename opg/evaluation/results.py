"""An evaluation as a folder of files."""

import re
from pathlib import Path

from opg.evaluation import tables
from opg.evaluation.metrics import FORMAT_VERSION, Evaluation
from opg.files import read_versioned, write_json, write_whole


def write_numbers(folder: Path, evaluation: Evaluation) -> None:
    """`metrics.json` comes last, so a folder that has it is whole."""
    write_json(folder / "resamples.json", evaluation.resamples, indent=None)
    write_json(folder / "metrics.json", evaluation.metrics)


def read_numbers(folder: Path) -> Evaluation:
    names = "metrics.json", "resamples.json"
    return Evaluation(*(read_versioned(folder / name, FORMAT_VERSION) for name in names))


def write_figures(folder: Path, evaluation: Evaluation) -> list[str]:
    """Draws the figures that the labels allow, and gives their files' names."""
    from opg.evaluation import figures  # matplotlib takes a second to import

    metrics, drawn = evaluation.metrics, {}
    if evaluation.resamples["roc"]:
        drawn["roc.png"] = figures.roc_figure(metrics, evaluation.resamples["roc"])
    if metrics["counts"]["with_functional_map"]:
        drawn["iou.png"] = figures.iou_figure(metrics)
    for name, content in drawn.items():
        write_whole(folder / name, content)
    return list(drawn)


def write_comparison(folder: Path, evaluation: Evaluation) -> None:
    """All that `opg evaluate` writes: the numbers, the figures and `comparison.md`."""
    metrics = evaluation.metrics
    model = _plain(metrics["model"]["name"])
    page = [
        f"# {model} beside the paper",
        scope(evaluation),
        tables.paper_tables({f"{model}, {metrics['decoder']}": metrics}),
        *tables.confidence_tables(metrics),
        *(f"![{name}]({name})" for name in write_figures(folder, evaluation)),
    ]
    write_whole(folder / "comparison.md", "\n\n".join(page) + "\n")
    write_numbers(folder, evaluation)


def scope(evaluation: Evaluation) -> str:
    """A sentence on which studies were measured."""
    metrics = evaluation.metrics
    counts = metrics["counts"]
    return (
        f"Split {_plain(metrics['split'])} of {_plain(metrics['dataset'])}: "
        f"{counts['studies']} studies, of which {counts['refused']} were refused and count as "
        f"empty charts. Studies whose numbering is flagged ({counts['untrusted_numbering']} here) "
        "test segmentation only, so the other figures are of easier cases than a clinic's intake."
    )


def _plain(text: str) -> str:
    """A user's name for something, which Markdown must not read as markup."""
    return re.sub(r"([\\`*\[\]<>|&\n])", r"\\\1", text)
