"""Judges the paper's claims by paired differences between rows."""

import dataclasses
from collections.abc import Mapping, Sequence

from opg.evaluation import published, tables
from opg.evaluation.groups import Difference, Group, paired_difference
from opg.reproduction import rows
from opg.reproduction.rows import Row

_METRICS = {
    "ap50": "AP50",
    "fa": "FA",
    "macro_auc": "AUC",
    "macro_auc_without_implant": "AUC without implant",
}
RULE = (
    'A claim is "reproduced" if the whole 95% interval of our gain lies above 0 and reaches the '
    'published gain. It is a "smaller gain" if the interval lies between 0 and that gain, "not '
    'reproduced" if it includes 0 or less and lies below that gain, and "too small to tell" if it '
    "includes both. The intervals cover the resampling of the test studies, in pairs, and the "
    "spread between the third stage's seeds. The first two stages have one seed, so the intervals "
    "leave out how much another detector would differ."
)


@dataclasses.dataclass(frozen=True)
class Contrast:
    """One row's lead over another, and the lead that the paper claims, if it has both rows."""

    subject: str
    row: Row
    baseline: Row
    metric: str
    claimed: float | None = None


def verdict(gain: Difference, claimed: float) -> str:
    """Applies `RULE`."""
    if gain.low > 0:
        return "reproduced" if gain.high >= claimed else "smaller gain"
    return "too small to tell" if gain.high >= claimed else "not reproduced"


def choose_baseline(on_val: Mapping[Row, Group]) -> Row:
    """The better of the baselines with one number an object, as their thresholds were chosen."""
    return max(
        rows.ONE_NUMBER_BASELINES,
        key=lambda row: sum(on_val[row].mean(metric) or 0 for metric in ("ap50", "fa")),
    )


def claims(baseline: Row) -> list[Contrast]:
    """The paper's claims, with `baseline` as its row without coherence."""
    by_title = {row.title: row for row in rows.ROWS} | {published.WITHOUT_COHERENCE: baseline}
    return [
        Contrast(each.subject, by_title[each.row], by_title[each.baseline], each.metric, each.gain)
        for each in published.CLAIMS
    ]


def controls() -> list[Contrast]:
    """Coherence against every baseline, and weak supervision against its two controls."""
    pairs = [("Dental coherence", rows.WITHOUT_RL, other) for other in rows.DECODER_ROWS[1:]]
    pairs += [("Weak supervision", rows.FULL, other) for other in (rows.CONTROL, rows.SHUFFLED)]
    return [Contrast(*pair, metric) for pair in pairs for metric in ("ap50", "fa")]


def few_outlines() -> list[Contrast]:
    """Weak supervision where it has room to help, against no third stage and the two controls."""
    return [
        Contrast("Weak supervision", rows.FEW_FULL, other, metric)
        for other in rows.FEW_OUTLINES_ROWS[1:]
        for metric in ("ap50", "fa", "macro_auc_without_implant")
    ]


def contrast_table(contrasts: Sequence[Contrast], groups: Mapping[Row, Group]) -> str:
    header = ["Subject", "Row", "Against", "Metric", "Our gain (95% interval)"]
    if contrasts[0].claimed:
        header += "Published gain", "Verdict"
    return tables.markdown_table(header, [_line(each, groups) for each in contrasts])


def _line(contrast: Contrast, groups: Mapping[Row, Group]) -> list[str]:
    gain = paired_difference(groups[contrast.row], groups[contrast.baseline], contrast.metric)
    line = [contrast.subject, contrast.row.title, contrast.baseline.title]
    line += _METRICS[contrast.metric], str(gain) if gain else "-"
    if claimed := contrast.claimed:
        line += f"{claimed:+.1f}", f"**{verdict(gain, claimed)}**" if gain else "-"
    return line
