"""The pixel digest by which version 1 of reviews and of the journal names a radiograph.

That version applied a DICOM file's window. The steps here must stay exactly as they are, or such
reviews will no longer find their radiographs.
"""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from opg.errors import RefusalError
from opg.reading import dicom, grayscale, pictures
from opg.reading.radiograph import pixel_digest, read_head, to_8_bit_grey

if TYPE_CHECKING:
    from pydicom import Dataset


def legacy_digest(path: Path) -> str | None:
    """Differs from `Radiograph.digest` only for DICOM. None if the file cannot be decoded so."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # pydicom's may quote a patient's name.
            if not dicom.is_dicom(read_head(path)):
                return pixel_digest(to_8_bit_grey(pictures.decode_picture(path)[0], path))
            with dicom.open_image(path) as dataset:
                return pixel_digest(to_8_bit_grey(_windowed(dataset), path))
    except RefusalError:
        return None


def _windowed(dataset: "Dataset") -> np.ndarray:
    """The rescale, the first table or window, and then the inversion."""
    from opg.reading.decoders import pydicom

    stored, interpretation = dataset.pixel_array, dataset.PhotometricInterpretation
    if interpretation == "PALETTE COLOR":
        return pydicom.pixels.apply_color_lut(stored, dataset)
    if stored.ndim == 3:
        return stored
    values = pydicom.pixels.apply_modality_lut(stored, dataset)
    if dataset.get("VOILUTSequence"):
        values = np.rint(values).astype(np.int32)  # A table is indexed by whole numbers.
    values = pydicom.pixels.apply_voi_lut(values, dataset, index=0)
    if interpretation == "MONOCHROME1" or dataset.get("PresentationLUTShape") == "INVERSE":
        return grayscale.invert(values)
    return values
