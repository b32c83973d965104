"""Reads the journal's format 1: one table of JSON objects, each ending with its chart."""

import json
import sqlite3
from pathlib import Path
from typing import Any

from opg.batch import layout
from opg.batch.entry import Entry

# Format 1 did not list the run files that it wrote, so they are known by this early text.
_RUN_FILE_MARKS = {
    layout.STATUS_FILE: b"path,study,status,cause,repeat_of,model",
    layout.FINDINGS_FILE: b"study,fdi,finding,score,positive,area",
    layout.INDEX_FILE: b"<h2>Studies, the least certain first</h2>",
    layout.COCO_FILE: b'{"info": {}, "licenses": [], "categories": ',
}
_MARK_BYTES = 1 << 14


def entries(db: sqlite3.Connection) -> list[Entry]:
    """Cuts each chart off before parsing. Inside a JSON string, the quotes would be escaped."""
    head = """substr(entry, 1, instr(entry, ', "record": ') - 1) || '}'"""
    rows = db.execute(f"SELECT {head} FROM entries ORDER BY study").fetchall()
    return [_entry(json.loads(text)) for (text,) in rows]


def record(db: sqlite3.Connection, study: str) -> dict[str, Any]:
    """Empty if the study has no chart."""
    rows = db.execute("SELECT entry FROM entries WHERE study = ?", [study]).fetchall()
    return json.loads(rows[0][0])["record"] if rows else {}


def run_files(folder: Path) -> list[str]:
    """The names of those that opg wrote."""
    return [name for name, mark in _RUN_FILE_MARKS.items() if mark in _head(folder / name)]


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(_MARK_BYTES)


def _entry(old: dict[str, Any]) -> Entry:
    words = old["recipe"].split()  # the version, the decoder, the runtime and "mirrored=..."
    return Entry(
        old["study"],
        old["path"],
        (old["relative_path"] or old["study"]).count("/") + 1,
        old["status"],
        old["cause"],
        mirrored="mirrored=True" in words,
        file_digest=old["file_digest"],
        pixel_digests=[old["pixel_digest"]] if old["pixel_digest"] else [],
        model=old["model"],
        opg_version=words[0] if words else "",
        recipe=" ".join(words[1:3]),
        files=dict.fromkeys(old["suffixes"], ""),
    )
