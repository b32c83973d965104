"""Writes a summary's folder: all its files anew, and never over anything that a user made."""

import shutil
from pathlib import Path

import opg
from opg.errors import OpgError
from opg.files import exclusive, file_digest, read_versioned, write_json, write_parts
from opg.summary import csv_tables, methods, page
from opg.summary.summary import Summary
from opg.tables import write_table

FORMAT_VERSION = 1
RECORD_FILE = ".opg-summary.json"  # the digest of each file as opg wrote it

_TABLES = {
    "radiographs.csv": csv_tables.radiographs,
    "sites.csv": csv_tables.sites,
    "prevalence.csv": csv_tables.prevalence,
    "agreement.csv": csv_tables.agreement,
    "changes.csv": csv_tables.changes,
}
_TEXTS = {"summary.html": page.render_page, "methods.md": methods.render_methods}
FILES = (*_TABLES, *_TEXTS)


def write_summary(summary: Summary, folder: Path) -> None:
    """Whenever it stops, the folder's files are all of one run."""
    scratch = folder / ".opg-summary.partial"
    with exclusive(folder):
        _check_ours(folder)
        try:
            for name, table in _TABLES.items():
                write_table(scratch / name, *table(summary))
            for name, render in _TEXTS.items():
                write_parts(scratch / name, render(summary))
            for name in FILES:
                (folder / name).unlink(missing_ok=True)
            digests = {name: file_digest(scratch / name) for name in FILES}
            record = {"format_version": FORMAT_VERSION, "opg_version": opg.__version__}
            write_json(folder / RECORD_FILE, record | {"files": digests})
            for name in FILES:
                (scratch / name).replace(folder / name)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _check_ours(folder: Path) -> None:
    record = folder / RECORD_FILE
    digests = read_versioned(record, FORMAT_VERSION).get("files", {}) if record.exists() else {}
    for path in (folder / name for name in FILES):
        if path.exists() and file_digest(path) != digests.get(path.name):
            cause = "was edited since opg wrote it" if path.name in digests else "is not opg's"
            raise OpgError(f"{path} {cause}; move it, or choose another --output_dir")
