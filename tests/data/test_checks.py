import json
import shutil
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from opg import dentition
from opg.data.checks import verify
from opg.data.dataset import read_dataset
from opg.data.folds import Fold
from opg.tables import write_table
from tests.support import SAMPLES, rows


def errors(dataset):
    return [fault.message for fault in verify(dataset)[1] if fault.is_error]


def renumber(dataset, study, change):
    coco = json.loads((dataset / "teeth.json").read_text())
    ids = {category["name"]: category["id"] for category in coco["categories"]}
    names = {id_: name for name, id_ in ids.items()}
    (image,) = (i["id"] for i in coco["images"] if i["file_name"] == f"{study}.jpg")
    for each in coco["annotations"]:
        if each["image_id"] == image and names[each["category_id"]] != "implant":
            each["category_id"] = ids[str(change(int(names[each["category_id"]])))]
    (dataset / "teeth.json").write_text(json.dumps(coco))


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_the_samples_have_no_fault():
    studies, faults = verify(SAMPLES)
    assert (len(studies), faults) == (10, [])


@pytest.mark.parametrize("absent", ["teeth.json", "findings.csv", "functional"])
def test_a_set_may_lack_any_kind_of_label(dataset, absent):
    (dataset / absent).rename(dataset / "elsewhere")
    studies, faults = verify(dataset)
    assert (len(studies), faults) == (10, [])


def test_every_fault_is_named_in_one_go(dataset):
    (dataset / "images/41.jpg").unlink()
    Image.new("P", (64, 32)).save(dataset / "functional/72.png")
    Image.new("L", (1280, 640), 9).save(dataset / "functional/87.png")
    shutil.copy(dataset / "images/51.jpg", dataset / "images/405.jpg")
    replace(dataset / "findings.csv", "306,11,0", "306,11,maybe")
    replace(dataset / "studies.csv", "410,train,", "410,trian,mixd")
    expected = "41 has no image", "72.png: its size", "87.png: unknown class 9", "the same image"
    found = errors(dataset)
    for words in (*expected, "'maybe'", "'trian'", "is it mixed?"):
        assert sum(words in message for message in found) == 1, words


def test_swapped_lower_quadrants_are_named_unless_the_study_is_flagged(dataset):
    renumber(dataset, 87, lambda fdi: dentition.mirror_site(fdi) if fdi > 30 else fdi)
    (message,) = errors(dataset)
    assert "study 87: on the wrong side: quadrant 3 and quadrant 4" in message
    replace(dataset / "studies.csv", "87,train,", "87,train,numbering")
    assert errors(dataset) == []


def test_swapped_jaws_are_named(dataset):
    renumber(dataset, 87, lambda fdi: (5 - fdi // 10) * 10 + fdi % 10)
    (message,) = errors(dataset)
    assert "wrong jaw" in message


def test_a_repeated_number_is_an_error_and_one_odd_tooth_is_not(dataset):
    renumber(dataset, 306, lambda fdi: {13: 23, 23: 13}.get(fdi, fdi))
    assert [fault.is_error for fault in verify(dataset)[1]] == [False, False]
    renumber(dataset, 306, lambda fdi: 11 if fdi == 12 else fdi)
    (message,) = errors(dataset)
    assert "number 11 is repeated" in message


def test_findings_saved_by_a_spreadsheet_read_the_same(dataset, studies):
    text = (dataset / "findings.csv").read_text().upper().replace(",", ";")
    (dataset / "findings.csv").write_text("Findings\n\n" + text.replace("1;", "1,0;") + ";;;\n")
    read, faults = read_dataset(dataset)
    assert faults == []
    for study in read:
        np.testing.assert_array_equal(study.findings, studies[study.name].findings)


def test_a_patient_in_two_splits_is_named_unless_a_fold_replaces_them(dataset):
    listed = {row["study"]: row["split"] for row in rows(dataset / "studies.csv")}
    assert (listed["87"], listed["51"]) == ("train", "test")
    listed["410"] = "extra"
    patients = {"87": "p7", "51": "p7", "410": "p8", "306": "p8"}
    table = [[name, split, patients.get(name, "")] for name, split in listed.items()]
    write_table(dataset / "studies.csv", ("study", "split", "patient"), table)
    (message,) = errors(dataset)
    for words in "patient p7", "train (study 87)", "test (study 51)":
        assert words in message
    assert verify(dataset, Fold(1, 3))[1] == []


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_map_past_the_size_limit_is_refused_by_its_header(dataset, opg_command, side):
    path = dataset / "functional/51.png"
    png = bytearray(path.read_bytes())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    path.write_bytes(png)
    if side > 50_000:  # The map is checked even where there is no image to compare it with.
        (dataset / "images/51.jpg").write_bytes(b"")
    code, stderr = opg_command("verify", "--data_dir", dataset)
    assert code == 1 and "51.png" in stderr and "100 megapixels" in stderr
