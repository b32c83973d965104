"""A read-only view of the folder that `opg predict` writes."""

import contextlib
import dataclasses
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from opg import dentition
from opg.batch.journal import FORMAT_VERSION, JOURNAL_FILE, Entry
from opg.errors import OpgError

REVIEWS_DIR = "reviews"


@dataclasses.dataclass(frozen=True)
class Study:
    """One row of `status.csv`."""

    name: str
    status: str  # "charted", "refused", "not read" or "unfinished"
    cause: str  # why there is no chart, or a remark on the chart
    path: Path | None  # None under `--key`, or if another radiograph has taken the file's place
    pixel_digest: str
    pixel_digests: frozenset[str]  # also those that earlier versions gave, which reviews may name
    repeat_of: str  # the first charted study with the same pixels, or ""
    model: str  # its id
    opg_version: str
    suffixes: tuple[str, ...]  # of the files that were written for it


@dataclasses.dataclass(frozen=True)
class Overview:
    """A chart without its scores and outlines."""

    positive: dict[str, list[int]]  # FDI numbers, by finding
    doubtful: list[int]
    mirrored: bool
    charted_despite: str | None


class ChartFolder:
    """The studies as they were when it was opened. It holds no lock, and threads may share it."""

    def __init__(self, path: Path) -> None:
        if not (path / JOURNAL_FILE).is_file():
            raise OpgError(f"{path}: not a folder of charts (it has no {JOURNAL_FILE})")
        self.path, self.reviews_dir = path, path / REVIEWS_DIR
        self._stamp = self._journal_stamp()
        head = """substr(entry, 1, instr(entry, ', "record": ') - 1) || '}'"""
        rows = self._query(f"SELECT {head} FROM entries ORDER BY study")
        self.studies = {s.name: s for s in _studies([Entry(**json.loads(e)) for (e,) in rows])}
        self.keyed = False  # whether its studies have pseudonyms, from `--key`

    def refreshed(self) -> "ChartFolder":
        """This view, or a new one if `opg predict` has written since."""
        return self if self._journal_stamp() == self._stamp else ChartFolder(self.path)

    def charted(self) -> list[Study]:
        """The studies that have a chart, repeats included, by name."""
        return [study for study in self.studies.values() if study.status == "charted"]

    def record(self, name: str) -> dict[str, Any]:
        """A study's chart as in `<study>.json`, whether or not that file was written."""
        rows = self._query("SELECT entry FROM entries WHERE study = ?", name)
        if not rows or not (record := json.loads(rows[0][0])["record"]):
            raise OpgError(f"{self.path}: no study named {name!r} is charted there")
        return record

    def overviews(self) -> dict[str, Overview]:
        """Of every charted study, by name."""
        return {study.name: _overview(self.record(study.name)) for study in self.charted()}

    def file(self, name: str, suffix: str) -> Path | None:
        """One of a study's files, if opg wrote it and it is still there."""
        study, path = self.studies.get(name), self.path / f"{name}.{suffix}"
        return path if study and suffix in study.suffixes and path.is_file() else None

    def _journal_stamp(self) -> tuple[int, int]:
        status = (self.path / JOURNAL_FILE).stat()
        return status.st_mtime_ns, status.st_size

    def _query(self, sql: str, *values: str) -> list[Any]:
        try:
            with contextlib.closing(sqlite3.connect(self.path / JOURNAL_FILE, timeout=60)) as db:
                if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                    raise OpgError(f"{self.path}: these charts need a later version of opg")
                return db.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise OpgError(f"{self.path / JOURNAL_FILE}: {error}") from error


def _studies(entries: list[Entry]) -> Iterator[Study]:
    first_with: dict[str, str] = {}
    for entry in entries:
        first = first_with.setdefault(entry.pixel_digest or entry.study, entry.study)
        yield Study(
            entry.study,
            entry.status,
            entry.cause,
            Path(entry.path),
            entry.pixel_digest,
            frozenset(filter(None, [entry.pixel_digest])),
            "" if first == entry.study else first,
            entry.model,
            entry.recipe.partition(" ")[0],
            tuple(entry.suffixes),
        )


def _overview(record: dict[str, Any]) -> Overview:
    positive: dict[str, list[int]] = {finding: [] for finding in dentition.FINDINGS}
    for each in record["findings"]:
        if each["positive"]:
            positive[each["finding"]].append(each["fdi"])
    return Overview(
        positive, record["doubtful"], record["orientation"]["mirrored"], record["charted_despite"]
    )
