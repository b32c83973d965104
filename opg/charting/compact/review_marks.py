"""Marks the sites at which the most errors are expected, and says which doubts that rests on.

A site's risk is the sum of its doubts, in wrong cells. The calibration sets the risk from which a
site is marked.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from opg import dentition
from opg.chart import ChartObject
from opg.charting.compact.lookalikes import CAUSES
from opg.charting.compact.probabilities import Evidence
from opg.marks import Mark

MARK = "mark"  # the key of that risk among a model's thresholds
USUAL_RISK = 0.5  # for a model that was calibrated without it
MAX_RISK = 1.0  # so that a doubt of this size is always marked

_NEAR_THRESHOLD = 0.35  # A cell that is so likely to be wrong may flip at the slightest change.
_NEIGHBOUR_SHARE = 0.25  # of what a neighbour puts at stake, as chosen on `val`
_SHARE_OF_LARGEST = 0.5  # A smaller doubt than this adds to a site's risk, but is not named.
_RESTORATION = dentition.FINDING_INDEX["restoration"]

# Each doubt [32 sites], by the reason and the finding of its mark.
Doubts = dict[tuple[str, str | None], np.ndarray]


def site_doubts(
    evidence: Evidence,
    objects: Sequence[ChartObject],
    scores: np.ndarray,
    thresholds: Mapping[str, float],
) -> Doubts:
    """From one study's rescored `objects` and its `scores` [32 sites, 6 findings]."""
    positive = scores >= [thresholds[name] for name in dentition.FINDINGS]
    _, _, crowned, restored, root_filled, _ = positive.T
    wrong = np.where(positive, 1 - scores, scores)
    wrong[wrong >= _NEAR_THRESHOLD] = MAX_RISK
    misnumbered = np.zeros(len(dentition.SITES))
    for each in objects:
        site = dentition.SITE_INDEX[each.fdi]
        misnumbered[site] = max(misnumbered[site], 1 - each.score)
    # A misnumbered tooth belongs on either side of its site, and would bring its findings there.
    at_stake = dentition.ADJACENT * (positive[:, None] != positive).sum(axis=2)
    lookalikes = evidence.lookalikes.T @ evidence.charted[:, 0] * wrong[:, _RESTORATION]
    return {
        ("number", None): misnumbered * (1 + at_stake.sum(axis=1) / dentition.ADJACENT.sum(axis=1)),
        ("neighbour", None): _NEIGHBOUR_SHARE * at_stake @ misnumbered,
        ("presence", "missing"): wrong[:, 0],
        **{("finding", name): wrong[:, n] for name, n in dentition.FINDING_INDEX.items() if n},
        **{(cause, "restoration"): doubt for cause, doubt in zip(CAUSES, lookalikes, strict=True)},
        ("shared_work", None): evidence.contested @ evidence.charted[:, 0],
        # A canal is filled through the crown, so this is often a drawn line or a wire.
        ("bare_root_filling", "root_filled"): 1.0 * (root_filled & ~crowned & ~restored),
    }


def site_risks(doubts: Doubts) -> np.ndarray:
    """[32 sites]."""
    return np.sum(list(doubts.values()), axis=0)


def marks_for(doubts: Doubts, thresholds: Mapping[str, float]) -> list[Mark]:
    """By site, and then the largest doubt first."""
    min_risk = thresholds.get(MARK, USUAL_RISK)
    reasons, table = list(doubts), np.column_stack(list(doubts.values()))
    return [
        Mark(fdi, *reasons[n])
        for fdi, row, risk in zip(dentition.SITES, table, site_risks(doubts), strict=True)
        if risk >= min_risk
        for n in np.argsort(-row, kind="stable")
        if row[n] >= min(_SHARE_OF_LARGEST * row.max(), min_risk)
    ]
