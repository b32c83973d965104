import numpy as np
import pytest

from opg import dentition
from opg.data import shapes
from opg.data.checks import read_verified
from opg.data.dataset import read_dataset
from opg.data.importing.completeness import unlabelled_teeth
from tests.data.importing.label_files import (
    assert_imported,
    bbox,
    coco_record,
    write_coco,
    write_labelme,
)


def test_the_model_names_just_the_teeth_that_lack_a_label(chart, teeth):
    def unlabelled(outlines):
        found = unlabelled_teeth(chart.objects, [(outline,) for outline in outlines])
        return sorted(tooth.fdi for tooth in found)

    boxes = {fdi: shapes.rectangle(p.min(axis=0), p.max(axis=0)) for fdi, p in teeth.items()}
    for labelled in teeth, boxes:
        assert unlabelled(labelled.values()) == []
        assert unlabelled(p for fdi, p in labelled.items() if fdi not in (13, 31)) == [13, 31]
    assert len(unlabelled([])) > 0.8 * len(teeth)


def test_a_partly_labelled_study_is_flagged_and_has_no_missing_teeth(teeth, run_import, tmp_path):
    write_labelme(tmp_path / "labels", [(fdi, p) for fdi, p in teeth.items() if fdi % 10 != 3])
    code, stderr = run_import("labelme", check=True)
    assert code == 0 and "51: flagged unoutlined (the model sees 4 teeth" in stderr
    (study,) = read_verified(tmp_path / "data")
    assert (study.flags, study.findings) == ({"unoutlined"}, None)


def test_one_unlabelled_tooth_is_unsure_and_a_pontic_is_missing(teeth, run_import, tmp_path):
    del teeth[13]
    pontic = teeth.pop(21)
    write_labelme(tmp_path / "labels", [*teeth.items(), ("21 pontic", pontic)])
    assert "left blank at 13" in run_import("labelme", check=True)[1]
    (study,) = read_verified(tmp_path / "data")
    expected = [np.nan if fdi == 13 else fdi not in teeth for fdi in dentition.SITES]
    np.testing.assert_array_equal(study.findings[:, 0], expected)


def test_a_site_that_a_large_set_never_labels_is_not_missing(teeth, run_import, tmp_path):
    labelled = {fdi: teeth.get(fdi, teeth[11]) for fdi in dentition.SITES if fdi != 18}
    coco = coco_record((fdi, {"bbox": bbox(outline)}) for fdi, outline in labelled.items())
    for id_ in range(1, 20):  # Their labels count, although their images are not at hand.
        coco["images"].append(coco["images"][0] | {"id": id_, "file_name": f"other{id_}.jpg"})
        coco["annotations"].append(coco["annotations"][0] | {"image_id": id_})
    write_coco(tmp_path / "labels", coco)
    assert "no study has a label for 18," in run_import("coco", check=True)[1]
    (study,) = read_dataset(tmp_path / "data")[0]
    expected = [0 if fdi in labelled else np.nan for fdi in dentition.SITES]
    np.testing.assert_array_equal(study.findings[:, 0], expected)


@pytest.mark.parametrize(
    "label, flag",
    [
        ("13 crown", "unoutlined"),
        ("caries_13", "unoutlined"),
        ("Impacted tooth", "unoutlined"),
        ("19", "unoutlined"),
        ("Eckzahn", "unoutlined"),
        ("53", "mixed"),
        ("Supernumerary", "supernumerary"),
    ],
)
def test_a_left_out_label_that_may_be_a_tooth_flags(teeth, run_import, tmp_path, label, flag):
    canine = teeth.pop(13)
    write_labelme(tmp_path / "labels", [*teeth.items(), (label, canine)])
    assert f"flagged {flag} ({label!r}" in run_import("labelme", "--numbering=fdi")[1]
    (study,) = read_verified(tmp_path / "data")
    assert (study.flags, study.findings) == ({flag}, None)


def test_left_out_labels_that_are_no_further_tooth_do_not_flag(teeth, run_import, tmp_path):
    gap = teeth.pop(13)
    on_a_tooth = [(label, teeth[11]) for label in ("11 crown", "Crown", "Impacted tooth", "Karies")]
    in_the_gap = [(label, gap) for label in ("13 missing", "Pontic", "periapical_lesion")]
    elsewhere = [
        ("Kieferhoehle", shapes.rectangle((300, 10), (600, 190))),
        ("Stein", shapes.rectangle((50, 500), (60, 510))),
    ]
    write_labelme(tmp_path / "labels", [*teeth.items(), *on_a_tooth, *in_the_gap, *elsewhere])
    assert run_import("labelme")[0] == 0
    assert_imported(tmp_path / "data", teeth)


def test_a_tooth_that_is_only_a_point_flags_its_study(teeth, run_import, tmp_path):
    point = 13, teeth.pop(13)[:1], {"shape_type": "point"}
    write_labelme(tmp_path / "labels", [*teeth.items(), point])
    assert "'13 (no outline or box)' (1)" in run_import("labelme")[1]
    assert read_verified(tmp_path / "data")[0].flags == {"unoutlined"}
