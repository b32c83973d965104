"""The page that sets the ablation study beside the paper."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import opg
from opg import experiment
from opg.evaluation import published, report, tables
from opg.evaluation.groups import Group
from opg.files import write_whole
from opg.reproduction import picture, rows, verdicts
from opg.reproduction.rows import Row
from opg.reproduction.study import AblationStudy, TestSet
from opg.training.roles import assign_roles

_HEADLINES = {
    "ap50": "AP50",
    "da": "DA",
    "fa": "FA",
    "f1_missing": "F1 of missing",
    "macro_auc_without_implant": "AUC without implant",
}


def write_comparison(study: AblationStudy) -> Path:
    """Writes `comparison.md` and its figures, from the rows' stored results."""
    on_val = {row: study.group(row, study.val) for row in rows.DECODER_ROWS if study.val}
    baseline = verdicts.choose_baseline(on_val) if on_val else rows.ARGMAX_NMS
    page = [
        f"# `{study.experiment}` beside the paper",
        f"Written by `opg reproduce`, of opg {opg.__version__}. The data differ: the paper trained "
        "and tested on the UFBA-UESC radiographs with its dentists' labels, which were never "
        "published.",
        _design_section(study),
        _baseline_section(on_val, baseline),
        *(_test_section(study, test_set, baseline) for test_set in study.test_sets),
        picture.picture_section(study, baseline),
        _settings_section(study),
    ]
    path = study.output_dir / "comparison.md"
    write_whole(path, "\n\n".join(filter(None, page)) + "\n")
    return path


def _design_section(study: AblationStudy) -> str:
    main, few = (
        assign_roles(study.data.studies, next(study.runs(row)).config)
        for row in (rows.FULL, rows.FEW_FULL)
    )
    return (
        f"## The rows\n\nThe detector learns from {len(main.dense)} studies with outlines, and the "
        f"third stage also from {len(main.weak)} with weak labels, which say only which teeth are "
        f"missing. Each row with a third stage is the mean of {study.seeds} seeds of that stage. "
        "The control takes the same steps without the coherence loss L_DCR, and the shuffled row "
        "gives each weak study another one's labels.\n\n"
        f'In the rows "Few outlines", a small detector that sees no map has {len(few.dense)} '
        f"studies with outlines and {len(few.weak)} with weak labels. Their findings all come from "
        "the bundled U-Net, so only the numbering differs between them."
    )


def _baseline_section(on_val: Mapping[Row, Group], baseline: Row) -> str:
    choice = (
        "is the one of them with the higher AP50 plus FA on `val`"
        if on_val
        else "is the first of them, since there is no `val` to choose on"
    )
    sections = [
        "## The baseline",
        "The paper's row without coherence has about as many false teeth as missed ones, so it "
        "gave each object one number. `argmax_nms` and `agnostic_nms` do so, while `nms` lets an "
        f"object keep several. The claim is judged against **{baseline.title}**, which {choice}.",
    ]
    if on_val:
        lines = [
            [row.title, _decoder_settings(group), *_headline_cells(group)]
            for row, group in on_val.items()
        ]
        header = "On `val`", "Chosen there", *_HEADLINES.values()
        sections.append(tables.markdown_table(header, lines))
    return "\n\n".join(sections)


def _decoder_settings(group: Group) -> str:
    chosen = group.metrics["run"]["decoder_settings"]
    return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in chosen.items())


def _test_section(study: AblationStudy, test_set: TestSet, baseline: Row) -> str:
    groups = {row: study.group(row, test_set) for row in rows.ROWS}
    figures = report.write_figures(
        study.output_dir / test_set.name, groups[rows.FULL].evaluations[0]
    )
    as_published = {
        published.WITHOUT_COHERENCE if row == baseline else row.title: groups[row].metrics
        for row in rows.MAIN_ROWS
    }
    return "\n\n".join(
        [
            f"## On {tables.plain(test_set.name)}",
            tables.scope(groups[rows.FULL].metrics),
            "### The claims",
            verdicts.contrast_table(verdicts.claims(baseline), groups),
            verdicts.RULE,
            "### The other baselines, and the controls",
            verdicts.contrast_table(verdicts.controls(), groups),
            "### With few outlines",
            _headline_table(rows.FEW_OUTLINES_ROWS, groups),
            verdicts.contrast_table(verdicts.few_outlines(), groups),
            tables.paper_tables(as_published),
            *(f"![{name} of the full row](<{test_set.name}/{name}>)" for name in figures),
        ]
    )


def _headline_table(chosen: Sequence[Row], groups: Mapping[Row, Group]) -> str:
    lines = [[row.title, *_headline_cells(groups[row])] for row in chosen]
    table = tables.markdown_table(["Row", *_HEADLINES.values()], lines)
    return f"{table}\n\nPercent, ± the standard error, with the deviation between seeds."


def _headline_cells(group: Group) -> list[str]:
    return [tables.estimate(group.metrics, metric) for metric in _HEADLINES]


def _settings_section(study: AblationStudy) -> str:
    paper, few = experiment.load_experiment("paper"), next(study.runs(rows.FEW_FULL)).config
    differing = study.config.changes_from(paper).keys() | few.changes_from(paper).keys()
    lines = [
        [f"`{name}`", *(str(config.flat()[name]) for config in (paper, study.config, few))]
        for name in paper.flat()
        if name in differing
    ]
    header = "Setting", "`paper`", f"`{study.experiment}`", "Few outlines"
    return f"## Every setting that differs from `paper`\n\n{tables.markdown_table(header, lines)}"
