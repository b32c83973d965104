"""Judges the paper's claims by paired differences between rows."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from opg.evaluation import bootstrap, published, tables
from opg.evaluation.metrics import Evaluation
from opg.reproduction.rows import CONTROL

_METRICS = {"ap50": "AP50", "macro_auc": "AUC", "macro_auc_without_implant": "AUC without implant"}
RULE = (
    'A claim is "not reproduced" if the whole interval lies below the claimed gain, "reproduced" '
    'if it lies above 0 and reaches that gain, and otherwise "too small to tell". The intervals '
    "come from resampling the test studies, in pairs. Every row was trained with one seed, so "
    "they leave out how much another training would differ."
)


@dataclasses.dataclass(frozen=True)
class Difference:
    """One row's lead over another, with its 95% interval."""

    value: float
    low: float
    high: float

    def verdict(self, claimed: float) -> str:
        if self.high < claimed:
            return "not reproduced"
        return "reproduced" if self.low > 0 else "too small to tell"


def paired_difference(row: Evaluation, baseline: Evaluation, metric: str) -> Difference | None:
    """Both were measured on the same resamples of the same studies."""
    ours, theirs = (
        np.array(e.resamples["values"].get(metric, [None]), float) for e in (row, baseline)
    )
    spread = bootstrap.spread(ours - theirs)
    return Difference(ours[0] - theirs[0], *spread[1:]) if spread else None


def verdict_table(rows: Mapping[str, Evaluation]) -> str:
    """The paper's claims, then the same differences against our control. `rows` are by title."""
    lines = [
        _line(rows, claim.subject, claim.row, claim.baseline, claim.metric, claim.gain)
        for claim in published.CLAIMS
    ]
    lines += [
        _line(rows, "Weak supervision", published.FULL, baseline, metric, None)
        for baseline, metric in (
            (published.WITHOUT_RL, "macro_auc_without_implant"),
            (CONTROL, "ap50"),
            (CONTROL, "macro_auc"),
        )
    ]
    header = "Claim", "Rows", "Metric", "Published gain", "Our gain (95% interval)", "Verdict"
    return f"{tables.markdown_table(header, lines)}\n\n{RULE}"


def _line(
    rows: Mapping[str, Evaluation],
    subject: str,
    row: str,
    baseline: str,
    metric: str,
    claimed: float | None,
) -> list[str]:
    gain = paired_difference(rows[row], rows[baseline], metric)
    return [
        subject,
        f"{row} against {'the control' if baseline == CONTROL else baseline}",
        _METRICS[metric],
        f"{claimed:+.1f}" if claimed else "-",
        f"{gain.value:+.2f} ({gain.low:+.2f} to {gain.high:+.2f})" if gain else "-",
        f"**{gain.verdict(claimed)}**" if gain and claimed else "-",
    ]
