"""Judges the paper's claims by paired differences between rows."""

from collections.abc import Mapping

from opg.evaluation import published, tables
from opg.evaluation.groups import Difference, Group, paired_difference
from opg.evaluation.metrics import Evaluation
from opg.reproduction.rows import CONTROL

_METRICS = {"ap50": "AP50", "macro_auc": "AUC", "macro_auc_without_implant": "AUC without implant"}
RULE = (
    'A claim is "not reproduced" if the whole interval lies below the claimed gain, "reproduced" '
    'if it lies above 0 and reaches that gain, and otherwise "too small to tell". The intervals '
    "come from resampling the test studies, in pairs. Every row was trained with one seed, so "
    "they leave out how much another training would differ."
)


def verdict(gain: Difference, claimed: float) -> str:
    if gain.high < claimed:
        return "not reproduced"
    return "reproduced" if gain.low > 0 else "too small to tell"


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
    gain = paired_difference(Group([rows[row]]), Group([rows[baseline]]), metric)
    return [
        subject,
        f"{row} against {'the control' if baseline == CONTROL else baseline}",
        _METRICS[metric],
        f"{claimed:+.1f}" if claimed else "-",
        str(gain) if gain else "-",
        f"**{verdict(gain, claimed)}**" if gain and claimed else "-",
    ]
