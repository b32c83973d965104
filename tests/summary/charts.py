"""Chart folders whose findings a test chooses, in the journal's first format."""

import contextlib
import json
import sqlite3

from opg.dentition import FINDINGS, SITES
from tests.reviewing.saves import write_review


def entry(study, ticks=(), *, digest=None, doubtful=(), path=None, cause="", **keys):
    """`ticks` are pairs of an FDI number and a finding. With a `cause`, the file is refused."""
    record = {
        "format_version": 1,
        "study": study,
        "model": {"name": "compact", "id": "abc"},
        "orientation": {"mirrored": False, "source": "convention"},
        "charted_despite": None,
        "findings": [
            {"fdi": fdi, "finding": name, "positive": (fdi, name) in ticks}
            for fdi in SITES
            for name in FINDINGS
        ],
        "objects": [],
        "doubtful": list(doubtful),
    }
    return {
        "study": study,
        "path": path or f"/archive/scans/{study}.jpg",
        "status": "refused" if cause else "charted",
        "cause": cause,
        "relative_path": f"{study}.jpg",
        "file_digest": study,
        "pixel_digest": "" if cause else digest or study,
        "model": "abc",
        "recipe": "0.1.0 coherence litert",
        "suffixes": [],
        "record": {} if cause else record | keys,
    }


def write_charts(folder, entries):
    folder.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(folder / ".opg-journal.sqlite")) as db, db:
        db.execute("CREATE TABLE entries (study TEXT PRIMARY KEY, entry TEXT)")
        rows = ((each["study"], json.dumps(each)) for each in entries)
        db.executemany("INSERT INTO entries VALUES (?, ?)", rows)
        db.execute("PRAGMA user_version = 1")
    return folder


def review(charts, reader, study, ticks=(), unsure=(), **keys):
    """A finished review of a study whose digest is its name."""
    path = charts / "reviews" / reader / f"{study}.review.json"
    return write_review(path, ticks, unsure, digest=study, **keys)
