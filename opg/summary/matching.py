"""Finds the study that a row of the patients table is about."""

import collections
import os
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from opg.batch.chart_folder import Study
from opg.reading.radiograph import IMAGE_SUFFIXES
from opg.summary.cells import folded, number

_Parts = tuple[str, ...]


class Match(NamedTuple):
    """Several rows may fit one study, and the one with the highest `closeness` is its own."""

    studies: list[Study]  # more than one if the text is ambiguous
    closeness: tuple[int, ...]


class StudyIndex:
    """Studies by name and by path, and by what a spreadsheet or another computer makes of those."""

    def __init__(self, studies: Iterable[Study]) -> None:
        self._named: dict[str, Study] = {}
        self._by_path: dict[Path, list[Study]] = collections.defaultdict(list)
        self._by_name: dict[_Parts, list[Study]] = collections.defaultdict(list)
        self._by_relative_path: dict[_Parts, list[Study]] = collections.defaultdict(list)
        self._by_ending: dict[_Parts, list[Study]] = collections.defaultdict(list)
        self._by_number: dict[Decimal, list[Study]] = collections.defaultdict(list)
        for study in studies:
            self._add(study)

    def by_name(self, text: str) -> Match | None:
        """A file's name or path will do too."""
        if text in self._named:
            return Match([self._named[text]], (4,))
        if studies := self._by_name.get(_parts(text)):
            return Match(studies, (2,))
        return self.by_path(text)

    def by_path(self, text: str) -> Match | None:
        """The whole path or its end, with either kind of slash, with or without the suffix."""
        if studies := self._by_path.get(Path(text)):
            return Match(studies, (3,))
        parts = _parts(text)
        if studies := self._by_ending.get(parts):
            # "IM1" is the file at the top of the input folder, rather than one in a subfolder.
            return Match([s for s in studies if _parts(s.name) in _forms(parts)] or studies, (2,))
        if (value := number(text)) is not None and value in self._by_number:
            return Match(self._by_number[value], (1,))  # A spreadsheet saves 007 as 7.
        return self._elsewhere(parts) if _is_foreign(text) else None

    def _elsewhere(self, parts: _Parts) -> Match | None:
        """Another computer's path must end in all that lies below the input folder."""
        for ending in _endings(parts):
            if studies := self._by_relative_path.get(ending):
                shared = max(len(each) for each in _endings(parts) if each in self._by_ending)
                return Match(studies, (0, shared))
        return None

    def _add(self, study: Study) -> None:
        self._named[study.name] = study
        self._by_name[_parts(study.name)].append(study)
        if (value := number(study.name)) is not None:
            self._by_number[value].append(study)
        if study.path:
            self._by_path[study.path].append(study)
            for form in _forms(_parts(study.relative_path)):
                self._by_relative_path[form].append(study)
            for form in _forms(_parts(str(study.path))):
                for ending in _endings(form):
                    self._by_ending[ending].append(study)


def _parts(text: str) -> _Parts:
    parts = re.split(r"[\\/]", folded(text).strip('"'))  # Windows's "Copy as path" adds quotes.
    return tuple(part for part in parts if part not in ("", ".", ".."))


def _forms(parts: _Parts) -> list[_Parts]:
    """With its image suffix, and without."""
    stem, dot, suffix = parts[-1].rpartition(".") if parts else ("", "", "")
    return [parts, (*parts[:-1], stem)] if stem and dot + suffix in IMAGE_SUFFIXES else [parts]


def _endings(parts: _Parts) -> Iterator[_Parts]:
    """The longest first."""
    return (parts[start:] for start in range(len(parts)))


def _is_foreign(text: str) -> bool:
    """Absolute, and no file here. One that is here, and was not charted, is another radiograph."""
    if re.match(r'"?[\\/]{2}', text):
        return True  # To look for a file on a network share would contact that server.
    return bool(re.match(r'"?([a-zA-Z]:|~)?[\\/]', text)) and not os.path.exists(text)  # noqa: PTH110
