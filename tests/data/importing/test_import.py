import shutil

import pytest

from opg import dentition
from opg.batch.run import Request, chart_files
from opg.data.checks import read_verified
from opg.data.importing import labels
from opg.data.importing.images import ImageIndex
from opg.reporting.coco import cvat_labels
from tests.data.importing.label_files import (
    assert_imported,
    bbox,
    coco_record,
    write_coco,
    write_labelme,
)
from tests.support import SAMPLE, SAMPLES, rows


def test_labelme_with_unknown_labels_which_are_counted_and_named(teeth, run_import, tmp_path):
    extra = [("Filling", teeth[11]), ("Filling", teeth[21]), ("11 caries", teeth[11])]
    write_labelme(
        tmp_path / "labels", [(f"{fdi} - 1st Molar", p) for fdi, p in teeth.items()] + extra
    )
    code, stderr = run_import("labelme")
    assert code == 0 and "'Filling' (2), '11 caries' (1)" in stderr
    assert_imported(tmp_path / "data", teeth)


def test_swapped_lower_quadrants_are_named_with_the_flag_that_mends_them(
    teeth, run_import, tmp_path
):
    write_labelme(
        tmp_path / "labels",
        [(str(dentition.mirror_site(n) if n > 30 else n), p) for n, p in teeth.items()],
    )
    assert "quadrant 3 and quadrant 4 (`opg import --swap_sides=lower`" in run_import("labelme")[1]
    run_import("labelme", "--swap_sides=lower")
    assert_imported(tmp_path / "data", teeth)


def test_numbers_of_both_systems_need_the_flag(teeth, run_import, tmp_path):
    write_labelme(tmp_path / "labels", [("11", teeth[23]), ("12", teeth[24])])
    code, stderr = run_import("labelme")
    assert code == 1 and "--numbering" in stderr and not (tmp_path / "data").exists()
    run_import("labelme", "--numbering=universal")
    assert_imported(tmp_path / "data", {23: teeth[23], 24: teeth[24]})


def test_predictions_come_back_through_coco(model, chart, run_import, tmp_path):
    chart_files(model, [SAMPLE], tmp_path / "out", Request(("coco",)))
    assert (
        run_import("coco", annotations=tmp_path / "out/predictions.coco.json", check=True)[0] == 0
    )
    assert_imported(tmp_path / "data", {found.fdi: found.outline for found in chart.objects})


def test_splits_follow_the_seed_and_an_absent_image_is_named(run_import, dataset, tmp_path):
    def splits(seed):
        assert run_import("coco", f"--seed={seed}", annotations=SAMPLES / "teeth.json")[0] == 0
        return [row["split"] for row in rows(tmp_path / "data/studies.csv")]

    first = splits(0)
    assert first == splits(0) != splits(1)
    assert [first.count(name) for name in ("train", "val", "test")] == [7, 1, 2]
    (dataset / "images/72.jpg").unlink()
    code, stderr = run_import("coco", annotations=SAMPLES / "teeth.json", images=dataset / "images")
    assert code == 1 and "72.jpg is not in --images" in stderr
    assert len(read_verified(tmp_path / "data")) == 9


@pytest.mark.parametrize(
    "name, found",
    [
        ("1.jpg", True),
        ("../b/1.JPG", True),
        ("C:\\scans\\2019\\b\\1.jpg", True),
        ("a/1.jpg", False),
        ("2018/b/1.jpg", False),
    ],
)
def test_labels_never_land_on_another_folders_image(tmp_path, name, found):
    (tmp_path / "2019/b").mkdir(parents=True)
    image = shutil.copy(SAMPLE, tmp_path / "2019/b/1.jpg")
    assert ImageIndex(tmp_path).find([name]) == [image] * found


@pytest.mark.parametrize(
    "label, number",
    [
        ("36", 36),
        ("Tooth_14", 14),
        ("#3", 3),
        ("48 - Wisdom Tooth", 48),
        ("36.0", 36),
        ("36 crown", None),
        ("1" + " " * 10**5 + "x", None),
        ("class 2", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_label_is_a_tooth_only_if_it_names_nothing_else(label, number):
    assert labels.tooth_number(label) == number


@pytest.mark.parametrize(
    "label, site", [("implant", 36.0), ("implant", "36.0"), ("implant", "36"), ("Implant_36", None)]
)
def test_an_implant_keeps_its_site_however_it_is_written(teeth, run_import, tmp_path, label, site):
    implant = {"segmentation": [teeth.pop(36).ravel().tolist()], "attributes": {"fdi": site}}
    outlines = [(fdi, {"segmentation": [p.ravel().tolist()]}) for fdi, p in teeth.items()]
    write_coco(tmp_path / "labels", coco_record([*outlines, (label, implant)]))
    assert run_import("coco")[0] == 0
    study = assert_imported(tmp_path / "data", teeth)
    assert [each.fdi for each in study.objects if each.kind == "implant"] == [36]


def test_cvats_label_list_declares_every_category_and_every_site():
    declared = {label["name"]: label["attributes"] for label in cvat_labels()}
    assert list(declared) == [*map(str, dentition.SITES), "implant"]
    (site,) = declared["implant"]
    assert [labels.implant_site(value) for value in site["values"]] == [None, *dentition.SITES]
    assert (site["name"], labels.implant_site(site["default_value"])) == ("fdi", None)


@pytest.mark.parametrize("names", [[], ["caries", "caries"]])
def test_an_import_without_any_label_fails_and_makes_nothing(teeth, run_import, tmp_path, names):
    write_coco(tmp_path / "labels", coco_record((n, {"bbox": bbox(teeth[11])}) for n in names))
    code, stderr = run_import("coco")
    assert code == 1 and "no tooth or implant" in stderr and not (tmp_path / "data").exists()
    assert ("'caries' (2)" in stderr) == bool(names)
