import json
import shutil

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from pycocotools import mask as coco_mask

from opg import dentition
from opg.batch.batch import Request, chart_files
from opg.data.checks import read_verified
from opg.data.importing import labels
from opg.data.importing.images import ImageIndex
from tests.support import SAMPLE, SAMPLES, rows


@pytest.fixture
def teeth(studies):
    return {tooth.fdi: tooth.polygons[0] for tooth in studies["51"].objects}


@pytest.fixture
def run_import(tmp_path, opg_command):
    (tmp_path / "labels").mkdir()

    def run(format_, *more, images=SAMPLES / "images", annotations=tmp_path / "labels"):
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        return opg_command(
            *("import", f"--format={format_}", "--annotations", annotations),
            *("--images", images, "--data_dir", tmp_path / "data", *more),
        )

    return run


def assert_imported(data_dir, teeth, scale=(1, 1)):
    (study,) = read_verified(data_dir)
    ours = {tooth.fdi: tooth.polygons[0] for tooth in study.objects}
    assert ours.keys() == teeth.keys()
    for fdi, outline in teeth.items():
        for end in np.min, np.max:
            assert end(ours[fdi], axis=0) == pytest.approx(end(outline * scale, axis=0), abs=2.5)
    assert study.findings[:, 0].tolist() == [fdi not in teeth for fdi in dentition.SITES]


def write_labelme(folder, shapes):
    record = {"imagePath": "..\\scans\\51.JPG", "imageWidth": 1280, "imageHeight": 640}
    record["shapes"] = [{"label": label, "points": points.tolist()} for label, points in shapes]
    (folder / "first.json").write_text(json.dumps(record))


def filled(outline, shape):
    return cv2.fillPoly(np.zeros(shape, np.uint8), [np.rint(outline - 0.5).astype(np.int32)], 7)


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


@pytest.mark.parametrize("encoding", ["polygon", "rle", "counts"])
def test_coco_as_cvat_and_roboflow_write_it(teeth, run_import, tmp_path, encoding):
    def segmentation(outline):
        mask = np.asfortranarray(filled(outline, (640, 1280)).clip(0, 1))
        changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=0, append=2))
        return {
            "polygon": [outline.ravel().tolist()],
            "rle": {"size": [640, 1280], "counts": coco_mask.encode(mask)["counts"].decode()},
            "counts": {"size": [640, 1280], "counts": np.diff(changes, prepend=0).tolist()},
        }[encoding]

    coco = {
        "images": [{"id": 0, "file_name": "51.jpg", "width": 1280, "height": 640}],
        "categories": [{"id": 0, "name": "teeth"}]
        + [{"id": n, "name": str(dentition.universal_number(n))} for n in teeth],
        "annotations": [
            {"image_id": 0, "category_id": n, "iscrowd": 1, "segmentation": segmentation(p)}
            for n, p in teeth.items()
        ],
    }
    (tmp_path / "labels/coco.json").write_text(json.dumps(coco))
    assert run_import("coco")[0] == 0
    assert_imported(tmp_path / "data", teeth)


def test_yolo_polygons(teeth, run_import, tmp_path):
    lines = (
        f"{n} {' '.join(map(str, (p / (1280, 640)).ravel()))}" for n, p in enumerate(teeth.values())
    )
    (tmp_path / "labels/51.txt").write_text("\n".join(lines))
    assert "data.yaml" in run_import("yolo")[1]
    (tmp_path / "data.yaml").write_text(f"names: {list(teeth)}")
    assert run_import("yolo")[0] == 0
    assert_imported(tmp_path / "data", teeth)


def test_ufba_masks(teeth, run_import, tmp_path):
    images, masks, scale = tmp_path / "panoramic_x_rays", tmp_path / "labels/cate1", (0.4, 0.8)
    images.mkdir()
    masks.mkdir()
    Image.open(SAMPLE).resize((512, 512)).save(images / "cate1-00002.jpg")
    for name, outline in {**teeth, "background": teeth[11]}.items():
        tifffile.imwrite(
            masks / f"cate1-00002_{name}.ome.tiff",
            filled(outline * scale, (512, 512)).astype(np.int32),
        )
    code, stderr = run_import("ufba", images=images)
    assert code == 0 and "unknown" not in stderr
    assert_imported(tmp_path / "data", teeth, scale)


def test_predictions_come_back_through_coco(model, chart, run_import, tmp_path):
    chart_files(model, [SAMPLE], tmp_path / "out", Request(("coco",)))
    assert run_import("coco", annotations=tmp_path / "out/predictions.coco.json")[0] == 0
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
        ("36 crown", None),
        ("class 2", None),
    ],
)
def test_a_label_is_a_tooth_only_if_it_names_nothing_else(label, number):
    assert labels.tooth_number(label) == number
