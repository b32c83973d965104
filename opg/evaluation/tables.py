"""The paper's tables in Markdown, with our rows beside the published ones."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from opg import dentition
from opg.evaluation import published

Metrics = Mapping[str, Any]  # the content of a `metrics.json`

_ACROSS_DATASETS = (
    "Percent, ± the standard error. The published rows are of other radiographs and labels, "
    "so this is a comparison across datasets."
)
_NOTES = {
    published.TABLE_2.title: (
        "DA is as printed, (TP + FN) / (TP + FN + FP), which ignores missed teeth."
    ),
    published.TABLE_3_DETECTION.title: "Our sensitivity and precision disregard numbers.",
    published.MISSING_TEETH.title: (
        "The published figures fit together only if 85% of sites are positive, "
        "so they probably count a present tooth as the positive."
    ),
}


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def estimate(metrics: Metrics, name: str) -> str:
    """A metric with its standard error, or a dash."""
    if metrics.get(name) is None:
        return "-"
    error = metrics["standard_error"].get(name)
    return f"{metrics[name]:.1f}" + ("" if error is None else f" ± {error:.1f}")


def paper_tables(ours: Mapping[str, Metrics]) -> str:
    """Every table that the labels allow. A row named as one of the paper's follows that row.

    The first of `ours` also stands for them all where the paper gives no ablation.
    """
    first = dict([next(iter(ours.items()))])
    sections = [
        _beside(published.TABLE_1, ours),
        _thresholds(*first.values()),
        _beside(published.TABLE_2, ours),
        _beside(published.TABLE_3_SEGMENTATION, first),
        _beside(published.TABLE_3_DETECTION, first),
        _beside(published.MISSING_TEETH, first),
        _functional_iou(*first.values()),
    ]
    return "\n\n".join(filter(None, sections))


def confidence_tables(metrics: Metrics) -> list[str]:
    """The marks for review and the calibration, as far as the labels and the scores allow."""
    sections = []
    if metrics.get("teeth_marked") is not None:
        cells = [estimate(metrics, name) for name in ("teeth_marked", "wrong_numbers_marked")]
        table = markdown_table(["Teeth marked", "Wrong numbers marked"], [cells])
        sections.append(f"### Marks for review\n\n{table}\n\nPercent, ± the standard error.")
    if metrics["reliability"]:
        rows = (
            ["{} to {}".format(*each["scores"]), str(each["cases"])]
            + [f"{each[name]:.1f}" for name in ("mean_score", "observed")]
            for each in metrics["reliability"]
        )
        errors = [estimate(metrics, f"calibration_error_{name}") for name in dentition.FINDINGS]
        sections += [
            "### Calibration",
            markdown_table(["Scores", "Cases", "Mean score", "Labelled positive"], rows),
            "Percent, over all findings. The expected calibration error of each:",
            markdown_table(list(dentition.FINDING_TITLES.values()), [errors]),
        ]
    return sections


def _beside(table: published.Table, ours: Mapping[str, Metrics]) -> str | None:
    rows = []
    for name in dict.fromkeys([*table.rows, *ours]):
        if name in table.rows:
            rows.append([name, "published", *map(_published_cell, table.rows[name])])
        if name in ours:
            rows.append([name, "**ours**", *(estimate(ours[name], c) for c in table.columns)])
    if all(metrics.get(column) is None for metrics in ours.values() for column in table.columns):
        return None
    body = markdown_table(["Method", "Source", *table.columns.values()], rows)
    return (
        f"### {table.title}\n\n{body}\n\n{_ACROSS_DATASETS} {_NOTES.get(table.title, '')}".strip()
    )


def _published_cell(cell: published.Cell | None) -> str:
    if cell is None:
        return "-"
    return f"{cell[0]} ± {cell[1]}" if isinstance(cell, tuple) else str(cell)


def _thresholds(metrics: Metrics) -> str | None:
    counts = metrics["counts"]
    if not counts["with_findings"]:
        return None
    rows = [
        [
            dentition.FINDING_TITLES[finding],
            f"{counts['positive_sites'][finding]} in {counts['positive_studies'][finding]}",
            _published_cell(published.THRESHOLDS.get(finding)),
            f"{metrics['thresholds'][finding]:.2f}",
            *(_interval(metrics, f"{m}_{finding}") for m in ("sensitivity", "specificity", "f1")),
        ]
        for finding in dentition.FINDINGS
    ]
    header = "Finding", "Positive sites in studies", "Published threshold", "Our threshold"
    return (
        "### Table 1: thresholds\n\n"
        + markdown_table([*header, "Sensitivity", "Specificity", "F1"], rows)
        + "\n\nPercent, with 95% intervals. Our thresholds were fixed on the model's own `val`; "
        "the published ones are of another dataset."
    )


def _interval(metrics: Metrics, name: str) -> str:
    if name not in metrics["interval_95"]:
        return "-"
    return "{:.1f} ({:.1f} to {:.1f})".format(metrics[name], *metrics["interval_95"][name])


def _functional_iou(metrics: Metrics) -> str | None:
    if not metrics["counts"]["with_functional_map"]:
        return None
    cells = [estimate(metrics, f"iou_{function.name.lower()}") for function in dentition.Function]
    return (
        "### Figure 3: IoU by functional class\n\n"
        + markdown_table(list(dentition.FUNCTION_TITLES.values()), [cells])
        + "\n\nPercent, ± the standard error. The paper shows its own only as a picture."
    )
