"""The record of a chart folder: what was charted there, from what, and how."""

import contextlib
import dataclasses
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from opg.batch import journal_v1
from opg.batch.entry import Entry, Overview
from opg.batch.layout import JOURNAL_FILE
from opg.errors import OpgError

FORMAT_VERSION = 2

# Charts have a table of their own, so that listing the studies does not read them.
_TABLES = (
    "CREATE TABLE studies (arrival INTEGER PRIMARY KEY, study TEXT UNIQUE, entry TEXT)",
    "CREATE TABLE charts (study TEXT PRIMARY KEY, overview TEXT, record TEXT)",
    "CREATE TABLE run_files (name TEXT PRIMARY KEY, digest TEXT)",
)
_LOCK_WAIT_SECONDS = 120


class JournalReader:
    """Reads any format of the journal, as it was at one moment."""

    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self._folder, self._db = folder, db
        (self._version,) = db.execute("PRAGMA user_version").fetchone()
        if self._version > FORMAT_VERSION:
            raise OpgError(f"{folder}: these charts need a later version of opg")

    def entries(self) -> list[Entry]:
        """In the order in which the studies came."""
        if self._version < FORMAT_VERSION:
            return journal_v1.entries(self._db) if self._version else []
        rows = self._db.execute("SELECT entry FROM studies ORDER BY arrival").fetchall()
        return [Entry(**json.loads(entry)) for (entry,) in rows]

    def record(self, study: str) -> dict[str, Any]:
        """The content of `<study>.json`, or nothing if the study has no chart."""
        if self._version < FORMAT_VERSION:
            return journal_v1.record(self._db, study) if self._version else {}
        rows = self._db.execute("SELECT record FROM charts WHERE study = ?", [study]).fetchall()
        return json.loads(rows[0][0]) if rows else {}

    def overviews(self) -> dict[str, Overview]:
        """Of every chart, by study."""
        if self._version < FORMAT_VERSION:
            studies = sorted(entry.study for entry in self.entries() if entry.has_chart)
            return {study: Overview.of(self.record(study)) for study in studies}
        rows = self._db.execute("SELECT study, overview FROM charts ORDER BY study").fetchall()
        return {study: Overview(**json.loads(overview)) for study, overview in rows}

    def run_files(self) -> dict[str, str]:
        """The digest of each run file that opg wrote, by name. It is "" where it is not known."""
        if self._version < FORMAT_VERSION:
            return dict.fromkeys(journal_v1.run_files(self._folder) if self._version else (), "")
        return dict(self._db.execute("SELECT name, digest FROM run_files").fetchall())


class Journal(JournalReader):
    """Writes the journal, in its newest format. Each change is there whole or not at all."""

    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        super().__init__(folder, db)
        db.execute("PRAGMA secure_delete = ON")
        if self._version < FORMAT_VERSION:
            self._upgrade()

    def put_chart(self, entry: Entry, record: Mapping[str, Any]) -> None:
        with self._db:
            self._put(entry, record)

    def put_entries(self, entries: Iterable[Entry]) -> None:
        """Any chart of these studies stays."""
        with self._db:
            for entry in entries:
                self._put(entry, None)

    def delete(self, study: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM studies WHERE study = ?", [study])
            self._db.execute("DELETE FROM charts WHERE study = ?", [study])

    def compact(self) -> None:
        """Rewrites the file without its free pages, where deleted rows may linger."""
        self._db.execute("VACUUM")

    def put_run_file(self, name: str, digest: str) -> None:
        with self._db:
            self._db.execute("REPLACE INTO run_files VALUES (?, ?)", [name, digest])

    def _put(self, entry: Entry, record: Mapping[str, Any] | None) -> None:
        self._db.execute(
            "INSERT INTO studies (study, entry) VALUES (?, ?)"
            " ON CONFLICT (study) DO UPDATE SET entry = excluded.entry",
            [entry.study, json.dumps(dataclasses.asdict(entry))],
        )
        if record:
            row = [entry.study, json.dumps(vars(Overview.of(record))), json.dumps(record)]
            self._db.execute("REPLACE INTO charts VALUES (?, ?, ?)", row)

    def _upgrade(self) -> None:
        """From format 1, or from an empty file."""
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            for table in _TABLES:
                self._db.execute(table)
            for entry in self.entries():
                self._put(entry, self.record(entry.study))
            self._db.executemany("INSERT INTO run_files VALUES (?, ?)", self.run_files().items())
            self._db.execute("DROP TABLE IF EXISTS entries")
            self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        self._version = FORMAT_VERSION
        self.compact()


@contextlib.contextmanager
def read_journal(folder: Path) -> Iterator[JournalReader]:
    """A writer waits until the block ends, so keep it short."""
    if not (folder / JOURNAL_FILE).is_file():
        raise OpgError(f"{folder}: not a folder of charts (it has no {JOURNAL_FILE})")
    with _connect(folder) as db:
        db.execute("BEGIN")
        yield JournalReader(folder, db)


@contextlib.contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """For the one process that holds the folder's lock."""
    with _connect(folder) as db:
        yield Journal(folder, db)


@contextlib.contextmanager
def _connect(folder: Path) -> Iterator[sqlite3.Connection]:
    # SQLite's default rollback mode, unlike WAL, works on network drives and in read-only folders.
    try:
        with contextlib.closing(
            sqlite3.connect(folder / JOURNAL_FILE, timeout=_LOCK_WAIT_SECONDS)
        ) as db:
            yield db
    except sqlite3.Error as error:
        raise OpgError(f"{folder / JOURNAL_FILE}: {error}") from error
