"""Finds the radiographs among the files and folders that a user names."""

import dataclasses
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from opg.errors import RefusalError
from opg.radiograph import IMAGE_SUFFIXES
from opg.reporting.overlay import is_overlay

# Pictures that we cannot read are refused by name, since they may well be radiographs.
_OTHER_PICTURES = (
    ".tif",
    ".tiff",
    ".bmp",
    ".dcm",
    ".dicom",
    ".gif",
    ".webp",
    ".jp2",
    ".heic",
    ".avif",
)


@dataclasses.dataclass(frozen=True)
class Input:
    """A file to chart."""

    path: Path  # absolute
    depth: int  # how many of the path's last parts lie below the folder that was named


@dataclasses.dataclass
class Found:
    """What a search came upon."""

    inputs: list[Input] = dataclasses.field(default_factory=list)
    skipped: int = 0  # files in folders that are plainly not radiographs
    failures: list[RefusalError] = dataclasses.field(default_factory=list)  # unreadable folders


def find_inputs(paths: Sequence[Path]) -> Found:
    """Each file once, in a fixed order. A file that is named itself is never skipped."""
    found, seen = Found(), set()
    for given in (Path(os.path.abspath(path)) for path in paths):
        is_folder = given.is_dir()
        for path in _walk(given, found.failures) if is_folder else [given]:
            if path in seen:
                continue
            if _is_ours(path) or (is_folder and not _may_be_radiograph(path)):
                found.skipped += 1
                continue
            seen.add(path)
            found.inputs.append(Input(path, len(path.relative_to(given).parts) or 1))
    return found


def _walk(folder: Path, failures: list[RefusalError]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        failures.append(RefusalError(error.filename, str(error.strerror)))

    entered = set()
    for parent, folders, files in os.walk(folder, onerror=note, followlinks=True):
        real = os.path.realpath(parent)
        # A link may lead back up the tree.
        folders[:] = [] if real in entered else sorted(folders)
        yield from (Path(parent, name) for name in sorted(files) if real not in entered)
        entered.add(real)


def _may_be_radiograph(path: Path) -> bool:
    if path.name.startswith("._"):  # macOS keeps a file's attributes under such a name.
        return False
    return path.suffix.lower() in IMAGE_SUFFIXES + _OTHER_PICTURES


def _is_ours(path: Path) -> bool:
    return (
        path.suffix == ".png" and os.access(path, os.R_OK) and path.is_file() and is_overlay(path)
    )
