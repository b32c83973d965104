"""The folder that `opg predict` writes. It replaces no file that it did not write itself."""

import contextlib
import dataclasses
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from opg.archive.journal import JOURNAL_FILE, Entry, Journal
from opg.errors import OpgError, RefusalError
from opg.files import exclusive, write_whole
from opg.reporting import records
from opg.tables import write_table

_STATUS_HEADER = ("path", "study", "status", "cause", "repeat_of", "model")
_RUN_FILES = ("findings.csv", "status.csv")


class OutputFolder:
    """Each study's files, and the run's tables, kept in step with the journal."""

    def __init__(self, path: Path, journal: Journal, inputs: Collection[Path]) -> None:
        self.path, self.journal = path, journal
        self._inputs = {each.resolve() for each in inputs}

    def is_current(self, wanted: Entry, suffixes: Collection[str]) -> bool:
        """Whether the same file is already charted here, in the same way and these formats."""
        entry = self.journal.get(wanted.study)
        return (
            entry is not None
            and entry.status == "charted"
            and _made_from(entry) == _made_from(wanted)
            and all(s in entry.suffixes and self.file(entry.study, s).exists() for s in suffixes)
        )

    def file(self, study: str, suffix: str) -> Path:
        return self.path / f"{study}.{suffix}"

    def store(self, entry: Entry, contents: Mapping[str, bytes]) -> None:
        """Puts a study's files, by suffix, in the place of any that no longer hold."""
        before = self.journal.get(entry.study)
        owned = {
            s for s in (before.suffixes if before else ()) if not self._is_input(entry.study, s)
        }
        for suffix in contents.keys() - owned:
            if (target := self.file(entry.study, suffix)).exists():
                raise RefusalError(
                    entry.path, f"its chart would overwrite {target}; choose another --output_dir"
                )
        still_true = (
            before and before.status == entry.status and _made_from(before) == _made_from(entry)
        )
        kept = owned if still_true else set()
        # The files are claimed first, so that a run killed halfway knows them for its own.
        claimed = sorted(owned | contents.keys())
        self.journal.put(Entry(entry.study, entry.path, "unfinished", suffixes=claimed))
        for suffix in owned - kept - contents.keys():
            self.file(entry.study, suffix).unlink(missing_ok=True)
        for suffix, content in contents.items():
            write_whole(self.file(entry.study, suffix), content)
        self.journal.put(dataclasses.replace(entry, suffixes=sorted(kept | contents.keys())))

    def write_tables(self, with_findings: bool) -> None:
        """The tables cover every run into this folder."""
        write_table(self.path / "status.csv", _STATUS_HEADER, self._status_rows())
        if with_findings or (self.path / "findings.csv").exists():
            rows = (r for e in self.journal for r in records.findings_rows(e.study, e.findings))
            write_table(self.path / "findings.csv", records.FINDINGS_HEADER, rows)

    def _status_rows(self) -> Iterator[list[str]]:
        first_with: dict[str, str] = {}
        for entry in self.journal:
            first = first_with.setdefault(entry.pixel_digest or entry.study, entry.study)
            repeat_of = "" if first == entry.study else first
            yield [entry.path, entry.study, entry.status, entry.cause, repeat_of, entry.model]

    def _is_input(self, study: str, suffix: str) -> bool:
        return self.file(study, suffix).resolve() in self._inputs


def _made_from(entry: Entry) -> tuple[str, ...]:
    return entry.file_digest, entry.model, entry.recipe


@contextlib.contextmanager
def open_output_folder(path: Path, inputs: Collection[Path]) -> Iterator[OutputFolder]:
    """Locks the folder, which is made if need be."""
    if (path / "studies.csv").exists():
        raise OpgError(
            f"{path} is a dataset, whose labels would be overwritten; choose another --output_dir"
        )
    for name in () if (path / JOURNAL_FILE).exists() else _RUN_FILES:
        if (path / name).exists():
            raise OpgError(f"{path / name} would be overwritten; choose another --output_dir")
    try:
        with exclusive(path), contextlib.closing(Journal(path)) as journal:
            yield OutputFolder(path, journal, inputs)
    except sqlite3.Error as error:
        raise OpgError(f"{path / JOURNAL_FILE}: {error}") from error
