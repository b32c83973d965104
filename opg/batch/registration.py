"""Gives each file of a run its study, and enters it in the journal, before any is charted."""

import dataclasses
import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from opg.batch import naming
from opg.batch.decoding import read_pixel_digests
from opg.batch.dicom_header import Visit, read_visit
from opg.batch.discovery import Found, Input, exists
from opg.batch.entry import FILE_GONE, FILE_REPLACED, UNFINISHED, Entry
from opg.batch.identity import match_studies
from opg.batch.key import Key
from opg.batch.output_folder import OutputFolder
from opg.batch.worker_pool import WorkerPool

_NAMES_SHOWN = 5

_log = logging.getLogger(__name__)


class Registrar:
    """Knows the studies of a folder, and those of the `related` folders: its shards or its parent.

    Sharing their names and what the user said of their files is what lets shards be gathered.
    """

    def __init__(
        self, folder: OutputFolder, related: Iterable[Entry], key: Key | None, pool: WorkerPool
    ) -> None:
        self._folder, self._key, self._pool = folder, key, pool
        known = {entry.study: entry for entry in related} | folder.entries
        self._key_paths = key.paths() if key else {}
        if key:
            known = {
                study: dataclasses.replace(entry, path=self._key_paths.get(study, ""))
                for study, entry in known.items()
            }
            folder.entries = {study: known[study] for study in folder.entries}
            folder.keeps_paths = False
        self._known = known

    def register(
        self, found: Found, share: Sequence[Input], mirrored: bool | None
    ) -> dict[Path, str]:
        """The study of each file in `share`, which is this run's part of what was `found`."""
        files = found.inputs + found.containers
        earlier = self._match(files, share)
        matched = {entry.study for entry in earlier.values()}
        others = [entry for study, entry in self._known.items() if study not in matched]
        others = self._drop_stale(others, found)
        names = self._name(files, share, earlier, others)
        entries = [self._entry(f, names[f.path], earlier.get(f.path), mirrored) for f in share]
        if self._key:
            entries = self._add_to_key(self._key, share, entries, earlier)
        own_others = [entry for entry in others if entry.study in self._folder.entries]
        self._folder.update(entries + self._remark_on(own_others, files, names))
        return names

    def _match(self, files: Sequence[Input], share: Sequence[Input]) -> dict[Path, Entry]:
        """Other shards' files are taken to be unchanged, so that no shard reads them all."""
        entries = sorted(self._known.values(), key=lambda e: e.study not in self._folder.entries)
        elsewhere = {file.path for file in files} - {file.path for file in share}
        current = (entry for entry in entries if entry.remark != FILE_REPLACED)
        assumed = {path: entry for entry in current if (path := Path(entry.path)) in elsewhere}
        taken = {entry.study for entry in assumed.values()}
        return assumed | match_studies(
            [file for file in files if file.path not in assumed],
            [entry for entry in entries if entry.study not in taken],
            self._decode,
        )

    def _decode(self, files: Sequence[Input]) -> list[list[str]]:
        return self._pool.read_each(read_pixel_digests, files, [], "comparing")

    def _drop_stale(self, others: Sequence[Entry], found: Found) -> list[Entry]:
        """Forgets a file that was never charted and has been deleted, but not an unplugged disk."""
        paths = {file.path for file in found.inputs + found.containers}

        def is_stale(entry: Entry) -> bool:
            path = Path(entry.path)
            in_reach = exists(path.parent) or any(map(path.is_relative_to, found.folders))
            return path in paths or (in_reach and not exists(entry.path))

        stale = {entry.study for entry in others if not entry.has_chart and is_stale(entry)}
        for study in stale & self._folder.entries.keys():
            self._folder.remove(study)
        return [entry for entry in others if entry.study not in stale]

    def _name(
        self,
        files: Sequence[Input],
        share: Sequence[Input],
        earlier: Mapping[Path, Entry],
        others: Sequence[Entry],
    ) -> dict[Path, str]:
        names = {path: entry.study for path, entry in earlier.items()}
        if not self._key:
            return naming.name_studies(files, names, {e.study: Path(e.path) for e in others})
        plain = naming.name_studies(files, {})
        new = [file for file in share if file.path not in names]
        self._pool.hash_each(new)
        for file in new:
            names[file.path] = self._key.study_pseudonym(plain[file.path], file.digest, self._known)
        return names

    def _entry(
        self, file: Input, study: str, earlier: Entry | None, mirrored: bool | None
    ) -> Entry:
        entry = self._folder.entries.get(study) or _first_entry(study, earlier)
        if mirrored not in (None, entry.mirrored):
            entry = dataclasses.replace(entry, mirrored=not entry.mirrored, recipe="")
        return dataclasses.replace(entry, path=str(file.path), depth=file.depth, remark="")

    def _add_to_key(
        self,
        key: Key,
        files: Sequence[Input],
        entries: Sequence[Entry],
        earlier: Mapping[Path, Entry],
    ) -> list[Entry]:
        """The key is written before the journal, so that no study is ever without its row."""

        def needs_header(file: Input, entry: Entry) -> bool:
            before = earlier.get(file.path, entry)
            is_other_file = not before.has_chart and file.digest != before.file_digest
            return entry.study not in self._key_paths or (file.path in earlier and is_other_file)

        pairs = list(zip(files, entries, strict=True))
        unread = {entry.study: file for file, entry in pairs if needs_header(file, entry)}
        visits = self._pool.read_each(read_visit, list(unread.values()), Visit(), "reading headers")
        cells = dict(zip(unread, map(key.visit_cells, visits), strict=True))
        key.update({e.study: {"path": e.path} | cells.get(e.study, {}) for e in entries})
        return [
            e if e.has_chart else dataclasses.replace(e, file_digest=f.digest) for f, e in pairs
        ]

    def _remark_on(
        self, others: Sequence[Entry], files: Sequence[Input], names: Mapping[Path, str]
    ) -> list[Entry]:
        """Notes, and tells the user, which charts have lost their file."""
        paths, remarked = {file.path for file in files}, []
        for entry in (e for e in others if e.has_chart and e.remark != FILE_REPLACED):
            if (path := Path(entry.path)) in paths:
                remark = FILE_REPLACED
                _log.warning(
                    "%s: %s, which becomes the study %s; both charts are kept",
                    *(entry.study, remark, names.get(path, "of another shard")),
                )
            else:
                remark = entry.remark.replace(FILE_GONE, "") if exists(entry.path) else FILE_GONE
            remarked.append(dataclasses.replace(entry, remark=remark))
        if gone := [entry.study for entry in remarked if entry.remark == FILE_GONE]:
            shown = ", ".join(gone[:_NAMES_SHOWN]) + ", ..." * (len(gone) > _NAMES_SHOWN)
            _log.warning(
                "charts whose file is gone: %d (%s). They stay in the tables until you remove them "
                "with --remove",
                *(len(gone), shown),
            )
        return remarked


def _first_entry(study: str, related: Entry | None) -> Entry:
    """For a study that is new to the folder, with what the user said of it in a related one."""
    entry = Entry(study, "", 0, UNFINISHED)
    if related is None:
        return entry
    cause = related.cause if related.charted_anyway else ""
    return dataclasses.replace(entry, cause=cause, mirrored=related.mirrored)
