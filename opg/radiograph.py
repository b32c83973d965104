"""A file or an array becomes a radiograph, or is refused."""

import dataclasses
import functools
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from opg.errors import RefusalError

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")
MAX_PIXELS = 100_000_000
MIN_WIDTH, MIN_HEIGHT = 256, 128

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclasses.dataclass(frozen=True, eq=False)
class Radiograph:
    """An upright grey image, in which dense matter is bright."""

    pixels: np.ndarray  # uint8 [height, width]

    @functools.cached_property
    def frame(self) -> tuple[slice, slice]:
        """The rows and columns within any plain border, which the networks are not shown."""
        rows, columns = slice(0, self.pixels.shape[0]), slice(0, self.pixels.shape[1])
        for _ in range(2):  # A border may surround another.
            rows = _varied_run(self.pixels[rows, columns], rows.start)
            columns = _varied_run(self.pixels[rows, columns].T, columns.start)
        return rows, columns

    @property
    def view(self) -> np.ndarray:
        """The pixels within the frame."""
        return self.pixels[self.frame]

    def to_pixels(self, places: np.ndarray) -> np.ndarray:
        """Points [..., 2] from 0 to 1 across the view, as x, y in the whole image's pixels."""
        return places * self.view.shape[::-1] + (self.frame[1].start, self.frame[0].start)

    def to_places(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `to_pixels`."""
        return (points - (self.frame[1].start, self.frame[0].start)) / self.view.shape[::-1]


def _varied_run(lines: np.ndarray, start: int) -> slice:
    """The longest run of lines that are not of one tone. A caption in a border is a shorter run."""
    if not lines.size:
        return slice(start, start)
    sampled = lines[:, :: max(1, lines.shape[1] // 256)]
    low, high = np.percentile(sampled, [1, 99], axis=1, method="nearest")
    edges = np.flatnonzero(np.diff(high - low > 3, prepend=False, append=False)).reshape(-1, 2)
    first, last = max(edges, key=lambda run: run[1] - run[0], default=(0, 0))
    return slice(start + int(first), start + int(last))


def read_radiograph(path: Path) -> Radiograph:
    """The radiograph in a file, turned upright as its EXIF data says."""
    return radiograph_from_array(_decode(path), path)


def radiograph_from_array(array: np.ndarray, source: object = "the array") -> Radiograph:
    """From [height, width] or [height, width, 1 to 4] pixels of any depth."""
    if array.dtype.kind not in "uif" or array.ndim not in (2, 3) or array.shape[2:] > (4,):
        raise RefusalError(source, f"not an image: {array.dtype} of shape {array.shape}")
    _check_size(source, array.shape[1], array.shape[0])
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise RefusalError(source, "some pixels are not finite numbers")
    radiograph = Radiograph(_to_8_bits(_to_grey(array)))
    height, width = radiograph.view.shape
    if width < MIN_WIDTH or height < MIN_HEIGHT:
        raise RefusalError(source, "the image is blank, or nearly so")
    return radiograph


def scale_pixels(pixels: np.ndarray, height: int, width: int) -> np.ndarray:
    """Grey pixels at another size, by the filter that an exported model also uses."""
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC))


def _decode(path: Path) -> np.ndarray:
    try:
        if not path.stat().st_size:
            raise RefusalError(path, "the file is empty")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of sizes below our own limit.
            with Image.open(path, formats=("PNG", "JPEG")) as image:
                _check_size(path, *image.size)
                upright = ImageOps.exif_transpose(image)
                deep = upright.mode.startswith(("I", "F"))
                return np.asarray(upright if deep else upright.convert("L"))
    except Image.DecompressionBombError as error:
        raise RefusalError(path, f"larger than {MAX_PIXELS // 10**6} megapixels") from error
    except Image.UnidentifiedImageError as error:
        raise RefusalError(path, "not a PNG or JPEG image") from error
    except (OSError, SyntaxError, ValueError) as error:  # Pillow raises each for damaged files.
        cause = getattr(error, "strerror", None) or f"damaged or truncated ({error})"
        raise RefusalError(path, cause) from error


def _check_size(source: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise RefusalError(source, f"{width} x {height} is over {MAX_PIXELS // 10**6} megapixels")
    if max(width, height) < MIN_WIDTH or min(width, height) < MIN_HEIGHT:
        raise RefusalError(source, f"{width} x {height} pixels is too small to chart")


def _to_grey(array: np.ndarray) -> np.ndarray:
    if array.ndim == 2:
        return array
    if array.shape[2] < 3:
        return array[..., 0]
    grey = array[..., :3] @ _LUMA
    return np.rint(grey).astype(np.uint8) if array.dtype == np.uint8 else grey


def _to_8_bits(grey: np.ndarray) -> np.ndarray:
    """Spreads the tones that a deep image uses, such as 12 bits of 16, over 0 to 255."""
    if grey.dtype == np.uint8:
        return grey
    height, width = grey.shape
    middle = grey[height // 4 : -height // 4 : 4, width // 4 : -width // 4 : 4]
    dark, bright = np.percentile(middle, [1, 99])
    # Text or a border at the type's own limits must not squeeze the radiograph's tones.
    tones = grey[(grey >= dark - 2 * (bright - dark)) & (grey <= bright + 2 * (bright - dark))]
    low, high = float(tones.min()), float(tones.max())
    scaled = (grey.astype(np.float32) - low) * (255 / ((high - low) or 1))
    return np.rint(scaled.clip(0, 255)).astype(np.uint8)
