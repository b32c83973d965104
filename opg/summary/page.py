"""`summary.html`: the tables as figures, in one file that loads nothing."""

import collections
import dataclasses
import math
from collections.abc import Iterator

import jinja2
import numpy as np

from opg import dentition
from opg.reporting.pages import TEMPLATES
from opg.summary import methods
from opg.summary.agreement import Agreement
from opg.summary.intervals import Estimate
from opg.summary.prevalence import MEASURES, Prevalence
from opg.summary.summary import EVERYONE, Summary

_SITES_A_MOUTH = len(dentition.SITES)
_TITLES = {"teeth": "Teeth"} | dentition.FINDING_TITLES
_PALE, _DARK = np.array([247, 251, 255]), np.array([8, 69, 148])  # RGB


@dataclasses.dataclass(frozen=True)
class _Panel:
    """One count's mean per patient in each group, on an axis from 0 to `end`."""

    title: str
    end: float
    observed: list[tuple[float, ...]]  # each a value and the ends of its interval
    corrected: list[tuple[float, ...] | None]


def render_page(summary: Summary) -> Iterator[str]:
    """The page's text, in parts."""
    assert TEMPLATES.loader
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader("opg.summary"), TEMPLATES.loader])
    everyone, paragraph = summary.prevalence[EVERYONE], methods.paragraph(summary)
    pairs: dict[tuple[str, str], dict[str, Agreement]] = collections.defaultdict(dict)
    for each in summary.agreement:
        pairs[each.reader_a, each.reader_b][each.finding] = each
    template = TEMPLATES.overlay(loader=loader).get_template("summary.html")
    return template.generate(
        summary=summary,
        everyone=everyone,
        is_corrected=_is_corrected(everyone),
        reviewed=sum(each.consensus is not None for each in summary.counted),
        panels=[_panel(summary, name) for name in _TITLES if name != "missing"],
        pairs=pairs,
        changes=collections.Counter((c.finding, c.appeared, c.plausible) for c in summary.changes),
        paragraph=paragraph,
        references=methods.references(paragraph),
        arches=dentition.ARCHES,
        count_titles=_TITLES,
        counted=methods.counted,
        cell=_cell,
        number=_number,
        shade=_shade,
        scale_end=lambda finding: _scale_end(everyone, finding),
    )


def _is_corrected(group: Prevalence) -> bool:
    """A group that was reviewed in full has nothing to correct."""
    return group.corrected is not None and group.sampled < group.patients


def _cell(estimate: Estimate, measure: str | int, finding: str) -> tuple[float, ...]:
    index = MEASURES.index(str(measure)), dentition.FINDING_INDEX[finding]
    return tuple(float(each[index]) for each in estimate)


def _panel(summary: Summary, name: str) -> _Panel:
    groups = summary.prevalence.values()
    observed = [_mean_count(group.observed, name) for group in groups]
    corrected = [
        _mean_count(group.corrected, name) if group.corrected and _is_corrected(group) else None
        for group in groups
    ]
    # A tiny group's interval would flatten all others, so it may run off the axis.
    means = np.nan_to_num([each[0] for each in observed + corrected if each])
    highs = np.nan_to_num([high for _, _, high in observed])
    reach = max(1.1 * means.max(), min(highs.max(), 2 * means.max()))
    end = next((end for end in (1, 2, 4, 6, 8, 12, 16, 24) if end >= reach), _SITES_A_MOUTH)
    return _Panel(_TITLES[name], end, observed, corrected)


def _mean_count(estimate: Estimate, name: str) -> tuple[float, ...]:
    if name == "teeth":
        value, low, high = (_SITES_A_MOUTH - each for each in _mean_count(estimate, "missing"))
        return value, high, low
    return tuple(_SITES_A_MOUTH * each for each in _cell(estimate, "all", name))


def _scale_end(group: Prevalence, finding: str) -> float:
    """The prevalence of the darkest shade: the highest at any site, rounded up to a tenth."""
    by_site = group.observed.value[:_SITES_A_MOUTH, dentition.FINDING_INDEX[finding]]
    return max(1, math.ceil(10 * np.nan_to_num(by_site).max())) / 10


def _shade(depth: float) -> str:
    """A CSS colour for a depth from 0 to 1."""
    if math.isnan(depth):
        return "none"
    return "#" + bytes(round(each) for each in _PALE + depth * (_DARK - _PALE)).hex()


def _number(value: float, digits: int = 1) -> str:
    return "\N{EN DASH}" if math.isnan(value) else f"{round(value, digits) + 0.0:.{digits}f}"
