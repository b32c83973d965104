"""DICOM. Nothing of a header but its pixels' meaning leaves this module, in errors either."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from opg.errors import RefusalError
from opg.reading import grayscale, limits

if TYPE_CHECKING:
    from pydicom import Dataset

SUFFIXES = (".dcm", ".dicom")
HEAD_BYTES = 132

_PIXEL_ELEMENTS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")


def is_dicom(head: bytes) -> bool:
    """From a file's first `HEAD_BYTES`. Old systems leave out the preamble and begin with a tag."""
    return head[128:132] == b"DICM" or (head[:2] in (b"\x02\0", b"\x08\0") and head[3:4] == b"\0")


def decode_dicom(path: Path) -> tuple[np.ndarray, bool | None]:
    """The pixels, with dense matter bright, and whether they are mirrored, if the file says."""
    from opg.reading.decoders import pydicom, stored_pixels

    with open_image(path) as dataset:
        mirrored, pixels = _is_mirrored(path, dataset), stored_pixels(dataset)
        if dataset.PhotometricInterpretation == "PALETTE COLOR":
            return pydicom.pixels.apply_color_lut(pixels, dataset), mirrored
        return pixels if pixels.ndim == 3 else grayscale.transform(pixels, dataset), mirrored


@contextlib.contextmanager
def open_image(path: Path) -> Iterator["Dataset"]:
    """The dataset of a single image. A failure to decode it in the block becomes a refusal."""
    from opg.reading.decoders import pydicom

    try:
        dataset = pydicom.dcmread(path, defer_size="1 MB", force=True)
        if not dataset.file_meta.get("TransferSyntaxUID"):
            explicit = dataset.original_encoding == (False, True)
            dataset.file_meta.TransferSyntaxUID = (
                pydicom.uid.ExplicitVRLittleEndian
                if explicit
                else pydicom.uid.ImplicitVRLittleEndian
            )
        _check_header(path, dataset)
        yield dataset
    except (RefusalError, MemoryError):
        raise
    except Exception as error:  # pydicom and its plugins raise a dozen kinds for a damaged file.
        raise RefusalError(path, f"damaged or truncated DICOM ({type(error).__name__})") from error


def _check_header(path: Path, dataset: "Dataset") -> None:
    from opg.reading.decoders import can_decode

    if "Rows" in dataset:
        limits.check_size(path, dataset.Columns, dataset.Rows)
    if kind := _kind_without_image(dataset):
        raise RefusalError(path, f"a DICOM file of a kind that holds no image: {kind}")
    syntax = dataset.file_meta.TransferSyntaxUID
    # A file that ends within its transfer syntax seems to have an unknown one.
    if not can_decode(syntax) and (syntax.keyword or (syntax.is_valid and _has_pixels(dataset))):
        name = f"{syntax.name} ({syntax})" if syntax.keyword else syntax
        cause = f"opg cannot decode its transfer syntax, {name}; export it uncompressed"
        raise RefusalError(path, cause)
    if not _has_pixels(dataset):
        if "Rows" in dataset or _sop_class_name(dataset):
            raise RefusalError(path, "damaged or truncated DICOM (its pixel data is missing)")
        raise RefusalError(path, "this DICOM file holds no image, or is truncated")
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise RefusalError(path, f"multi-frame DICOM ({frames} frames), not one radiograph")


def _has_pixels(dataset: "Dataset") -> bool:
    return any(keyword in dataset for keyword in _PIXEL_ELEMENTS)


def _sop_class_name(dataset: "Dataset") -> str:
    """The standard's name for the kind of file, or nothing if it is private or not given."""
    uid = dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID")
    return uid.name if getattr(uid, "keyword", "") else ""


def _kind_without_image(dataset: "Dataset") -> str:
    """Such as "X-Ray Radiation Dose report", if the file is not meant to hold an image."""
    name = _sop_class_name(dataset)
    if "Image Storage" in name or "Rows" in dataset or _has_pixels(dataset):
        return ""
    return name.removesuffix(" Storage").replace(" SR", " report")


def _is_mirrored(path: Path, dataset: "Dataset") -> bool | None:
    """Patient Orientation names the ways that rows and columns run: L and F in the usual view."""
    rightwards, downwards, *_ = [
        str(way)[:1] for way in dataset.get("PatientOrientation") or ()
    ] + ["", ""]
    if downwards == "H" or rightwards in ("H", "F"):
        raise RefusalError(
            path, "its Patient Orientation says that it is upside down or on its side"
        )
    return {"L": False, "R": True}.get(rightwards)
