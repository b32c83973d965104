"""The folder that `opg predict` writes. It replaces no file that it did not write itself."""

import contextlib
import dataclasses
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from opg.batch import naming
from opg.batch.discovery import Input
from opg.batch.journal import JOURNAL_FILE, Entry, Journal
from opg.errors import OpgError, RefusalError
from opg.files import exclusive, write_whole

_LONGEST_NAME = 255  # bytes, on the usual file systems
_RUN_FILES = ("findings.csv", "status.csv", "index.html", "predictions.coco.json")


class OutputFolder:
    """Each study's files, kept in step with the journal."""

    def __init__(self, path: Path, journal: Journal, inputs: Collection[Path]) -> None:
        self.path, self.journal = path, journal
        self._inputs = inputs  # resolved

    def earlier_names(self, inputs: Sequence[Input]) -> dict[Path, str]:
        """The studies already here, by file. One whose file was moved follows it."""
        names = {Path(entry.path): entry.study for entry in self.journal}
        usual = naming.name_studies(inputs, {})
        for each in inputs:
            entry = None if each.path in names else self.journal.get(usual[each.path])
            if entry and not Path(entry.path).exists() and _may_be(entry, each):
                names[each.path] = names.pop(Path(entry.path))
                self.journal.put(dataclasses.replace(entry, path=str(each.path)))
        return names

    def current_entry(self, wanted: Entry, suffixes: Collection[str]) -> Entry | None:
        """The study's entry, if the same file is charted here in the same way and these formats."""
        entry = self.journal.get(wanted.study)
        if entry is None or entry.status != "charted" or _made_from(entry) != _made_from(wanted):
            return None
        whole = all(s in entry.suffixes and self.file(entry.study, s).exists() for s in suffixes)
        return entry if whole else None

    def file(self, study: str, suffix: str) -> Path:
        return self.path / f"{study}.{suffix}"

    def store(self, entry: Entry, contents: Mapping[str, bytes]) -> None:
        """Puts a study's files, by suffix, in the place of any that no longer hold."""
        before = self.journal.get(entry.study)
        owned = {
            s for s in (before.suffixes if before else ()) if not self._is_input(entry.study, s)
        }
        for suffix in contents.keys() - owned:
            if len(self.file(entry.study, suffix).name.encode()) > _LONGEST_NAME:
                raise RefusalError(entry.path, f"its name is too long to take the suffix .{suffix}")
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

    def _is_input(self, study: str, suffix: str) -> bool:
        return self.file(study, suffix).resolve() in self._inputs


def _may_be(entry: Entry, file: Input) -> bool:
    """A study that has no chart loses nothing by following a file of its name."""
    try:
        return entry.status != "charted" or entry.file_digest == file.digest()
    except RefusalError:
        return False


def _made_from(entry: Entry) -> tuple[str, ...]:
    return entry.file_digest, entry.model, entry.recipe


@contextlib.contextmanager
def open_output_folder(path: Path, inputs: Collection[Path]) -> Iterator[OutputFolder]:
    """Locks the folder, which is made if need be. `inputs` are resolved paths."""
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
