"""Masks that are stored as pictures, in which the object's pixels are not zero."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from opg.data import shapes
from opg.data.importing.annotations import Polygons
from opg.outlines import mask_outlines
from opg.reading import limits


@contextlib.contextmanager
def open_mask(file: Path | BinaryIO) -> Iterator[Image.Image]:
    """A mask whose header has been checked. Raises `ValueError`, also for damaged pixels."""
    try:
        with Image.open(file, formats=("TIFF", "PNG")) as mask:
            shapes.stated_size(*mask.size)
            if len(mask.getbands()) > 1 or getattr(mask, "is_animated", False):
                raise ValueError("it has several channels or pages")
            yield mask
    except Image.DecompressionBombError as error:
        raise ValueError(f"it is {limits.TOO_LARGE}") from error
    except Image.UnidentifiedImageError as error:
        raise ValueError("it is no TIFF or PNG picture of up to 32 bits a pixel") from error
    except (OSError, SyntaxError, EOFError) as error:
        raise ValueError(f"it cannot be read ({error})") from error


def trace_mask(file: Path | BinaryIO) -> Polygons:
    with open_mask(file) as mask:
        return tuple(mask_outlines(np.asarray(mask) != 0))
