"""A read-only view of the folder that `opg predict` writes."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from opg.batch.entry import CHARTED, FILE_GONE, FILE_REPLACED, Entry, Overview
from opg.batch.journal import read_journal
from opg.batch.layout import JOURNAL_FILE, REVIEWS_DIR, study_file
from opg.errors import OpgError

__all__ = ["REVIEWS_DIR", "ChartFolder", "Overview", "Study"]

_OUT_OF_DATE = "a run was interrupted before it had charted this again"


@dataclasses.dataclass(frozen=True)
class Study:
    """One row of `status.csv`."""

    name: str
    status: str  # "charted", "refused", "not read" or "unfinished"
    cause: str  # why there is no chart, or a remark on the chart
    path: Path | None  # None under `--key`, and if `replaced`
    pixel_digest: str
    pixel_digests: frozenset[str]  # also those that earlier versions gave, which reviews may name
    repeat_of: str  # the first charted study with the same pixels, or ""
    model: str  # its id
    opg_version: str
    suffixes: tuple[str, ...]  # of the files that were written for it
    relative_path: str = ""  # below the input folder; "" where `path` is None
    replaced: bool = False  # whether another radiograph has taken its file's place
    lost_its_file: bool = False  # whether the last run found the file gone, or `replaced`


class ChartFolder:
    """The studies as they were when it was opened. It holds no lock, and threads may share it."""

    def __init__(self, path: Path) -> None:
        self.path, self.reviews_dir = path, path / REVIEWS_DIR
        with read_journal(path) as journal:
            entries = journal.entries()
            self._stamp = self._journal_stamp()
        self.studies = {s.name: s for s in sorted(_studies(entries), key=lambda s: s.name)}
        self.keyed = any(not entry.path for entry in entries)  # whether `--key` was used

    def refreshed(self) -> "ChartFolder":
        """This view, or a new one if `opg predict` has written since."""
        return self if self._journal_stamp() == self._stamp else ChartFolder(self.path)

    def charted(self) -> list[Study]:
        """The studies that have a chart, repeats included, by name."""
        return [study for study in self.studies.values() if study.status == CHARTED]

    def record(self, name: str) -> dict[str, Any]:
        """A study's chart as in `<study>.json`, whether or not that file was written."""
        with read_journal(self.path) as journal:
            if record := journal.record(name):
                return record
        raise OpgError(f"{self.path}: no study named {name!r} is charted there")

    def overviews(self) -> dict[str, Overview]:
        """Of every charted study, by name."""
        with read_journal(self.path) as journal:
            found = journal.overviews()
        return {study.name: found[study.name] for study in self.charted() if study.name in found}

    def file(self, name: str, suffix: str) -> Path | None:
        """One of a study's files, if opg wrote it and it is still there."""
        study, path = self.studies.get(name), study_file(self.path, name, suffix)
        return path if study and suffix in study.suffixes and path.is_file() else None

    def _journal_stamp(self) -> tuple[int, int]:
        status = (self.path / JOURNAL_FILE).stat()
        return status.st_mtime_ns, status.st_size


def _studies(entries: Sequence[Entry]) -> Iterator[Study]:
    repeats = _repeats([entry for entry in entries if entry.has_chart])
    for entry in entries:
        replaced = entry.remark == FILE_REPLACED
        has_path = bool(entry.path) and not replaced
        remark = entry.remark or (_OUT_OF_DATE if entry.has_chart and not entry.recipe else "")
        yield Study(
            entry.study,
            entry.status,
            "; ".join(filter(None, [entry.cause, remark])),
            Path(entry.path) if has_path else None,
            entry.pixel_digest,
            frozenset(entry.pixel_digests),
            repeats.get(entry.study, ""),
            entry.model,
            entry.opg_version,
            tuple(entry.files),
            entry.relative_path if has_path else "",
            replaced,
            replaced or entry.remark == FILE_GONE,
        )


def _repeats(entries: Sequence[Entry]) -> dict[str, str]:
    """For each study whose pixels came earlier, the first study that had them."""
    current = {entry.pixel_digest for entry in entries}
    first_with: dict[str, str] = {}
    repeats = {}
    for entry in entries:
        digests = [digest for digest in entry.pixel_digests if digest in current]
        first = next((first_with[d] for d in digests if d in first_with), entry.study)
        for digest in digests:
            first_with.setdefault(digest, first)
        if first != entry.study:
            repeats[entry.study] = first
    return repeats
