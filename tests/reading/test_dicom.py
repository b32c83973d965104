import subprocess
import sys

import numpy as np
import pydicom
import pytest

from opg.errors import RefusalError
from opg.reading.radiograph import radiograph_from_array, read_radiograph
from tests.reading.dicom_files import (
    PATIENT,
    compress,
    flat_blocks_jpeg,
    lookup_table,
    replace_pixel_data,
    write_dicom,
)
from tests.support import ROOT, SAMPLE

CLEAN = read_radiograph(SAMPLE).pixels
DEEP = CLEAN.astype(np.uint16) * 16
WINDOWS = {"WindowCenter": [2040.5, 500], "WindowWidth": [4081, 300]}
TONES = np.arange(4096)
EIGHT_BITS = TONES // 16
CLIPPING = np.clip((TONES - 1000) * 40, 0, 65535)
# A curve on which no two tones meet, and its inverse.
CURVE = np.rint(4080 * (np.arange(256) / 255) ** 0.6).astype(np.uint16)
UNDO_CURVE = np.rint(16 * np.interp(TONES, CURVE, np.arange(256)))


def window(centre, width, **elements):
    return {"WindowCenter": centre, "WindowWidth": width, **elements}


def table(*arguments, **options):
    return {"VOILUTSequence": lookup_table(*arguments, **options)}


