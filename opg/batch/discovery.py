"""Finds the radiographs among the files and folders that a user names."""

import dataclasses
import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from opg.errors import RefusalError
from opg.reading import dicom, pictures
from opg.reading.radiograph import IMAGE_SUFFIXES
from opg.reporting.overlay import is_overlay

# Pictures that we cannot read are refused by name, since they may well be radiographs.
_OTHER_PICTURES = (".gif", ".webp", ".jp2", ".heic", ".avif")


@dataclasses.dataclass(frozen=True)
class Input:
    """A file to chart."""

    path: Path  # absolute
    depth: int  # how many of the path's last parts lie below the folder that was named

    @property
    def relative_path(self) -> str:
        return "/".join(self.path.parts[-self.depth :])

    def digest(self) -> str:
        """Changes with the file's content."""
        digest = hashlib.sha256()
        try:
            if self.path.exists() and not self.path.is_file():
                raise RefusalError(self.path, "not an ordinary file")
            with self.path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
        except OSError as error:
            raise RefusalError(self.path, str(error.strerror)) from error
        return digest.hexdigest()


@dataclasses.dataclass
class Found:
    """What a search came upon."""

    inputs: list[Input] = dataclasses.field(default_factory=list)
    skipped: int = 0  # files in folders that are plainly not radiographs
    failures: list[RefusalError] = dataclasses.field(default_factory=list)  # unreadable folders


def find_inputs(paths: Sequence[Path]) -> Found:
    """Each file once, in a fixed order. A file named itself is skipped only if it is an overlay."""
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
    # macOS keeps a file's attributes under its name with "._" before it.
    if path.name.startswith("._") or path.name.upper() == "DICOMDIR":
        return False
    if path.suffix.lower() in IMAGE_SUFFIXES + _OTHER_PICTURES:
        return True
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            head = file.read(dicom.HEAD_BYTES)
    except OSError:
        return True  # Its refusal will say why it cannot be read.
    if dicom.is_dicom(head) or head.startswith(pictures.SIGNATURES):
        return True
    # Imaging systems name files IM0001 or 1.2.840.5. Unless it is text, such a one is damaged.
    unsuffixed = not path.suffix.strip(".0123456789") and not path.name.startswith(".")
    return unsuffixed and (not head or b"\0" in head)


def _is_ours(path: Path) -> bool:
    return (
        path.suffix == ".png" and os.access(path, os.R_OK) and path.is_file() and is_overlay(path)
    )
