"""Imports pydicom with GDCM, and decodes DICOM's pixel data and 12-bit JPEG.

Other modules take `pydicom` from here, and only when they need it: importing it takes longer than
reading a JPEG.
"""

import importlib
import struct
import sys

import numpy as np


def _import_gdcm() -> None:
    """GDCM tries Python 2's module `dl`, and fails on any other of that name, such as a folder."""
    other = sys.modules.get("dl")
    sys.modules["dl"] = None  # type: ignore[assignment]  # This makes importing it fail.
    try:
        importlib.import_module("gdcm")
    finally:
        del sys.modules["dl"]
        if other:
            sys.modules["dl"] = other


_import_gdcm()
import pydicom  # noqa: E402  # It imports GDCM in turn.

_EXTENDED_FRAME, _END_OF_IMAGE = 0xFFC1, b"\xff\xd9"  # JPEG's markers


def can_decode(syntax: pydicom.uid.UID) -> bool:
    """Whether an installed decoder takes this transfer syntax."""
    try:
        return pydicom.pixels.get_decoder(syntax).is_available
    except NotImplementedError:
        return False


def stored_pixels(dataset: pydicom.Dataset) -> np.ndarray:
    """The values in the file, with colour as RGB."""
    if dataset.file_meta.TransferSyntaxUID == pydicom.uid.JPEGExtended12Bit:
        # pydicom keeps 12-bit JPEG from GDCM, which reads the precision from the stream itself.
        dataset.file_meta.TransferSyntaxUID = pydicom.uid.JPEGBaseline8Bit
    return dataset.pixel_array


def wrap_12_bit_jpeg(jpeg: bytes) -> pydicom.Dataset | None:
    """A whole, grey 12-bit JPEG file as a dataset, since Pillow reads only 8 bits. Else None."""
    frame = _extended_frame(jpeg)
    if (
        not frame
        or (frame[0], frame[3]) != (12, 1)
        or not jpeg.rstrip(b"\0").endswith(_END_OF_IMAGE)
    ):
        return None
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.JPEGExtended12Bit
    dataset.BitsStored, dataset.Rows, dataset.Columns, dataset.SamplesPerPixel = frame
    dataset.BitsAllocated, dataset.PixelRepresentation = 16, 0
    dataset.PhotometricInterpretation = "MONOCHROME2"
    dataset.PixelData = pydicom.encaps.encapsulate([jpeg])
    return dataset


def _extended_frame(jpeg: bytes) -> tuple[int, ...] | None:
    """The precision, height, width and channels in the frame header of an extended JPEG."""
    position = 2
    while position + 10 <= len(jpeg) and jpeg[position] == 0xFF:
        marker, length, *frame = struct.unpack_from(">HHBHHB", jpeg, position)
        if marker == _EXTENDED_FRAME:
            return tuple(frame)
        position += 2 + length
    return None
