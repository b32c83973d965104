"""Finds the image that a label file means."""

import collections
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from opg.archive import discovery, naming
from opg.radiograph import IMAGE_SUFFIXES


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
        """The best matches for the first of `names` that has any: one, unless it is ambiguous."""
        ends = (end for name in names for spelling in _spellings(name) for end in _ends(spelling))
        return next(
            (found for end in ends if (found := self._whole.get(end) or self._ends.get(end))), []
        )


def _spellings(name: str) -> list[str]:
    """With its suffix, then without."""
    path = PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/"))
    return [str(path), str(path.with_suffix(""))] if path.suffix in IMAGE_SUFFIXES else [str(path)]


def _ends(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
