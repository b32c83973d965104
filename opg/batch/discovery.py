"""Finds the radiographs among the files and folders that a user names."""

import dataclasses
import functools
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from opg.batch.entry import relative_path
from opg.errors import RefusalError
from opg.files import file_digest
from opg.reading import dicom, pictures
from opg.reading.radiograph import IMAGE_SUFFIXES
from opg.reporting.study_files import is_own_picture

# Pictures that we cannot read are refused by name, since they may well be radiographs.
_OTHER_PICTURES = (".heic", ".heif")
# Why a file that may hold radiographs is not read, by its suffix.
CONTAINERS = {
    ".pdf": "a PDF may hold radiographs; export them as pictures or DICOM",
    **dict.fromkeys(
        (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz", ".iso"),
        "an archive may hold radiographs; unpack it",
    ),
}


@dataclasses.dataclass(frozen=True)
class Input:
    """A file to chart."""

    path: Path  # absolute
    depth: int  # how many of the path's last parts lie below the folder that was named
    is_container: bool = False  # one of `CONTAINERS`, which is listed and never opened

    @property
    def relative_path(self) -> str:
        return relative_path(self.path, self.depth)

    @property
    def digest(self) -> str:
        """Of the file's bytes, or "" if they are not read."""
        return self._digest_and_fault[0]

    @property
    def fault(self) -> str:
        """Why the file's bytes cannot be read, or ""."""
        return self._digest_and_fault[1]

    @functools.cached_property
    def _digest_and_fault(self) -> tuple[str, str]:
        if self.is_container:
            return "", CONTAINERS[self.path.suffix.lower()]
        try:
            if not stat.S_ISREG(self.path.stat().st_mode):
                return "", "not an ordinary file"
            return file_digest(self.path), ""
        except OSError as error:
            return "", str(error.strerror)


@dataclasses.dataclass
class Found:
    """What a search came upon."""

    folders: list[Path] = dataclasses.field(default_factory=list)  # that were named
    inputs: list[Input] = dataclasses.field(default_factory=list)
    containers: list[Input] = dataclasses.field(default_factory=list)
    skipped: int = 0  # files in folders that are plainly not radiographs
    failures: list[RefusalError] = dataclasses.field(default_factory=list)  # unreadable folders


def find_inputs(paths: Sequence[Path]) -> Found:
    """Each file once, in a fixed order. A file named itself is skipped only if opg drew it."""
    found, seen = Found(), set()
    for given in (Path(os.path.abspath(path)) for path in paths):
        is_folder = os.path.isdir(given)  # noqa: PTH112  # Unlike Path's, it never raises.
        found.folders += [given] if is_folder else []
        for path in _walk(given, found.failures) if is_folder else [given]:
            if path in seen:
                continue
            depth = len(path.relative_to(given).parts) or 1
            if is_folder and _is_container(path):
                found.containers.append(Input(path, depth, is_container=True))
            elif is_own_picture(path) or (is_folder and not _may_be_radiograph(path)):
                found.skipped += 1
                continue
            else:
                found.inputs.append(Input(path, depth))
            seen.add(path)
    return found


def exists(path: str | Path) -> bool:
    """False for a path that cannot be reached, where `Path.exists` may raise."""
    return os.path.exists(path)  # noqa: PTH110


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


def _is_container(path: Path) -> bool:
    return path.suffix.lower() in CONTAINERS and not path.name.startswith("._")


def _may_be_radiograph(path: Path) -> bool:
    # macOS keeps a file's attributes under its name with "._" before it.
    if path.name.startswith("._") or path.name.upper() == "DICOMDIR":
        return False
    if path.suffix.lower() in IMAGE_SUFFIXES + _OTHER_PICTURES:
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(dicom.HEAD_BYTES)
    except OSError:
        return True  # Its refusal will say why it cannot be read.
    if dicom.is_dicom(head) or head.startswith(pictures.SIGNATURES):
        return True
    # Imaging systems name files IM0001 or 1.2.840.5. Unless it is text, such a one is damaged.
    unsuffixed = not path.suffix.strip(".0123456789") and not path.name.startswith(".")
    return unsuffixed and (not head or b"\0" in head)
