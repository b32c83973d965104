"""Finds the image that a label file means."""

import collections
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from opg.batch import discovery, naming
from opg.reading.radiograph import IMAGE_SUFFIXES


class ImageIndex:
    """The images of a folder. Labels keep other machines' paths, so a path's end is enough."""

    def __init__(self, folder: Path) -> None:
        inputs = discovery.find_inputs([folder]).inputs
        self.studies = naming.name_studies(inputs, {})  # by path, as `opg predict` names them
        self._whole: dict[str, list[Path]] = collections.defaultdict(list)
        self._ends: dict[str, list[Path]] = collections.defaultdict(list)
        for each in inputs:
            for spelling in _spellings(each.relative_path):
                self._whole[spelling].append(each.path)
                for end in _ends(spelling):
                    self._ends[end].append(each.path)

    def find(self, names: Iterable[str]) -> list[Path]:
        """The best matches for the first of `names` that has any: one, unless it is ambiguous.

        One path must end with the whole of the other, since `a/1.jpg` is not `b/1.jpg`.
        """
        for spelling in (spelling for name in names for spelling in _spellings(name)):
            whole, *shorter = (self._whole.get(end) for end in _ends(spelling))
            if found := next(filter(None, [whole, self._ends.get(spelling), *shorter]), None):
                return found
        return []


def _spellings(name: str) -> list[str]:
    """With its suffix, then without."""
    path = PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/"))
    path = PurePosixPath(*(part for part in path.parts if part != ".."))
    return [str(path), str(path.with_suffix(""))] if path.suffix in IMAGE_SUFFIXES else [str(path)]


def _ends(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
