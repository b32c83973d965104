"""A study's name is its path below the input folder, less a known image suffix."""

import collections
import itertools
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from opg.batch.discovery import Input
from opg.reading.radiograph import IMAGE_SUFFIXES

_RESERVED = ("index", "predictions.coco")  # with a suffix, these are the whole run's files


def name_studies(inputs: Sequence[Input], earlier: Mapping[Path, str]) -> dict[Path, str]:
    """Files that would share a name keep their suffix, or more of their path.

    The files of `earlier` runs into the same folder keep their names, which no other file gets.
    """
    taken = {_folded(name) for name in (*earlier.values(), *_RESERVED)}
    choices = {each.path: _choices(each) for each in inputs if each.path not in earlier}
    names = {path: next(options) for path, options in choices.items()}
    while clashing := _clashing(names, taken):
        names |= {path: next(choices[path]) for path in clashing}
    return {each.path: earlier.get(each.path) or names[each.path] for each in inputs}


def _choices(each: Input) -> Iterator[str]:
    parts = [part.encode(errors="backslashreplace").decode() for part in each.path.parts[1:]]
    for depth in range(each.depth, len(parts) + 1):
        path = PurePosixPath(*parts[-depth:])
        known = path.suffix.lower() in IMAGE_SUFFIXES and path.stem.strip(".")
        yield str(path.with_suffix("") if known else path)
        yield str(path)
    yield from (f"{each.path.name}~{number}" for number in itertools.count(2))


def _clashing(names: Mapping[Path, str], taken: set[str]) -> list[Path]:
    owners = collections.defaultdict(list)
    for path, name in names.items():
        owners[_folded(name)].append(path)
    return [
        path
        for name, paths in owners.items()
        if name in taken or (len(paths) > 1 and not _differ_only_in_case(paths, names))
        for path in paths
    ]


def _differ_only_in_case(paths: list[Path], names: Mapping[Path, str]) -> bool:
    """Such files can only be on a disk that tells case apart, where their charts fit too."""
    twins = len({_folded(str(path)) for path in paths}) == 1
    return twins and len({names[path] for path in paths}) == len(paths)


def _folded(name: str) -> str:
    """Laptops' disks take names that differ in case, or in how an accent is stored, for one."""
    return unicodedata.normalize("NFC", name).casefold()
