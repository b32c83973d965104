"""The folder that `opg predict` writes. It replaces no file that it did not write itself."""

import contextlib
import dataclasses
import errno
import hashlib
import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from opg.batch.discovery import exists
from opg.batch.entry import REFUSED, Entry
from opg.batch.journal import Journal, open_journal
from opg.batch.layout import study_file
from opg.errors import RefusalError
from opg.files import SCRATCH_FILES, exclusive, file_digest, write_whole
from opg.reporting.study_files import is_own_picture

# These stop the run. Any other failure to write is taken to lie with the one study's name.
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO)

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Charted:
    """All that is stored of a chart."""

    entry: Entry
    record: dict[str, Any]
    contents: dict[str, bytes]  # of the study's files, by suffix


class OutputFolder:
    """Each study's files, kept in step with the journal."""

    def __init__(self, path: Path, journal: Journal) -> None:
        self.path, self.journal = path, journal
        self.entries = {entry.study: entry for entry in journal.entries()}
        self.keeps_paths = True  # in the journal; under `--key` they are only held in memory

    def update(self, entries: Iterable[Entry]) -> None:
        """Changes or adds entries, and leaves charts and files as they are."""
        changed = {each.study: each for each in entries if each != self.entries.get(each.study)}
        self.journal.put_entries(map(self._as_stored, changed.values()))
        self.entries |= changed

    def holds(self, wanted: Entry) -> bool:
        """Whether the same file is charted here in the same way, with the wanted files."""
        entry = self.entries.get(wanted.study)
        if entry is None or not entry.has_chart or entry.made_from != wanted.made_from:
            return False
        return all(s in entry.files and exists(self._file(entry, s)) for s in wanted.files)

    def load(self, wanted: Entry) -> Charted | None:
        """The chart that this folder `holds`, unless one of its files was changed."""
        entry = self.entries[wanted.study]
        if not all(self._is_ours(entry, suffix) for suffix in wanted.files):
            return None
        return Charted(
            dataclasses.replace(entry, path=wanted.path, depth=wanted.depth, remark=""),
            self.journal.record(entry.study),
            {suffix: self._file(entry, suffix).read_bytes() for suffix in wanted.files},
        )

    def store(self, charted: Charted) -> None:
        """Puts a chart in the place of any earlier one of the same radiograph."""
        entry, before = charted.entry, self.entries[charted.entry.study]
        self._check_replaceable(before, entry, charted.contents)
        digests = {s: hashlib.sha256(data).hexdigest() for s, data in charted.contents.items()}
        # The files are claimed first, so that a run killed halfway knows them for its own.
        self.update([dataclasses.replace(before, recipe="", files=_claim(before.files, digests))])
        self._write(entry, charted.contents)
        pixel_digests = list(dict.fromkeys(entry.pixel_digests + before.pixel_digests))
        entry = dataclasses.replace(entry, pixel_digests=pixel_digests, files=digests)
        self.journal.put_chart(self._as_stored(entry), charted.record)
        self.entries[entry.study] = entry

    def refuse(self, study: str, cause: str, digest: str, status: str = REFUSED) -> None:
        """Notes why the study's file, whose bytes have `digest`, was not charted. A chart stays."""
        entry = self.entries[study]
        if entry.has_chart:
            remark = f"the last run kept this chart, and refused its file: {cause}"
            self.update([dataclasses.replace(entry, remark=remark)])
            return
        self._delete_files(entry)
        refused = Entry(study, entry.path, entry.depth, status, cause, file_digest=digest)
        self.update([dataclasses.replace(refused, mirrored=entry.mirrored)])

    def remove(self, study: str) -> None:
        """Deletes a study's files and its entry."""
        self._delete_files(self.entries[study])
        self.journal.delete(study)
        del self.entries[study]

    def _check_replaceable(self, before: Entry, entry: Entry, suffixes: Iterable[str]) -> None:
        same = before.file_digest == entry.file_digest or before.pixel_digest in entry.pixel_digests
        if before.has_chart and not same:
            raise RefusalError(entry.path, "it changed during the run; run the command again")
        for suffix in suffixes:
            if exists(self._file(entry, suffix)) and not self._is_ours(before, suffix):
                raise RefusalError(
                    entry.path,
                    f"its chart would overwrite {entry.study}.{suffix} in the output folder; "
                    "move that file, or choose another --output_dir",
                )

    def _write(self, entry: Entry, contents: Mapping[str, bytes]) -> None:
        try:
            for suffix, content in contents.items():
                write_whole(self._file(entry, suffix), content)
        except OSError as error:
            if error.errno in _DISK_FAULTS:
                raise
            cause = f"its chart cannot be written under this name ({error.strerror})"
            raise RefusalError(entry.path, cause) from error

    def _delete_files(self, entry: Entry) -> None:
        """Also the folders that this empties, whose names may be a patient's."""
        if not entry.files:
            return
        for suffix in entry.files:
            file = self._file(entry, suffix)
            if self._is_ours(entry, suffix):
                file.unlink()
            elif exists(file):
                _log.warning("%s is not as opg wrote it, and is left there", file)
        with contextlib.suppress(OSError):
            for partial in file.parent.glob(SCRATCH_FILES):
                partial.unlink()
            for folder in list(file.relative_to(self.path).parents)[:-1]:
                (self.path / folder).rmdir()

    def _is_ours(self, entry: Entry, suffix: str) -> bool:
        return suffix in entry.files and is_unchanged(
            self._file(entry, suffix), entry.files[suffix]
        )

    def _file(self, entry: Entry, suffix: str) -> Path:
        return study_file(self.path, entry.study, suffix)

    def _as_stored(self, entry: Entry) -> Entry:
        return entry if self.keeps_paths else dataclasses.replace(entry, path="")


def _claim(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """While a file is being replaced, either of its contents is ours."""
    either = {s: old[s] and f"{old[s]} {new[s]}" for s in old.keys() & new.keys()}
    return {**old, **new, **either}


def is_unchanged(path: Path, digests: str) -> bool:
    """Whether a file that opg wrote is there with one of `digests`, which is "" if unknown."""
    try:
        if not path.is_file():
            return False
        if digests:
            return file_digest(path) in digests.split()
    except OSError:
        return False
    return path.suffix not in (".png", ".jpg") or is_own_picture(path)


@contextlib.contextmanager
def open_output_folder(path: Path) -> Iterator[OutputFolder]:
    """Locks the folder, which is made if need be."""
    with exclusive(path), open_journal(path) as journal:
        yield OutputFolder(path, journal)
