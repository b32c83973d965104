"""Which sites of a chart a reader should check first."""

from collections.abc import Mapping
from typing import Any

_SURE_OBJECT = 0.93  # With the rule below, this marks about 15% of the teeth of `val`.
_SURE_GAP = 0.8
_NEAR_THRESHOLD = 1.2  # A score whose odds are within this factor could have gone either way.


def doubtful_sites(record: Mapping[str, Any]) -> list[int]:
    """Those with an object that the detector is unsure of, or a finding near its threshold."""
    unsure = {each["fdi"] for each in record["objects"] if each["score"] < _SURE_OBJECT}
    near = {
        each["fdi"]
        for each in record["findings"]
        if _is_near(each["score"], record["thresholds"][each["finding"]], each["finding"])
    }
    return sorted(unsure | near)


def _is_near(score: float, threshold: float, finding: str) -> bool:
    if finding == "missing" and score >= threshold:
        return score < _SURE_GAP  # An empty site has no object to be unsure of.
    ours, even = score * (1 - threshold), threshold * (1 - score)
    return even / _NEAR_THRESHOLD < ours < even * _NEAR_THRESHOLD
