"""What every label format is read into."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from opg.errors import OpgError, RefusalError
from opg.reading.radiograph import Radiograph

Size = tuple[int, int]  # width and height
Polygons = tuple[np.ndarray, ...]  # each float [points, 2]: x, y in pixels


@dataclasses.dataclass(frozen=True, eq=False)
class Shape:
    """One object, under the label that its file gives it."""

    label: str
    # Its polygons on an image of a given size; none for a point or a line. It is a function so
    # that a mask is decoded only once its image is found, and one at a time.
    trace: Callable[[Size], Polygons]
    is_box: bool = False
    site: object = None  # an implant's FDI number, as its file gives it


@dataclasses.dataclass(frozen=True)
class ImageAnnotations:
    """The shapes of one image."""

    source: Path  # the file that holds them
    image_names: tuple[str, ...]  # what its image may be called, the likeliest first
    size: Size | None  # of the image that was drawn on, if the file says
    shapes: list[Shape]
    is_fdi: bool = False  # The format itself says that the numbers are FDI's.
    is_partial: bool = False  # The format itself leaves teeth out.
    embedded_image: Callable[[], Radiograph] | None = None


def files_under(path: Path, *suffixes: str) -> list[Path]:
    """`path` if it is a file, and otherwise the files below it that have one of the suffixes."""
    if path.is_file():
        return [path]
    below = (each for each in sorted(path.rglob("*")) if not each.name.startswith("._"))
    files = [each for each in below if each.suffix.lower() in suffixes and not each.is_dir()]
    if not files:
        raise OpgError(f"{path}: no {suffixes[0]} file is there")
    return files


def stem_below(folder: Path, path: Path) -> str:
    """A label file's path below `--annotations`, without its suffix."""
    return path.stem if path == folder else path.relative_to(folder).with_suffix("").as_posix()


@contextlib.contextmanager
def refusing(path: Path, context: str) -> Iterator[None]:
    """Turns what malformed content raises into a refusal that names the file."""
    try:
        yield
    except KeyError as error:
        raise RefusalError(path, f"{context}: the key {error} is absent") from error
    except (IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise RefusalError(path, f"{context}: {error}") from error
