import numpy as np
import pydicom
import pytest

from opg.errors import RefusalError
from opg.reading.radiograph import read_radiograph
from tests.reading.dicom_files import compress, write_dicom
from tests.support import SAMPLE

CLEAN = read_radiograph(SAMPLE).pixels
DEEP = CLEAN.astype(np.uint16) * 16
WINDOWS = {"WindowCenter": [2040.5, 500], "WindowWidth": [4081, 300]}


def reversing_table():
    table = pydicom.Dataset()
    table.add_new("LUTDescriptor", "US", [256, 1000, 16])
    table.add_new("LUTData", "US", [255 - value for value in range(256)])
    return [table]


CASES = {
    "8 bits": (CLEAN, {}),
    "12 bits": (DEEP, {"bits": 12}),
    "signed": (DEEP.astype(np.int16) - 2000, {}),
    "rescaled": (DEEP // 2 + 50, {"RescaleSlope": 2, "RescaleIntercept": -100, **WINDOWS}),
    "windows": (DEEP, {"bits": 12, **WINDOWS}),
    "table": (1255 - CLEAN.astype(np.uint16), {"VOILUTSequence": reversing_table()}),
    "monochrome1": (255 - CLEAN, {"interpretation": "MONOCHROME1"}),
    "monochrome1 inverse": (
        4080 - DEEP,
        {"interpretation": "MONOCHROME1", "PresentationLUTShape": "INVERSE", **WINDOWS},
    ),
    "rgb": (np.dstack([CLEAN] * 3), {"interpretation": "RGB"}),
}


@pytest.mark.parametrize("case", CASES)
def test_each_encoding_gives_the_clean_pixels(tmp_path, case):
    pixels, elements = CASES[case]
    assert np.array_equal(
        read_radiograph(write_dicom(tmp_path / "IM1", pixels, **elements)).pixels, CLEAN
    )


@pytest.mark.parametrize(
    "syntax", ["RLELossless", "JPEGLSLossless", "JPEG2000Lossless", "JPEGLosslessProcess14_1"]
)
def test_each_compression_gives_the_clean_pixels(tmp_path, syntax):
    path = compress(write_dicom(tmp_path / "a.dcm", DEEP, bits=12), syntax)
    assert pydicom.dcmread(path).file_meta.TransferSyntaxUID.is_compressed
    assert np.array_equal(read_radiograph(path).pixels, CLEAN)


def test_the_file_says_which_side_is_which_and_the_user_only_where_it_does_not(tmp_path):
    usual = read_radiograph(write_dicom(tmp_path / "a", CLEAN, PatientOrientation=["L", "F"]))
    turned = read_radiograph(
        write_dicom(tmp_path / "b", CLEAN[:, ::-1], PatientOrientation=["R", "F"])
    )
    silent = read_radiograph(write_dicom(tmp_path / "c", CLEAN[:, ::-1], PatientOrientation=None))
    assert (turned.sides_from, silent.sides_from) == ("file", "convention")
    for radiograph in usual, turned, silent:
        assert np.array_equal(radiograph.assuming_mirrored().view, usual.view)


@pytest.mark.parametrize(
    "pixels, elements, cause",
    [
        (np.stack([CLEAN] * 2), {}, "multi-frame"),
        (CLEAN, {"PresentationIntentType": "FOR PROCESSING"}, "FOR PROCESSING"),
        (
            CLEAN,
            {"SOPClassUID": pydicom.uid.DigitalXRayImageStorageForProcessing},
            "FOR PROCESSING",
        ),
        (CLEAN, {"Rows": 20000, "Columns": 20000}, "100 megapixels"),
        (CLEAN, {"PatientOrientation": ["R", "H"]}, "upside down"),
        (CLEAN, {"Rows": 900}, "truncated"),
    ],
)
def test_what_cannot_be_charted_is_refused_with_its_cause(tmp_path, pixels, elements, cause):
    with pytest.raises(RefusalError, match=f"a.dcm: .*{cause}"):
        read_radiograph(write_dicom(tmp_path / "a.dcm", pixels, **elements))
