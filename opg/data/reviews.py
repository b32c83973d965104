"""The review file: one reader's findings for one radiograph. See docs/review.md."""

import dataclasses
import datetime
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import opg
from opg import dentition
from opg.errors import OpgError
from opg.files import read_json, read_versioned

FORMAT_VERSION = 2
_KIND = "opg review"
_SHAPE = len(dentition.SITES), len(dentition.FINDINGS)


@dataclasses.dataclass(frozen=True, order=True)
class Sample:
    """The arguments of a random draw of radiographs."""

    size: int
    seed: int = 0


@dataclasses.dataclass(frozen=True, eq=False)
class NumberedOutline:
    """One of the model's outlines, under the number that the reader left it with."""

    kind: str  # "tooth" or "implant"
    fdi: int | None  # None if the reader removed it
    outline: np.ndarray  # float [points, 2]: x, y in the pixels of the upright original


@dataclasses.dataclass(frozen=True, eq=False)
class Review:
    """One save of a review, or of a settlement of the sites on which readers differ."""

    path: Path
    study: str
    pixel_digest: str  # of the radiograph that the reader saw
    mirrored: bool  # whether it was charted as mirrored
    reader: str  # empty if the file names none
    finished: bool
    saved_at: datetime.datetime
    positive: np.ndarray  # bool [32 sites, 6 findings]: the ticks
    unsure: np.ndarray  # bool [32 sites, 6 findings]: where the tick does not count
    covered: np.ndarray  # bool [32 sites]: those in the file. A settlement has only some.
    blind: bool = False  # whether every save was made with the model's findings hidden
    settles: bool = False
    sample: Sample | None = None  # the draw that the reader was working through
    model_id: str | None = None
    objects: tuple[NumberedOutline, ...] | None = None  # None if the reader saw no numbers
    history: tuple[Any, ...] = ()  # the page's steps to undo

    @property
    def findings(self) -> np.ndarray:
        """float [32 sites, 6 findings]: 1, 0, or NaN for unsure."""
        return np.where(self.unsure, np.nan, self.positive)

    @property
    def saved_at_text(self) -> str:
        """As in the file."""
        return self.saved_at.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def oriented(self, mirrored: bool) -> "Review":
        """The same findings on the same teeth, numbered for a chart that is `mirrored` or not."""
        if mirrored == self.mirrored:
            return self
        order = dentition.MIRRORED_SITE_ORDER
        objects = self.objects and tuple(
            dataclasses.replace(each, fdi=each.fdi and dentition.mirror_site(each.fdi))
            for each in self.objects
        )
        return dataclasses.replace(
            self,
            mirrored=mirrored,
            positive=self.positive[order],
            unsure=self.unsure[order],
            covered=self.covered[order],
            objects=objects,
            history=(),
        )


def heading(study: str, pixel_digest: str, mirrored: bool) -> dict[str, Any]:
    """The keys that say what a file is, and which radiograph it is about."""
    return {
        "format_version": FORMAT_VERSION,
        "kind": _KIND,
        "opg_version": opg.__version__,
        "study": study,
        "pixel_digest": pixel_digest,
        "mirrored": mirrored,
    }


def cell_records(positive: np.ndarray, unsure: np.ndarray) -> list[dict[str, Any]]:
    """The 192 cells as a file lists them, from two bool [32 sites, 6 findings]."""
    return [
        {"fdi": fdi, "finding": finding, "positive": bool(positive[site, column])}
        | ({"unsure": True} if unsure[site, column] else {})
        for site, fdi in enumerate(dentition.SITES)
        for column, finding in enumerate(dentition.FINDINGS)
    ]


def review_record(review: Review) -> dict[str, Any]:
    """The content of a review's file."""
    cells = cell_records(review.positive, review.unsure)
    findings = [cell for cell in cells if review.covered[dentition.SITE_INDEX[cell["fdi"]]]]
    return heading(review.study, review.pixel_digest, review.mirrored) | {
        "reader": review.reader,
        "reviewed": review.finished,
        "saved_at": review.saved_at_text,
        "blind": review.blind,
        "settles": review.settles,
        "sample": review.sample and vars(review.sample),
        "model_id": review.model_id,
        "findings": findings,
        "objects": review.objects
        and [vars(each) | {"outline": each.outline.tolist()} for each in review.objects],
        "history": review.history,
    }


def read_review(path: Path) -> Review | None:
    """A review of any version, or None for JSON of another kind, such as a chart."""
    record = read_json(path)
    if not isinstance(record, dict) or record.get("kind") != _KIND:
        return None
    if record.get("format_version") not in range(1, FORMAT_VERSION + 1):
        read_versioned(path, FORMAT_VERSION)  # It says what is wrong with the version.
    return parse_review(record, path)


def parse_review(record: Mapping[str, Any], path: Path) -> Review:
    """Version 1 lacks the keys that have a default here."""
    try:
        objects, sample = record.get("objects"), record.get("sample")
        return Review(
            path,
            str(record["study"]),
            str(record["pixel_digest"]),
            _truth(record["mirrored"]),
            (record.get("reader") or "").strip(),
            record["reviewed"] is True,
            _time(record["saved_at"]),
            *_cells(record["findings"]),
            blind=_truth(record.get("blind", False)),
            settles=_truth(record.get("settles", False)),
            sample=Sample(int(sample["size"]), int(sample["seed"])) if sample else None,
            model_id=record.get("model_id"),
            objects=None if objects is None else tuple(map(_numbered_outline, objects)),
            history=tuple(record.get("history", ())),
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise OpgError(f"{path}: a damaged review ({error!r})") from error


def _truth(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError(f"{value!r} is neither true nor false")
    return bool(value)


def _time(text: str) -> datetime.datetime:
    time = datetime.datetime.fromisoformat(text.replace("Z", "+00:00"))  # 3.10 reads no Z.
    utc = datetime.timezone.utc
    return time.astimezone(utc) if time.tzinfo else time.replace(tzinfo=utc)


def _cells(findings: list[dict[str, Any]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`positive`, `unsure` and `covered`. A cell that the file lacks is unsure."""
    sites = [dentition.SITE_INDEX[each["fdi"]] for each in findings]
    columns = [dentition.FINDING_INDEX[each["finding"]] for each in findings]
    positive, unsure = np.zeros(_SHAPE, bool), np.ones(_SHAPE, bool)
    positive[sites, columns] = [_truth(each["positive"]) for each in findings]
    unsure[sites, columns] = [_truth(each.get("unsure", False)) for each in findings]
    return positive, unsure, np.bincount(sites, minlength=len(dentition.SITES)) > 0


def _numbered_outline(record: Mapping[str, Any]) -> NumberedOutline:
    kind, fdi, outline = record["kind"], record["fdi"], np.array(record["outline"], float)
    if kind not in ("tooth", "implant") or not (fdi is None or fdi in dentition.SITE_INDEX):
        raise ValueError(f"no such object: {kind} {fdi}")
    if outline.shape[1:] != (2,) or not np.isfinite(outline).all():
        raise ValueError(f"the outline of {kind} {fdi} is not a list of points")
    return NumberedOutline(kind, fdi, outline)
