"""Marks for review: the sites of a chart that a reader should check first, and why."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from opg import dentition

# Files hold both the reason and its sentence. Programs should go by the reason.
REASONS = {
    "number": "The number is uncertain.",
    "neighbour": "The tooth beside it may belong here.",
    "presence": "It is unclear whether a tooth is here.",
    "finding": "{finding} is uncertain.",
    "braces": "Braces here may look like a filling, or hide one.",
    "overlap": "Overlapping teeth here may look like a filling, or hide one.",
    "shared_work": "Dental work here may belong to another tooth.",
    "bare_root_filling": "A root filling without a filling or crown may be a drawn line.",
    "drawn_over": "A drawn line or letter hid part of this site, and was painted out.",
    "outside": "This site lies partly or wholly outside the picture.",
    "primary": "A primary tooth may be here, which the chart has no place for.",
    "uncharted": "A tooth seems to be here that has no outline.",
    "unsure": "The model is unsure here.",
}


@dataclasses.dataclass(frozen=True)
class Mark:
    """One reason to check one site. A site may have several."""

    fdi: int
    reason: str  # one of `REASONS`
    finding: str | None = None  # the one that is in doubt, unless the whole site is

    @property
    def text(self) -> str:
        """The reason as a sentence for the reader."""
        title = dentition.FINDING_TITLES.get(self.finding or "")
        return REASONS[self.reason].format(finding=f'"{title}"')

    def record(self) -> dict[str, Any]:
        """As in `<study>.json`."""
        return vars(self) | {"text": self.text}


def recorded_marks(record: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The marks in the content of a `<study>.json`. opg 0.1.0 stored only their sites."""
    if "marks" in record:
        return record["marks"]
    return [Mark(fdi, "unsure").record() for fdi in record["doubtful"]]


def texts_by_site(record: Mapping[str, Any]) -> dict[int, str]:
    """Why each marked site of a `<study>.json` is marked."""
    texts: dict[int, list[str]] = {}
    for mark in recorded_marks(record):
        texts.setdefault(mark["fdi"], []).append(mark["text"])
    return {fdi: " ".join(sentences) for fdi, sentences in texts.items()}
