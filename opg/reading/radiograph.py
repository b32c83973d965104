"""A file or an array becomes a radiograph, or is refused."""

import dataclasses
import functools
import hashlib
import warnings
from pathlib import Path

import numpy as np

from opg.errors import RefusalError
from opg.framing import find_framing
from opg.geometry import Box
from opg.reading import dicom, grayscale, limits, pictures

IMAGE_SUFFIXES = pictures.SUFFIXES + dicom.SUFFIXES

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclasses.dataclass(frozen=True, eq=False)
class Radiograph:
    """An upright grey image, in which dense matter is bright."""

    pixels: np.ndarray  # uint8 [height, width]
    framing: Box  # where the view lies, in pixels
    sides_from: str  # what settled `framing.mirrored`: "file", "user" or "convention"
    colours: np.ndarray | None = None  # uint8 RGB, if the image has any. They give away ink.

    @property
    def view(self) -> np.ndarray:
        """What the networks are shown."""
        return self.framing.view(self.pixels)

    @functools.cached_property
    def digest(self) -> str:
        """The same for the same pixels, whatever file they came from."""
        return pixel_digest(self.pixels)

    def assuming_mirrored(self) -> "Radiograph":
        """With the patient's right on the image's right, unless its file says which side it is."""
        if self.sides_from == "file":
            return self
        framing = dataclasses.replace(self.framing, mirrored=True)
        return dataclasses.replace(self, framing=framing, sides_from="user")


def pixel_digest(pixels: np.ndarray) -> str:
    """What saved reviews name their radiograph by, so a file's pixels must not change."""
    return hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()


def read_head(path: Path) -> bytes:
    """Enough of a file's first bytes to tell its format."""
    try:
        with path.open("rb") as file:
            head = file.read(dicom.HEAD_BYTES)
    except OSError as error:
        raise RefusalError(path, str(error.strerror)) from error
    if not head:
        raise RefusalError(path, "the file is empty")
    return head


def read_radiograph(path: Path) -> Radiograph:
    """The radiograph in a file, whose format is told by its content."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pydicom's may quote a patient's name.
        if dicom.is_dicom(read_head(path)):
            pixels, mirrored = dicom.decode_dicom(path)
            return radiograph_from_array(pixels, path, mirrored)
        pixels, rgb = pictures.decode_picture(path)
        return dataclasses.replace(radiograph_from_array(pixels, path), colours=_colours(rgb))


def radiograph_from_array(
    array: np.ndarray, source: object = "the array", mirrored: bool | None = None
) -> Radiograph:
    """From [height, width] or [height, width, 1 to 4] pixels of any depth."""
    pixels = to_8_bit_grey(array, source)
    framing = find_framing(pixels, bool(mirrored))
    if min(framing.size) < limits.MIN_HEIGHT / 2:
        raise RefusalError(source, "the image is blank, or holds no radiograph")
    return Radiograph(
        pixels, framing, "convention" if mirrored is None else "file", _colours(array)
    )


def _colours(array: np.ndarray | None) -> np.ndarray | None:
    """None for grey, even if it is stored in three channels."""
    if array is None or array.ndim == 2 or array.shape[2] < 3:
        return None
    rgb = array[..., :3]
    if all(np.array_equal(rgb[::2, ::2, 1], rgb[::2, ::2, other]) for other in (0, 2)):
        return None
    if rgb.dtype == np.uint8:
        return rgb
    low, high = float(rgb.min()), float(rgb.max())
    return ((rgb.astype(np.float32) - low) * (255 / (high - low))).astype(np.uint8)


def to_8_bit_grey(array: np.ndarray, source: object) -> np.ndarray:
    """uint8 [height, width]. An array that is no image, or of an unfit size, is refused."""
    if array.dtype.kind not in "uif" or array.ndim not in (2, 3) or array.shape[2:] > (4,):
        raise RefusalError(source, f"not an image: {array.dtype} of shape {array.shape}")
    limits.check_size(source, array.shape[1], array.shape[0])
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise RefusalError(source, "some pixels are not finite numbers")
    return _to_8_bits(_to_grey(array))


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
    dark, bright = np.percentile(grayscale.middle(grey), [1, 99])
    # Text or a border at the type's own limits must not squeeze the radiograph's tones.
    tones = grey[(grey >= dark - 2 * (bright - dark)) & (grey <= bright + 2 * (bright - dark))]
    low, high = float(tones.min()), float(tones.max())
    scaled = (grey.astype(np.float32) - low) * (255 / ((high - low) or 1))
    return np.rint(scaled.clip(0, 255)).astype(np.uint8)
