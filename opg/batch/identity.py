"""Decides which input files are studies that a chart folder already knows.

A study is one radiograph. A file is that study if it holds the same radiograph, and
  1. it is at the same path, or else
  2. it is at the same path below the input folder, as after copying or moving an archive, or else
  3. the study's own file is gone, as after renaming.
No study goes to two files, so a true second copy becomes a study of its own.
"""

import collections
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path

from opg.batch.discovery import Input, exists
from opg.batch.entry import FILE_REPLACED, Entry

# Gives the pixel digests of each file, and none for a file that cannot be read.
Decode = Callable[[Sequence[Input]], Iterable[Sequence[str]]]
_Place = Callable[[Input | Entry], Hashable]


def match_studies(
    inputs: Sequence[Input], entries: Sequence[Entry], decode: Decode
) -> dict[Path, Entry]:
    """The entry of each input that has one. A file is decoded only if its bytes leave a doubt."""
    matching = _Matching(inputs, entries, decode)
    for place in _path, _relative_path:
        matching.pair_by_bytes(place)
        matching.pair_by_pixels(place)
    matching.pair_by_bytes(_anywhere, _has_left_its_file)
    matching.pair_by_pixels(_anywhere, matching.has_no_file)
    matching.pair_without_radiograph()
    return matching.pairs


class _Matching:
    """Each step pairs some of the files and entries that the earlier steps left over."""

    def __init__(self, inputs: Sequence[Input], entries: Sequence[Entry], decode: Decode) -> None:
        self.pairs: dict[Path, Entry] = {}
        self._inputs = {file.path: file for file in inputs}
        self._free = {entry.study: entry for entry in entries}
        self._decode = decode
        self._pixel_digests: dict[Path, Sequence[str]] = {}

    def pair_by_bytes(self, place: _Place, may: Callable[[Entry], bool] = bool) -> None:
        entries = [entry for entry in self._free.values() if entry.file_digest]
        index = _index(((place(entry), entry.file_digest), entry) for entry in entries)
        for file in self._files_at(place, entries):
            self._pair(file, index[place(file), file.digest], may)

    def pair_by_pixels(self, place: _Place, may: Callable[[Entry], bool] = bool) -> None:
        entries = [entry for entry in self._free.values() if entry.has_chart and may(entry)]
        index = _index(((place(entry), entry.pixel_digest), entry) for entry in entries)
        files = [file for file in self._files_at(place, entries) if file.digest]
        undecoded = [file for file in files if file.path not in self._pixel_digests]
        for file, digests in zip(undecoded, self._decode(undecoded), strict=True):
            self._pixel_digests[file.path] = digests
        for file in files:
            for digest in self._pixel_digests[file.path]:
                self._pair(file, index[place(file), digest])

    def pair_without_radiograph(self) -> None:
        """An unreadable file stays with its chart, and a study with no chart with its file."""
        current = [entry for entry in self._free.values() if entry.remark != FILE_REPLACED]
        index = _index((_path(entry), entry) for entry in current)
        for file in self._files_at(_path, current):
            is_readable = bool(self._pixel_digests.get(file.path))
            self._pair(file, [e for e in index[file.path] if not (e.has_chart and is_readable)])
        lost = [entry for entry in current if not entry.has_chart]
        lost = [entry for entry in lost if not entry.file_digest or self.has_no_file(entry)]
        index = _index((_relative_path(entry), entry) for entry in lost)
        for file in self._files_at(_relative_path, lost):
            self._pair(file, index[file.relative_path])

    def has_no_file(self, entry: Entry) -> bool:
        """Of an entry that is left over, so that any input at its path is something else."""
        path = Path(entry.path)
        return entry.remark == FILE_REPLACED or path in self._inputs or not exists(entry.path)

    def _files_at(self, place: _Place, entries: Iterable[Entry]) -> list[Input]:
        places = set(map(place, entries))
        return [f for f in self._inputs.values() if f.path not in self.pairs and place(f) in places]

    def _pair(self, file: Input, entries: list[Entry], may: Callable[[Entry], bool] = bool) -> None:
        """Takes from the end of `entries`, so that many copies of one file try each entry once."""
        while entries and file.path not in self.pairs:
            entry = entries.pop()
            if entry.study in self._free and may(entry):
                self.pairs[file.path] = self._free.pop(entry.study)


def _index(pairs: Iterable[tuple[Hashable, Entry]]) -> dict[Hashable, list[Entry]]:
    """The entries under each key, with the earliest that has a chart last."""
    index = collections.defaultdict(list)
    for key, entry in sorted(pairs, key=lambda pair: not pair[1].has_chart)[::-1]:
        index[key].append(entry)
    return index


def _path(each: Input | Entry) -> Path:
    return Path(each.path)


def _relative_path(each: Input | Entry) -> str:
    return each.relative_path


def _anywhere(each: Input | Entry) -> None:
    return None


def _has_left_its_file(entry: Entry) -> bool:
    return Input(Path(entry.path), entry.depth).digest != entry.file_digest
