"""A study's name is its path below the input folder, less a known image suffix."""

import collections
import fnmatch
import hashlib
import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from opg.batch import layout
from opg.batch.discovery import Input
from opg.reading.radiograph import IMAGE_SUFFIXES
from opg.reporting.study_files import RENDERERS

_STUDY_SUFFIXES = tuple(f".{suffix}" for suffix in RENDERERS)
# A study of such a name would write one of the run files.
_RESERVED_STUDIES = {
    name.removesuffix(suffix)
    for name in layout.RUN_FILES
    for suffix in _STUDY_SUFFIXES
    if name.endswith(suffix)
}
_RESERVED_TOP_FOLDERS = (layout.REVIEWS_DIR, layout.SHARD_DIRS, *layout.RUN_FILES, ".opg*", ".lock")
_WINDOWS_DEVICE = re.compile(r"^(con|prn|aux|nul|com[1-9]|lpt[1-9])(?=\.|$)", re.IGNORECASE)
_MAX_PART_BYTES = 240  # File systems allow 255, and a name still needs its suffix.


def name_studies(
    inputs: Sequence[Input], earlier: Mapping[Path, str], others: Mapping[str, Path] | None = None
) -> dict[Path, str]:
    """Files that would share a name keep their suffix, or more of their path, or get a number.

    Args:
        inputs: The files to name.
        earlier: The names that some of them already have.
        others: The folder's other studies, with their paths. A file that has taken the place of
            one of these gets a number.
    """
    others = others or {}
    taken = {_folded(name) for name in (*earlier.values(), *others, *_RESERVED_STUDIES)}
    new, occupied = [each for each in inputs if each.path not in earlier], set(others.values())
    names = _distinct_names([each for each in new if each.path not in occupied], taken)
    taken |= set(map(_folded, names.values()))
    for each in new:
        if each.path not in names:
            names[each.path] = _numbered(next(_choices(each)), taken)
            taken.add(_folded(names[each.path]))
    return {each.path: earlier.get(each.path) or names[each.path] for each in inputs}


def _distinct_names(inputs: Sequence[Input], taken: set[str]) -> dict[Path, str]:
    """Leaves out a file whose every choice clashes."""
    choices = {each.path: _choices(each) for each in inputs}
    names = {path: next(options) for path, options in choices.items()}
    while clashing := _clashing(names, taken):
        names |= {path: next(choices[path], "") for path in clashing}
        names = {path: name for path, name in names.items() if name}
    return names


def _numbered(name: str, taken: set[str]) -> str:
    choices = itertools.chain([name], (f"{name}~{number}" for number in itertools.count(2)))
    return next(choice for choice in choices if _folded(choice) not in taken)


def _choices(each: Input) -> Iterator[str]:
    parts = each.path.parts[1:]
    for depth in range(each.depth, len(parts) + 1):
        *folders, file = parts[-depth:]
        prefix = "".join(f"{_folder(name, place == 0)}/" for place, name in enumerate(folders))
        name = PurePosixPath(file)
        if name.suffix.lower() in IMAGE_SUFFIXES and name.stem.strip("."):
            yield prefix + _portable(name.stem)
        yield prefix + _portable(file)


def _folder(name: str, is_top: bool) -> str:
    """With an underscore added to a name that opg may need for a file or folder of its own."""
    name = _portable(name)
    if is_top and any(fnmatch.fnmatchcase(_folded(name), own) for own in _RESERVED_TOP_FOLDERS):
        name = f"_{name}"
    return f"{name}_" if _folded(name).endswith(_STUDY_SUFFIXES) else name


def _portable(part: str) -> str:
    """Valid UTF-8 that is not too long, and that Windows does not take for a device."""
    # Python reads a byte that is not UTF-8 as a lone surrogate, which ends in that byte.
    part = re.sub("[\ud800-\udfff]", lambda found: f"%{ord(found[0]) & 0xFF:02X}", part)
    encoded = _WINDOWS_DEVICE.sub(r"_\1", part).encode()
    if len(encoded) > _MAX_PART_BYTES:
        ending = f"~{hashlib.sha256(encoded).hexdigest()[:8]}"
        return encoded[: _MAX_PART_BYTES - len(ending)].decode(errors="ignore") + ending
    return encoded.decode()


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
