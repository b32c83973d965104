"""The file that a reader saves from a report: their own word on each finding."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from opg import dentition
from opg.errors import OpgError
from opg.files import read_json, read_versioned

FORMAT_VERSION = 1
_KIND = "opg review"


@dataclasses.dataclass(frozen=True, eq=False)
class Review:
    """One saved review."""

    path: Path
    study: str
    pixel_digest: str  # of the radiograph that the reader saw
    mirrored: bool
    reviewed: bool
    saved_at: str  # ISO 8601 in UTC, which sorts as text
    findings: np.ndarray  # float [32 sites, 6 findings]


def heading(study: str, pixel_digest: str, mirrored: bool) -> dict[str, Any]:
    """The report adds `reviewed`, `saved_at` and `findings` to this."""
    return {
        "format_version": FORMAT_VERSION,
        "kind": _KIND,
        "study": study,
        "pixel_digest": pixel_digest,
        "mirrored": mirrored,
    }


def read_review(path: Path) -> Review | None:
    """None for JSON of another kind, such as a chart."""
    record = read_json(path)
    if not isinstance(record, dict) or record.get("kind") != _KIND:
        return None
    record = read_versioned(path, FORMAT_VERSION)
    findings = np.full((len(dentition.SITES), len(dentition.FINDINGS)), np.nan)
    try:
        for each in record["findings"]:
            cell = dentition.SITE_INDEX[each["fdi"]], dentition.FINDING_INDEX[each["finding"]]
            findings[cell] = {True: 1, False: 0}[each["positive"]]
        fields = (
            record[key] for key in ("study", "pixel_digest", "mirrored", "reviewed", "saved_at")
        )
        study, digest, mirrored, reviewed, saved_at = fields
    except (KeyError, TypeError) as error:
        raise OpgError(f"{path}: a damaged review ({error!r})") from error
    return Review(path, study, digest, mirrored, reviewed is True, saved_at, findings)
