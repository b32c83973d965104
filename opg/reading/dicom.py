"""DICOM. Nothing of a header but its pixels' meaning leaves this module, in errors either."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from opg.errors import RefusalError
from opg.reading import limits

if TYPE_CHECKING:
    from pydicom import Dataset

SUFFIXES = (".dcm", ".dicom")
HEAD_BYTES = 132


def is_dicom(head: bytes) -> bool:
    """From a file's first `HEAD_BYTES`. Old systems leave out the preamble and begin with a tag."""
    return head[128:132] == b"DICM" or (head[:2] in (b"\x02\0", b"\x08\0") and head[3:4] == b"\0")


def decode_dicom(path: Path) -> tuple[np.ndarray, bool | None]:
    """The pixels as a viewer shows them, and whether they are mirrored, if the file says."""
    import pydicom  # takes longer than reading a JPEG

    try:
        dataset = pydicom.dcmread(path, defer_size="1 MB", force=True)
        _check_header(path, dataset)
        if "TransferSyntaxUID" not in dataset.file_meta:
            dataset.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
        return _displayed(dataset), _is_mirrored(path, dataset)
    except RefusalError:
        raise
    except Exception as error:  # pydicom and its plugins raise a dozen kinds for a damaged file.
        cause = f"damaged or truncated DICOM, or an unknown compression ({type(error).__name__})"
        raise RefusalError(path, cause) from error


def _check_header(path: Path, dataset: "Dataset") -> None:
    if "Rows" in dataset:
        limits.check_size(path, dataset.Columns, dataset.Rows)
    if "PixelData" not in dataset:
        raise RefusalError(path, "this DICOM file holds no image, or is truncated")
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise RefusalError(path, f"multi-frame DICOM ({frames} frames), not one radiograph")
    kind = getattr(dataset.get("SOPClassUID"), "name", "")
    if dataset.get("PresentationIntentType") == "FOR PROCESSING" or "For Processing" in kind:
        raise RefusalError(path, "raw FOR PROCESSING DICOM; export it FOR PRESENTATION")


def _displayed(dataset: "Dataset") -> np.ndarray:
    """The steps of the standard's part 3, C.11: rescale, the first table or window, inversion."""
    from pydicom import pixels

    stored, interpretation = dataset.pixel_array, dataset.PhotometricInterpretation
    if interpretation == "PALETTE COLOR":
        return pixels.apply_color_lut(stored, dataset)
    if stored.ndim == 3:
        return stored
    values = pixels.apply_modality_lut(stored, dataset)
    if dataset.get("VOILUTSequence"):
        values = np.rint(values).astype(np.int32)  # A table is indexed by whole numbers.
    values = pixels.apply_voi_lut(values, dataset, index=0)
    # MONOCHROME1 and an INVERSE shape say the same thing, so together they invert once.
    if interpretation == "MONOCHROME1" or dataset.get("PresentationLUTShape") == "INVERSE":
        return 255 - values if values.dtype == np.uint8 else -values.astype(np.float32)
    return values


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