CASES = {
    "8 bits": (CLEAN, {}),
    "12 bits": (DEEP, {"bits": 12}),
    "signed": (DEEP.astype(np.int16) - 2000, {}),
    "rescaled": (DEEP // 2 + 50, {"RescaleSlope": 2, "RescaleIntercept": -100, **WINDOWS}),
    "windows": (DEEP, {"bits": 12, **WINDOWS}),
    "table": (1255 - CLEAN.astype(np.uint16), table(range(255, -1, -1), 1000, vr="US")),
    "tone curve": (CURVE[CLEAN], table(UNDO_CURVE)),
    "table of 8 bits": (DEEP, table(EIGHT_BITS, bits=8)),
    "packed table": (DEEP, table(EIGHT_BITS, bits=8, word="u1")),
    "packed table of numbers": (4095 - DEEP, table(EIGHT_BITS[::-1], bits=8, word="u1", vr="US")),
    "table that clips": (DEEP, table(CLIPPING)),
    "falling table that clips": (4080 - DEEP, table(CLIPPING[::-1])),
    "table for 8 bits": (DEEP, table(range(256))),
    "empty table": (DEEP, {"VOILUTSequence": [pydicom.Dataset()]}),
    "modality table": (CURVE[CLEAN], {"ModalityLUTSequence": lookup_table(UNDO_CURVE)}),
    "narrow window": (DEEP, window(900, 1400)),
    "narrow window on 8 bits": (CLEAN, window(100, 50)),
    "window for 8 bits": (DEEP, window(127, 255)),
    "window of no width": (DEEP, window(0, 0)),
    "sigmoid window": (DEEP, window(2048, 500, VOILUTFunction="SIGMOID")),
    "empty function": (DEEP, window(2048, 4096, VOILUTFunction="")),
    "empty rescale": (CLEAN, window(128, 256, RescaleSlope=None, RescaleIntercept=None)),
    "slope of zero": (DEEP, {"RescaleSlope": 0, "RescaleIntercept": 0}),
    "negative slope": (4080 - DEEP, window(2048, 4096, RescaleSlope=-1, RescaleIntercept=4080)),
    "negative slope and table": (
        4080 - DEEP,
        {"RescaleSlope": -1, "RescaleIntercept": 4080, **table(EIGHT_BITS, bits=8)},
    ),
    "for processing": (
        DEEP,
        {
            "PresentationIntentType": "FOR PROCESSING",
            "SOPClassUID": pydicom.uid.DigitalXRayImageStorageForProcessing,
        },
    ),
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


@pytest.mark.parametrize("factor", [16, 4095 / 255, 257])
def test_a_deep_file_gives_the_pixels_of_its_8_bit_export(tmp_path, factor):
    export = CLEAN.clip(10, 240)
    path = write_dicom(tmp_path / "a", np.rint(export * float(factor)).astype(np.uint16))
    assert np.array_equal(read_radiograph(path).pixels, export)


def test_tones_in_a_small_part_of_the_bit_depth_are_all_kept(tmp_path):
    path = write_dicom(tmp_path / "a", CLEAN.astype(np.uint16) + 3000, bits=12)
    assert np.array_equal(read_radiograph(path).pixels, CLEAN)


def test_12_bit_jpeg_is_read_in_dicom_and_alone(tmp_path):
    means = DEEP[::8, ::8]
    expected = means.repeat(8, 0).repeat(8, 1)
    (tmp_path / "a.jpg").write_bytes(jpeg := flat_blocks_jpeg(means))
    (tmp_path / "cut.jpg").write_bytes(jpeg[:2000])
    write_dicom(tmp_path / "a.dcm", expected, bits=12)
    replace_pixel_data(tmp_path / "a.dcm", pydicom.uid.JPEGExtended12Bit, jpeg)
    assert np.array_equal(read_radiograph(tmp_path / "a.dcm").pixels, expected // 16)
    assert read_radiograph(tmp_path / "a.jpg").digest == radiograph_from_array(expected).digest
    with pytest.raises(RefusalError, match="truncated"):
        read_radiograph(tmp_path / "cut.jpg")


def test_a_folder_named_dl_in_the_working_directory_does_not_break_gdcm(tmp_path):
    (tmp_path / "dl").mkdir()
    compress(write_dicom(tmp_path / "a.dcm", DEEP, bits=12), "JPEGLosslessProcess14_1")
    program = (
        f"import pathlib, sys; sys.path.append({str(ROOT)!r}); import dl;"
        "from opg.reading.radiograph import read_radiograph;"
        "print(read_radiograph(pathlib.Path('a.dcm')).digest, sys.modules['dl'] is dl)"
    )
    said = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert said.split() == [radiograph_from_array(CLEAN).digest, "True"]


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
        (CLEAN, {"Rows": 20000, "Columns": 20000}, "100 megapixels"),
        (CLEAN, {"PatientOrientation": ["R", "H"]}, "upside down"),
        (CLEAN, {"Rows": 900}, "truncated"),
    ],
)
def test_what_cannot_be_charted_is_refused_with_its_cause(tmp_path, pixels, elements, cause):
    with pytest.raises(RefusalError, match=f"a.dcm: .*{cause}"):
        read_radiograph(write_dicom(tmp_path / "a.dcm", pixels, **elements))


@pytest.mark.parametrize(
    "syntax, name",
    [
        (pydicom.uid.MPEG4HP41, "MPEG-4"),
        ("1.2.840.10008.1.2.4.55", "JPEG Full Progression"),
        ("1.2.3.4.5", "1.2.3.4.5"),
    ],
)
def test_a_transfer_syntax_that_cannot_be_decoded_is_named(tmp_path, syntax, name):
    path = replace_pixel_data(write_dicom(tmp_path / "a.dcm", CLEAN), syntax, b"frame!")
    with pytest.raises(RefusalError, match=f"cannot decode its transfer syntax, {name}"):
        read_radiograph(path)


def test_a_dose_report_is_not_called_damaged(tmp_path):
    report = pydicom.Dataset()
    report.update(PATIENT)
    report.SOPClassUID, report.SOPInstanceUID = pydicom.uid.XRayRadiationDoseSRStorage, "1.2.3"
    report.save_as(tmp_path / "SR1", implicit_vr=True, enforce_file_format=True)
    with pytest.raises(RefusalError, match=r"holds no image: X-Ray Radiation Dose report$"):
        read_radiograph(tmp_path / "SR1")


@pytest.mark.parametrize("syntax", ["ExplicitVRLittleEndian", "RLELossless"])
def test_a_file_that_is_cut_short_anywhere_is_called_truncated(tmp_path, syntax):
    content = compress(write_dicom(tmp_path / "a.dcm", CLEAN[:128, :256]), syntax).read_bytes()
    for length in [*range(132, 900, 7), 5000]:
        (tmp_path / "a.dcm").write_bytes(content[:length])
        with pytest.raises(RefusalError, match="truncated"):
            read_radiograph(tmp_path / "a.dcm")
