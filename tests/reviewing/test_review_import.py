"""`opg import --format=findings`."""

import json
import shutil

import numpy as np
import pytest

from opg.batch.chart_folder import ChartFolder
from opg.data.checks import read_verified
from opg.dentition import SITE_INDEX, SITES
from opg.reading.legacy import legacy_digest
from opg.reading.radiograph import read_radiograph
from tests.batch.archives import everything_in, predict, put, record
from tests.reading.dicom_files import write_dicom
from tests.reviewing.saves import cells, write_review
from tests.support import ROOT, SAMPLES, rectangle

IMAGE = SAMPLES / "images/361.jpg"
ONLY_TWO_TEETH = [(fdi, "missing") for fdi in SITES if fdi not in (36, 37)]


@pytest.fixture
def imported(tmp_path, opg_command):
    """Imports `reviews` with the images in `scans`, and gives the one study and the log."""
    (tmp_path / "scans").mkdir()
    shutil.copy(IMAGE, tmp_path / "scans/renamed.jpg")

    def run():
        sources = "--annotations", tmp_path / "reviews", "--images", tmp_path / "scans"
        code, log = opg_command(
            "import", "--format=findings", *sources, "--data_dir", tmp_path / "d"
        )
        assert code == 0, log
        (study,) = read_verified(tmp_path / "d")
        return study, log

    return run


def review(tmp_path, name, ticks, **keys):
    keys.setdefault("digest", read_radiograph(IMAGE).digest)
    write_review(tmp_path / f"reviews/{name}.json", ticks, **keys)


def outlines(*numbers):
    """Teeth side by side in the lower left jaw."""
    boxes = (rectangle(800 + 60 * n, 350, 850 + 60 * n, 450) for n in range(len(numbers)))
    return [
        {"kind": "tooth", "fdi": fdi, "outline": box.tolist()}
        for fdi, box in zip(numbers, boxes, strict=True)
    ]


def test_cells_on_which_readers_differ_are_blank_and_named(tmp_path, imported):
    review(tmp_path, "ana/x", [(11, "impacted"), (36, "restoration"), (46, "restoration")])
    review(tmp_path, "bo/x", [(11, "impacted")], minute=1)
    review(tmp_path, "cy/x", [(46, "restoration")], settles=True, sites=[46])
    review(tmp_path, "di/x", [], reviewed=False)
    study, log = imported()
    assert cells(np.isnan(study.findings)) == {(36, "restoration")}
    assert cells(study.findings == 1) == {(11, "impacted"), (46, "restoration")}
    assert "(ana, bo) differ: 36 restoration\n" in log and study.objects is None


@pytest.mark.parametrize(
    ("ana", "bo", "expected"),
    [
        ((36, 37, None), (36, 37, None), [36, 37]),
        ((36, None, None), (36, 37, None), [36, 37]),
        ((36, None, None), (36, None, None), None),  # 37 would be learnt as background.
        ((36, 37, None), (None, 36, 37), None),
        ((36, 37, 37), (36, 37, 37), None),
    ],
)
def test_outlines_are_imported_only_if_every_tooth_has_one(tmp_path, imported, ana, bo, expected):
    review(tmp_path, "ana/x", ONLY_TWO_TEETH, objects=outlines(*ana))
    review(tmp_path, "bo/x", ONLY_TWO_TEETH, objects=outlines(*bo))
    study, log = imported()
    assert (study.objects and [each.fdi for each in study.objects]) == expected
    assert study.flags == ({"model_outlines"} if expected else set())
    assert ("findings only" in log) == (not expected) and study.numbering_is_sound


def test_a_review_of_the_first_release_finds_its_radiograph(tmp_path, imported):
    shutil.copytree(ROOT / "tests/released/reviews", tmp_path / "reviews")
    study, _ = imported()
    saved = json.loads((tmp_path / "reviews/361.review.json").read_text())["findings"]
    assert cells(study.findings) == {(c["fdi"], c["finding"]) for c in saved if c["positive"]}
    assert study.findings[SITE_INDEX[31]].tolist() == [1, 0, 0, 0, 0, 1]


def test_reviews_of_a_dicom_file_as_each_release_decoded_it_are_joined(tmp_path, imported):
    pixels = read_radiograph(IMAGE).pixels.astype(np.uint16) * 16
    file = write_dicom(tmp_path / "scans/a.dcm", pixels, WindowCenter=2000, WindowWidth=2000)
    former, present = legacy_digest(file), read_radiograph(file).digest
    (tmp_path / "scans/renamed.jpg").unlink()
    review(tmp_path, "ana/x", [(11, "impacted")], digest=former, format_version=1)
    review(tmp_path, "bo/x", [], digest=present)
    study, _ = imported()
    assert former != present and cells(np.isnan(study.findings)) == {(11, "impacted")}


def test_a_study_that_was_charted_under_a_key_keeps_its_pseudonym(model, tmp_path, imported):
    (tmp_path / "scans/renamed.jpg").unlink()
    put(tmp_path / "scans/Zzyzx Quux/IM0001.png", "361")
    predict(model, tmp_path / "scans", tmp_path / "charts", key=tmp_path / "key.csv")
    (charted,) = ChartFolder(tmp_path / "charts").charted()
    review(tmp_path, "ana/x", [(11, "impacted")], digest=charted.pixel_digest, study=charted.name)
    review(tmp_path, "bo/x", [], digest=charted.pixel_digest, minute=1)
    study, log = imported()
    assert study.name == charted.name and f"{charted.name}: left blank" in log
    assert b"Zzyzx" not in everything_in(tmp_path / "d") + log.encode()


def test_corrected_numbers_test_the_numbering_and_no_mask(charted, tmp_path, opg_command):
    chart = record(charted / "charts", "361")
    swapped = {42: 43, 43: 42}
    objects = [each | {"fdi": swapped.get(each["fdi"], each["fdi"])} for each in chart["objects"]]
    ticks = [(cell["fdi"], cell["finding"]) for cell in chart["findings"] if cell["positive"]]
    review(tmp_path, "ana/x", ticks, objects=objects)
    data = "--data_dir", tmp_path / "d"
    sources = "--annotations", tmp_path / "reviews", "--images", charted / "scans"
    assert opg_command("import", "--format=findings", *sources, *data, "--split=test")[0] == 0
    assert opg_command("verify", *data)[0] == 0
    assert opg_command("evaluate", *data, "--output_dir", tmp_path / "results")[0] == 0
    metrics = json.loads((tmp_path / "results/metrics.json").read_bytes())
    # Each of the two teeth is missed under the reader's number, and found falsely under another.
    expected = 100 * (len(objects) - 2) / (len(objects) + 2)
    assert metrics["box_fa"] == pytest.approx(expected, abs=0.1)
    assert metrics["ap50"] is metrics["fa"] is None and metrics["f1_missing"] == 100
