import json

from opg.data.dataset import format_version, read_dataset


def edit_outlines(dataset, change):
    coco = json.loads((dataset / "teeth.json").read_text())
    change(coco)
    (dataset / "teeth.json").write_text(json.dumps(coco))


def test_a_patient_is_the_same_however_a_spreadsheet_spells_it(dataset):
    rows = "Study;Split;Patient\n41;train;007\n51;train;7,0\n72;val;Ab\n87;val; aB\n306;test;\n"
    (dataset / "studies.csv").write_text(rows)
    assert [study.patient for study in read_dataset(dataset)[0]] == ["7", "7", "ab", "ab", None]


def test_boxes_are_read_only_in_a_study_that_is_flagged_so(dataset):
    def to_boxes(coco):
        for annotation in coco["annotations"]:
            annotation.update(segmentation=[], bbox=[10, 20, 30, 40])

    edit_outlines(dataset, to_boxes)
    (dataset / "studies.csv").write_text("study,split,flags\n51,test,boxes\n361,test,\n")
    (boxed, _), faults = read_dataset(dataset)
    assert boxed.objects[0].polygons[0].tolist() == [[10, 20], [40, 20], [40, 60], [10, 60]]
    assert boxed.numbering_is_sound and not boxed.masks_are_sound
    messages = [fault.message for fault in faults if fault.is_error]
    assert any("study 361" in each and "`boxes`" in each for each in messages)
    assert not any("study 51:" in each for each in messages)


def test_only_a_dataset_with_the_later_flags_needs_the_later_version():
    assert [format_version(flags) for flags in (["mixed"], ["mixed", "model_outlines"])] == [1, 2]


def test_an_implants_site_may_be_written_as_a_decimal(dataset):
    def to_implants(coco):
        (implant,) = (each["id"] for each in coco["categories"] if each["name"] == "implant")
        for annotation in coco["annotations"]:
            annotation.update(category_id=implant, attributes={"fdi": 36.0})

    edit_outlines(dataset, to_implants)
    assert {each.fdi for each in read_dataset(dataset)[0][0].objects} == {36}
