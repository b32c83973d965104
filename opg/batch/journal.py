"""The record of an output folder: what was charted there, from what, and how."""

import dataclasses
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from opg.errors import OpgError

JOURNAL_FILE = ".opg-journal.sqlite"
FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
class Entry:
    """What became of one input."""

    study: str
    path: str
    status: str  # "charted", "refused", or "unfinished" while its files are being written
    cause: str = ""
    relative_path: str = ""  # below the folder that was named
    file_digest: str = ""
    pixel_digest: str = ""
    model: str = ""
    recipe: str = ""  # all else that decides the chart
    suffixes: list[str] = dataclasses.field(default_factory=list)  # of the study's files here
    record: dict[str, Any] = dataclasses.field(default_factory=dict)  # as in `<study>.json`


class Journal:
    """A SQLite file, so that an entry is there whole or not at all, and none is held in memory."""

    def __init__(self, folder: Path) -> None:
        self._db = sqlite3.connect(folder / JOURNAL_FILE, isolation_level=None)
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise OpgError(f"{folder}: these charts need a later version of opg")
        self._db.execute("CREATE TABLE IF NOT EXISTS entries (study TEXT PRIMARY KEY, entry TEXT)")
        self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def __iter__(self) -> Iterator[Entry]:
        rows = self._db.execute("SELECT entry FROM entries ORDER BY study")
        return (Entry(**json.loads(entry)) for (entry,) in rows)

    def get(self, study: str) -> Entry | None:
        row = self._db.execute("SELECT entry FROM entries WHERE study = ?", [study]).fetchone()
        return Entry(**json.loads(row[0])) if row else None

    def put(self, entry: Entry) -> None:
        self._db.execute(
            "REPLACE INTO entries VALUES (?, ?)", [entry.study, json.dumps(vars(entry))]
        )

    def close(self) -> None:
        self._db.close()
