import json

import numpy as np
import pytest
from PIL import Image

from opg.reading.legacy import legacy_digest
from opg.reading.radiograph import read_radiograph
from tests.reading.dicom_files import lookup_table, write_dicom
from tests.support import ROOT

ROWS, COLUMNS = np.mgrid[:160, :320]
DEEP = ((ROWS * 37 + COLUMNS * COLUMNS) % 4096).astype(np.uint16)
GREY = (DEEP // 16).astype(np.uint8)
COLOUR = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])
WINDOW = {"WindowCenter": [1900, 500], "WindowWidth": [3000, 300]}
RESCALE = {"RescaleSlope": 2, "RescaleIntercept": -100}
DICOM = {
    "plain": (DEEP, {}),
    "window": (DEEP, {"bits": 12, **WINDOW}),
    "window on 8 bits": (GREY, {"WindowCenter": 100, "WindowWidth": 150}),
    "sigmoid": (DEEP, {"VOILUTFunction": "SIGMOID", **WINDOW}),
    "rescale on 8 bits": (GREY // 2, RESCALE),
    "rescale and window": (DEEP, RESCALE | WINDOW),
    "table": (DEEP, {"VOILUTSequence": lookup_table(np.arange(2000) * 30, first=1000)}),
    "monochrome1": (DEEP, {"interpretation": "MONOCHROME1", **WINDOW}),
    "inverse": (GREY, {"PresentationLUTShape": "INVERSE"}),
    "rgb": (np.dstack([GREY] * 3), {"interpretation": "RGB", **WINDOW}),
}
PICTURES = {"grey.png": GREY, "deep.png": DEEP, "deep.tif": DEEP, "colour.bmp": COLOUR}


def write_case(folder, name):
    if name in DICOM:
        return write_dicom(folder / name, DICOM[name][0], **DICOM[name][1])
    Image.fromarray(PICTURES[name]).save(folder / name)
    return folder / name


@pytest.mark.parametrize("name", [*DICOM, *PICTURES])
def test_the_digest_is_the_one_that_opg_0_1_gave(tmp_path, name):
    released = json.loads((ROOT / "tests/released/pixel_digests.json").read_text())
    path = write_case(tmp_path, name)
    assert legacy_digest(path) == released[name]
    if name in PICTURES:
        assert read_radiograph(path).digest == released[name]


def test_a_file_that_opg_0_1_could_not_decode_has_no_such_digest(tmp_path):
    assert legacy_digest(write_dicom(tmp_path / "a", DEEP, WindowCenter=0, WindowWidth=0)) is None
    assert legacy_digest(tmp_path / "absent") is None
