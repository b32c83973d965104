"""Every format but DICOM."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from opg.errors import RefusalError
from opg.reading import grayscale, limits

SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp"),
    *(".webp", ".gif", ".jp2", ".j2k", ".avif"),
)
_FORMAT_OF = {
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    **dict.fromkeys([b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"], "TIFF"),
    **dict.fromkeys([b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51"], "JPEG 2000"),
    b"GIF8": "GIF",
}
SIGNATURES = tuple(_FORMAT_OF)

_PILLOW_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF", "JPEG2000", "AVIF")
# What may well hold a radiograph, but is not read: a signature, where it lies, and what to do.
_UNREAD = (
    (b"PK\x03\x04", 0, "a ZIP archive or an Office document; unpack its radiographs"),
    (b"%PDF", 0, "a PDF document; export its radiograph as a picture"),
    (b"ftyphei", 4, "a HEIC picture; save it as PNG or JPEG"),
    (b"ftypmif1", 4, "a HEIF picture; save it as PNG or JPEG"),
)
_WHITE_IS_ZERO, _RGB = 0, 2  # a TIFF's photometric interpretations
_SEPARATE_PLANES = 2  # a TIFF's planar configuration


def decode_picture(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Pixels at the file's own depth, turned upright as its EXIF data says.

    Where Pillow has turned colour into grey, the RGB pixels come second.
    """
    try:
        # Given a path, Pillow maps an uncompressed TIFF into memory, and scrambles a turned one.
        with path.open("rb") as file, Image.open(file, formats=_PILLOW_FORMATS) as image:
            limits.check_size(path, *image.size)
            if _has_second_page(image):
                cause = f"a {image.format} of several pages or frames; save one radiograph a file"
                raise RefusalError(path, cause)
            return _pixels(path, image)
    except Image.DecompressionBombError as error:
        raise RefusalError(path, limits.TOO_LARGE) from error
    except Image.UnidentifiedImageError:
        return _decode_without_pillow(path), None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError, RuntimeError) as error:
        raise RefusalError(path, f"damaged or truncated ({error})") from error


def _decode_without_pillow(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        head = file.read(16)
    for signature, start, what in _UNREAD:
        if head.startswith(signature, start):
            raise RefusalError(path, f"not read: {what}")
    name = next((name for start, name in _FORMAT_OF.items() if head.startswith(start)), None)
    if name is None:
        cause = "not a DICOM file or a picture in a format that opg reads, or a damaged one"
        raise RefusalError(path, cause)
    decode = {"JPEG": _12_bit_jpeg, "TIFF": _unusual_tiff}.get(name)
    cause = f"a {name} file that is damaged or truncated, or of a kind that opg cannot decode"
    try:
        if decode and (pixels := decode(path)) is not None:
            return pixels
    except (RefusalError, MemoryError):
        raise
    except Exception as error:  # These decoders raise many kinds for a damaged file.
        raise RefusalError(path, cause) from error
    raise RefusalError(path, cause)


def _12_bit_jpeg(path: Path) -> np.ndarray | None:
    from opg.reading import decoders

    if (dataset := decoders.wrap_12_bit_jpeg(path.read_bytes())) is None:
        return None
    limits.check_size(path, dataset.Columns, dataset.Rows)
    return decoders.stored_pixels(dataset)


def _unusual_tiff(path: Path) -> np.ndarray | None:
    """Such as 64-bit floats, 16-bit colour planes, or big-endian 16 bits whose zero is white."""
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        limits.check_size(path, page.imagewidth, page.imagelength)
        is_plain = page.axes in ("YX", "YXS", "SYX") and page.samplesperpixel <= 4
        is_upright = page.tags.valueof("Orientation", 1) == 1
        if len(tiff.pages) > 1 or not is_plain or not is_upright or page.photometric > _RGB:
            return None
        pixels = np.moveaxis(page.asarray(), 0, -1) if page.axes == "SYX" else page.asarray()
    return grayscale.invert(pixels) if page.photometric == _WHITE_IS_ZERO else pixels


def _has_second_page(image: Image.Image) -> bool:
    """A smaller second page is only a thumbnail, and a camera's second JPEG is a preview."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return False
    size = image.size
    image.seek(1)
    is_page = image.width >= size[0] / 2
    image.seek(0)
    return is_page


def _pixels(path: Path, image: Image.Image) -> tuple[np.ndarray, np.ndarray | None]:
    is_deep_grey = image.mode.startswith(("I", "F"))
    if image.format == "TIFF" and not is_deep_grey and _has_deep_planes(image):
        return _decode_without_pillow(path), None
    if not is_deep_grey and ";16" in str(getattr(image, "tile", "")) and image.format != "BMP":
        image.load()  # OpenCV would let a truncated file pass.
        return _deep_colour(path), None
    inverted = image.getexif().get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO
    upright = ImageOps.exif_transpose(image)
    if not is_deep_grey:
        is_grey = upright.mode in ("1", "L", "LA")
        rgb = None if is_grey else np.asarray(upright.convert("RGB"))
        return np.asarray(upright.convert("L")), rgb
    pixels = np.asarray(upright)
    return pixels.max() - pixels if inverted and image.format == "TIFF" else pixels, None


def _has_deep_planes(image: Image.Image) -> bool:
    """Pillow reads such a TIFF's planes as 8-bit ones."""
    tags = image.getexif()
    is_planar = tags.get(ExifTags.Base.PlanarConfiguration) == _SEPARATE_PLANES
    return is_planar and np.max(tags.get(ExifTags.Base.BitsPerSample, 1)) > 8


def _deep_colour(path: Path) -> np.ndarray:
    """Pillow keeps only the high byte of 16-bit colour, which is 4 bits of a 12-bit image."""
    import cv2

    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_GRAYSCALE)
    if pixels is None:
        raise ValueError("OpenCV cannot decode it")
    return pixels
