"""PNG, JPEG, TIFF and BMP."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from opg.errors import RefusalError
from opg.reading import limits

SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp")
SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")

_WHITE_IS_ZERO = 0  # a TIFF's photometric interpretation


def decode_picture(path: Path) -> np.ndarray:
    """Pixels at the file's own depth, turned upright as its EXIF data says."""
    try:
        with Image.open(path, formats=("PNG", "JPEG", "TIFF", "BMP")) as image:
            limits.check_size(path, *image.size)
            if image.format == "TIFF" and _has_second_page(image):
                raise RefusalError(path, "a TIFF of several pages; save one radiograph a file")
            return _pixels(path, image)
    except Image.DecompressionBombError as error:
        raise RefusalError(path, limits.TOO_LARGE) from error
    except Image.UnidentifiedImageError as error:
        raise RefusalError(
            path, "not a PNG, JPEG, TIFF, BMP or DICOM image, or a damaged one"
        ) from error
    except (OSError, SyntaxError, ValueError, EOFError, TypeError) as error:
        raise RefusalError(path, f"damaged or truncated ({error})") from error


def _has_second_page(image: Image.Image) -> bool:
    """A smaller second page is only a thumbnail."""
    if not getattr(image, "is_animated", False):
        return False
    size = image.size
    image.seek(1)
    is_page = image.width >= size[0] / 2
    image.seek(0)
    return is_page


def _pixels(path: Path, image: Image.Image) -> np.ndarray:
    is_deep_grey = image.mode.startswith(("I", "F"))
    if not is_deep_grey and ";16" in str(getattr(image, "tile", "")) and image.format != "BMP":
        image.load()  # OpenCV would let a truncated file pass.
        return _deep_colour(path)
    inverted = image.getexif().get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO
    upright = ImageOps.exif_transpose(image)
    if not is_deep_grey:
        return np.asarray(upright.convert("L"))
    pixels = np.asarray(upright)
    return pixels.max() - pixels if inverted and image.format == "TIFF" else pixels


def _deep_colour(path: Path) -> np.ndarray:
    """Pillow keeps only the high byte of 16-bit colour, which is 4 bits of a 12-bit image."""
    import cv2

    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_GRAYSCALE)
    if pixels is None:
        raise ValueError("OpenCV cannot decode it")
    return pixels
