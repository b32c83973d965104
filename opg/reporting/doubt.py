"""Which sites of a chart a reader should check first."""

from collections.abc import Mapping
from typing import Any

_SURE_OBJECT = 0.7
_NEAR_THRESHOLD = 1.2  # A score within this factor of its threshold could have gone either way.


def doubtful_sites(record: Mapping[str, Any]) -> list[int]:
    """Those with an object that the detector is unsure of, or a finding near its threshold."""
    unsure = {each["fdi"] for each in record["objects"] if each["score"] < _SURE_OBJECT}
    near = {
        each["fdi"]
        for each in record["findings"]
        if each["finding"] != "missing"
        and 1 / _NEAR_THRESHOLD
        < each["score"] / record["thresholds"][each["finding"]]
        < _NEAR_THRESHOLD
    }
    return sorted(unsure | near)
