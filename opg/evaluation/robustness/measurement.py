"""Charts studies and their altered copies, and counts what changes."""

import dataclasses
import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from opg import dentition
from opg.chart import Chart
from opg.charting.model import Model
from opg.data.study import BRACES, LabelledObject, Study
from opg.evaluation.robustness.alterations import ALTERATIONS
from opg.outlines import outline_centre
from opg.reading.radiograph import read_radiograph

# A table's rows by name, each with its figures by name.
Table = dict[str, dict[str, float]]

_RESTORATION = dentition.FINDING_INDEX["restoration"]


@dataclasses.dataclass(frozen=True, eq=False)
class Change:
    """How a copy's chart differs from the original's. Cells are [32 sites, 6 findings]."""

    gained: np.ndarray
    lost: np.ndarray
    marked: np.ndarray  # bool [32 sites]: for review, in the copy's chart
    score_change: float  # the sum over cells of its size, which is steadier than a count
    refused: bool
    # Of a tooth that was moved: whether it is charted at its new place, and as impacted.
    moved: tuple[bool, bool] | None = None


def measure(model: Model, studies: Iterable[Study], names: Sequence[str]) -> tuple[Table, Table]:
    """The changes under each of the named alterations, and errors with and without real braces."""
    changes: dict[str, list[Change]] = {name: [] for name in names}
    charted = []
    for study in studies:
        pixels = read_radiograph(study.image_path).pixels
        original = model.chart(pixels, chart_anyway=True)
        if study.findings is not None:
            charted.append((BRACES in study.flags, study.findings, original.positive))
        teeth = [found for found in study.objects or () if found.kind == "tooth"]
        for name in names:
            # By name, so that a copy is the same whichever others are made.
            rng = np.random.default_rng(zlib.crc32(f"{study.name} {name}".encode()))
            if copy := ALTERATIONS[name](rng, pixels, teeth):
                chart = model.chart(copy.pixels, chart_anyway=True)
                control = original
                if copy.control is not None:
                    control = model.chart(copy.control, chart_anyway=True)
                changes[name].append(compare(control, chart, copy.impacted))
    groups = {
        name: [(truth, positive) for has, truth, positive in charted if has == wanted]
        for name, wanted in (("with braces", True), ("without braces", False))
    }
    return (
        {name: summarize_changes(each) for name, each in changes.items() if each},
        {
            name: summarize_errors(*map(np.array, zip(*g, strict=True)))
            for name, g in groups.items()
            if g
        },
    )


def compare(original: Chart, copy: Chart, impacted: LabelledObject | None = None) -> Change:
    """The site of a tooth that was made `impacted` is judged apart from the other cells."""
    counted = np.array([not impacted or fdi != impacted.fdi for fdi in dentition.SITES])[:, None]
    return Change(
        gained=counted & copy.positive & ~original.positive,
        lost=counted & ~copy.positive & original.positive,
        marked=np.isin(dentition.SITES, copy.doubtful),
        score_change=float(np.sum(counted * np.abs(copy.scores - original.scores))),
        refused=copy.objection is not None,
        moved=_judge_moved(copy, impacted) if impacted else None,
    )


def _judge_moved(chart: Chart, tooth: LabelledObject) -> tuple[bool, bool]:
    assert tooth.fdi is not None
    reach = np.ptp(np.concatenate(tooth.polygons), axis=0).max() / 4
    found = any(
        np.hypot(*(outline_centre(each.outline) - tooth.centre)) < reach
        for each in chart.objects
        if (each.kind, each.fdi) == ("tooth", tooth.fdi)
    )
    return found, found and chart.finding(tooth.fdi, "impacted").positive


def summarize_changes(changes: Sequence[Change]) -> dict[str, float]:
    """Cells are counted a study, and moved teeth in per cent. A refused copy counts as charted."""
    gained, lost = np.array([[each.gained, each.lost] for each in changes]).swapaxes(0, 1)
    marked = np.array([each.marked for each in changes])[..., None]
    count = len(changes)
    figures = {
        "studies": count,
        "refused": sum(each.refused for each in changes),
        "changed cells": (gained | lost).sum() / count,
        "unmarked": ((gained | lost) & ~marked).sum() / count,
        "fillings gained": gained[..., _RESTORATION].sum() / count,
        "fillings lost": lost[..., _RESTORATION].sum() / count,
        "score change": sum(each.score_change for each in changes) / count,
    }
    if moved := [each.moved for each in changes if each.moved]:
        figures["found %"], figures["found as impacted %"] = 100 * np.mean(moved, axis=0)
    return figures


def summarize_errors(truth: np.ndarray, positive: np.ndarray) -> dict[str, float]:
    """From [studies, 32 sites, 6 findings]. An unsure label, which is NaN, counts nowhere."""
    filled, charted = truth[..., _RESTORATION], positive[..., _RESTORATION]
    return {
        "studies": len(truth),
        "false fillings a study": charted[filled == 0].sum() / len(truth),
        "filling specificity %": _percent(~charted[filled == 0]),
        "filling sensitivity %": _percent(charted[filled == 1]),
        "specificity of all findings %": _percent(~positive[truth == 0]),
    }


def _percent(outcomes: np.ndarray) -> float:
    return 100 * outcomes.mean() if outcomes.size else np.nan
