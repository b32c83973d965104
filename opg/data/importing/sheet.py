"""What every outline format is read into."""

import dataclasses
from pathlib import Path

import numpy as np

from opg.errors import OpgError


@dataclasses.dataclass(frozen=True, eq=False)
class Shape:
    """One object, under the label that its file gives it."""

    label: str
    polygons: tuple[np.ndarray, ...]  # each [points, 2]; none for a box, a point or a line
    site: str | None = None  # an implant's FDI number, if given


@dataclasses.dataclass(frozen=True)
class ImageAnnotations:
    """The shapes of one image."""

    source: Path  # the file that holds them
    image_names: tuple[str, ...]  # what its image may be called, the likeliest first
    size: tuple[int, int] | None  # the width and height drawn on; None if points run from 0 to 1
    shapes: list[Shape]


def files_under(path: Path, *suffixes: str) -> list[Path]:
    """`path` if it is a file, and otherwise the files below it that have one of the suffixes."""
    below = (each for each in sorted(path.rglob("*")) if not each.name.startswith("._"))
    files = (
        [path] if path.is_file() else [each for each in below if each.suffix.lower() in suffixes]
    )
    if not files:
        raise OpgError(f"{path}: no {suffixes[0]} file is there")
    return files
