"""Finds the image that a label file means."""

import collections
import itertools
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Generic, TypeVar

from opg.batch import discovery, naming
from opg.reading.radiograph import IMAGE_SUFFIXES

_Value = TypeVar("_Value")


class PathIndex(Generic[_Value]):
    """Values by relative path. Labels keep other machines' paths, so a path's end is enough."""

    def __init__(self, by_path: Mapping[str, _Value]) -> None:
        self._whole: dict[str, list[_Value]] = collections.defaultdict(list)
        self._ends: dict[str, list[_Value]] = collections.defaultdict(list)
        for path, value in by_path.items():
            for spelling in _spellings(path):
                self._whole[spelling].append(value)
                for end in _ends(spelling):
                    self._ends[end].append(value)

    def find(self, names: Iterable[str]) -> list[_Value]:
        """The best matches for the first of `names` that has any: one, unless it is ambiguous.

        One path must end with the whole of the other, since `a/1.jpg` is not `b/1.jpg`.
        """
        for spelling in (spelling for name in names for spelling in _spellings(name)):
            whole, *shorter = (self._whole.get(end) for end in _ends(spelling))
            if found := next(filter(None, [whole, self._ends.get(spelling), *shorter]), None):
                return found
        return []


class ImageIndex(PathIndex[Path]):
    """The images of a folder, and the names of their studies."""

    def __init__(self, folder: Path) -> None:
        inputs = discovery.find_inputs([folder]).inputs
        super().__init__({each.relative_path: each.path for each in inputs})
        self.studies = naming.name_studies(inputs, {})  # by path, as `opg predict` names them
        self._taken = {_folded(name) for name in self.studies.values()}

    def new_study(self, wanted: str) -> str:
        """A name for an image that is no file of the folder, and which no other study has."""
        wanted = wanted.encode(errors="backslashreplace").decode().replace("\\", "_")
        choices = itertools.chain([wanted], (f"{wanted}~{number}" for number in itertools.count(2)))
        name = next(name for name in choices if _folded(name) not in self._taken)
        self._taken.add(_folded(name))
        return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _spellings(name: str) -> list[str]:
    """With its suffix, then without."""
    path = PurePosixPath(_folded(name).replace("\\", "/"))
    path = PurePosixPath(*(part for part in path.parts if part != ".."))
    return [str(path), str(path.with_suffix(""))] if path.suffix in IMAGE_SUFFIXES else [str(path)]


def _ends(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
