"""The paper's tables in Markdown, with our rows beside the published ones."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from opg import dentition
from opg.evaluation import published

Metrics = Mapping[str, Any]  # the content of a `metrics.json`

_ACROSS_DATASETS = (
    "Percent, ± the standard error. The published rows are of other radiographs and labels, "
    "so this is a comparison across datasets."
)
_OF_SEEDS = "A row with an SD is the mean of several seeds, and the SD is between them."
_PONTIC_COLUMNS = {"pontic_sensitivity": "Sensitivity", "pontic_precision": "Precision"}
_MARK_COLUMNS = {
    "sites_marked": "Sites marked",
    "wrong_cells_marked": "Wrong cells marked",
    "teeth_marked": "Teeth marked",
    "wrong_numbers_marked": "Wrong numbers marked",
}
_FURTHER_COLUMNS = {
    "coco_ap": "COCO's mask AP, IoU 0.5 to 0.95",
    "box_ap50": "Box AP at IoU 0.5",
    "box_fa": "Box FA",
}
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


def plain(text: str) -> str:
    """A user's name for something, which Markdown must not read as markup."""
    escaped = re.sub(r"([\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)
    return " ".join(escaped.split())


def scope(metrics: Metrics) -> str:
    """A few sentences on which studies were measured."""
    counts, fold = metrics["counts"], metrics["fold"]
    studies = f"{counts['studies']} studies"
    if counts.get("patients", counts["studies"]) < counts["studies"]:
        studies += f" of {counts['patients']} patients"
    if fold:
        fold = f", fold {fold}" if "/" in fold else f", in {fold} folds"
    sentences = [
        f"Split {plain(metrics['split'])} of {plain(metrics['dataset'])}{fold or ''}: {studies}.",
        f"Studies whose numbering is flagged ({counts['untrusted_numbering']} here) test "
        "segmentation only, so the other figures are of easier cases than a clinic's intake.",
    ]
    if by_box := counts.get("with_boxes", counts["with_outlines"]) - counts["with_outlines"]:
        sentences.append(f"Studies without sound masks ({by_box} here) are matched by box only.")
    return " ".join(sentences)


def runs_table(rows: Mapping[str, Sequence[Metrics]]) -> str:
    """What made each row, from the metrics of each of its runs."""
    lines = [[name, *_run_cells(each)] for name, runs in rows.items() for each in runs]
    header = "Row", "Run", "Seed", "Steps", "Decoder", "Runtime", "opg"
    table = markdown_table([*header, "Empty charts", "Trained on"], lines)
    return (
        f"{table}\n\nA study that was refused, or that a file of predictions lacks, counts as an "
        'empty chart. "Trained on" counts the studies here that the model had in `train` or `val`, '
        "which flatter it. A dash means that its images are not recorded, so any may be among them."
    )


def _run_cells(metrics: Metrics) -> list[str]:
    run, counts = metrics["run"], metrics["counts"]
    seed = run["seed"]
    if third := (run["settings"] or {}).get("weak_supervision.seed"):
        seed = f"{seed} (third stage {third})"
    steps = ", ".join(f"{stage} {count}" for stage, count in (run["steps"] or {}).items())
    seen = counts["seen_in_train"] + counts["seen_in_val"] if run["training_digest"] else None
    decoder = metrics["decoder"] and metrics["decoder"] + ", refitted" * run.get("refitted", False)
    made = decoder, metrics["runtime"], metrics["opg_version"]
    cells = run["name"], seed, steps or None, *made, counts["refused"], seen
    return ["-" if cell is None else plain(str(cell)) for cell in cells]


def estimate(metrics: Metrics, name: str) -> str:
    """A metric with its standard error and any deviation between seeds, or a dash."""
    if metrics.get(name) is None:
        return "-"
    error = metrics["standard_error"].get(name)
    deviation = metrics.get("deviation", {}).get(name)
    return (
        f"{metrics[name]:.1f}"
        + ("" if error is None else f" ± {error:.1f}")
        + ("" if deviation is None else f" (SD {deviation:.1f})")
    )


def paper_tables(ours: Mapping[str, Metrics], every_row: bool = False) -> str:
    """Every table that the labels allow. A row named as one of the paper's follows that row.

    Where the paper gives no ablation, the first of `ours` stands for all, unless `every_row`.
    """
    shown = ours if every_row else dict([next(iter(ours.items()))])
    sections = [
        _beside(published.TABLE_1, ours),
        _thresholds(*next(iter(ours.items()))),
        _beside(published.TABLE_2, ours),
        _beside(published.TABLE_3_SEGMENTATION, shown),
        _beside(published.TABLE_3_DETECTION, shown),
        _beside(published.MISSING_TEETH, shown),
        _functional_iou(shown),
    ]
    return "\n\n".join(filter(None, sections))


def further_table(ours: Mapping[str, Metrics]) -> str | None:
    """The metrics of objects that the paper does not have."""
    return _own_table("COCO's AP, and numbering by box", _FURTHER_COLUMNS, ours, "")


def confidence_tables(metrics: Metrics) -> list[str]:
    """Pontics, the marks for review and the calibration, as far as labels and scores allow."""
    sections = []
    for title, columns in ("Pontics", _PONTIC_COLUMNS), ("Marks for review", _MARK_COLUMNS):
        if names := [name for name in columns if metrics.get(name) is not None]:
            cells = [estimate(metrics, name) for name in names]
            table = markdown_table([columns[name] for name in names], [cells])
            sections.append(f"### {title}\n\n{table}\n\nPercent, ± the standard error.")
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
    return _section(table.title, body, ours, _ACROSS_DATASETS, _NOTES.get(table.title, ""))


def _own_table(
    title: str, columns: Mapping[str, str], ours: Mapping[str, Metrics], note: str
) -> str | None:
    if all(metrics.get(column) is None for metrics in ours.values() for column in columns):
        return None
    rows = ([name, *(estimate(each, column) for column in columns)] for name, each in ours.items())
    body = markdown_table(["Method", *columns.values()], rows)
    return _section(title, body, ours, "Percent, ± the standard error.", note)


def _section(title: str, body: str, ours: Mapping[str, Metrics], *notes: str) -> str:
    has_seeds = any("deviation" in metrics for metrics in ours.values())
    return f"### {title}\n\n{body}\n\n" + " ".join(filter(None, [*notes, _OF_SEEDS * has_seeds]))


def _published_cell(cell: published.Cell | None) -> str:
    if cell is None:
        return "-"
    return f"{cell[0]} ± {cell[1]}" if isinstance(cell, tuple) else str(cell)


def _thresholds(name: str, metrics: Metrics) -> str | None:
    counts = metrics["counts"]
    if not counts["with_findings"]:
        return None
    rows = [
        [
            dentition.FINDING_TITLES[finding],
            f"{counts['positive_sites'][finding]} in {counts['positive_studies'][finding]}",
            _published_cell(published.THRESHOLDS.get(finding)),
            f"{metrics['thresholds'][finding]:.2f}" if metrics["thresholds"] else "-",
            *(_interval(metrics, f"{m}_{finding}") for m in ("sensitivity", "specificity", "f1")),
        ]
        for finding in dentition.FINDINGS
    ]
    header = "Finding", "Positive sites in studies", "Published threshold", "Our threshold"
    return (
        "### Table 1: thresholds\n\n"
        + markdown_table([*header, "Sensitivity", "Specificity", "F1"], rows)
        + f"\n\nPercent, with 95% intervals, for {name}. Our thresholds were fixed on the model's "
        "own `val`; the published ones are of another dataset."
    )


def _interval(metrics: Metrics, name: str) -> str:
    if name not in metrics["interval_95"]:
        return "-"
    return "{:.1f} ({:.1f} to {:.1f})".format(metrics[name], *metrics["interval_95"][name])


def _functional_iou(ours: Mapping[str, Metrics]) -> str | None:
    columns = {f"iou_{f.name.lower()}": title for f, title in dentition.FUNCTION_TITLES.items()}
    note = "The paper shows its own only as a picture."
    return _own_table("Figure 3: IoU by functional class", columns, ours, note)
