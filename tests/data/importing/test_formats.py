import base64
import io
import json
import struct

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

import opg
from opg import dentition
from opg.data import shapes
from opg.data.checks import read_verified
from tests.data.importing.label_files import (
    assert_imported,
    bbox,
    coco_record,
    filled,
    write_coco,
    write_labelme,
)
from tests.support import SAMPLE

SIZE = np.array([1280, 640])


def corners(outline):
    return outline.min(axis=0), outline.max(axis=0)


def yolo_box(outline):
    return [*np.mean(corners(outline), axis=0) / SIZE, *np.ptp(outline, axis=0) / SIZE]


def write_yolo(folder, rows):
    lines = (" ".join(map(str, [index, *row])) for index, row in enumerate(rows))
    (folder / "51.txt").write_text("\n".join(lines))


def encoded_png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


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


@pytest.mark.parametrize("as_polygon", [False, True])
def test_coco_boxes_give_missing_and_are_no_masks(teeth, run_import, tmp_path, as_polygon):
    def keys(outline):
        polygon = shapes.rectangle(*corners(outline)).ravel().tolist()
        return {"bbox": bbox(outline), "segmentation": [polygon] * as_polygon}

    write_coco(tmp_path / "labels", coco_record((fdi, keys(p)) for fdi, p in teeth.items()))
    assert run_import("coco")[0] == 0
    assert not assert_imported(tmp_path / "data", teeth, flags=["boxes"]).masks_are_sound
    written = json.loads((tmp_path / "data/teeth.json").read_text())
    assert written["info"] == {"opg_format_version": 2, "opg_version": opg.__version__}
    assert not any(each["segmentation"] for each in written["annotations"])


def test_label_studio_renames_uploads_and_gives_unlabelled_ones_no_size(
    teeth, run_import, tmp_path
):
    coco = coco_record((fdi, {"bbox": bbox(p), "segmentation": []}) for fdi, p in teeth.items())
    coco["images"][0]["file_name"] = "/data/upload/3/0a1b2c3d-51.jpg"
    for id_, name in enumerate(["72.jpg", "never_exported.jpg"], 1):
        coco["images"].append({"id": id_, "file_name": name, "width": None, "height": None})
    write_coco(tmp_path / "labels", coco)
    assert run_import("coco")[0] == 0
    labelled, unlabelled = read_verified(tmp_path / "data")
    assert (labelled.name, len(labelled.objects)) == ("51", len(teeth))
    assert (unlabelled.name, unlabelled.objects, unlabelled.findings) == ("72", None, None)


def test_dentex_whose_diagnosis_set_says_nothing_of_missing_teeth(teeth, run_import, tmp_path):
    upper = {fdi: outline for fdi, outline in teeth.items() if fdi < 30}  # also Universal numbers
    coco = {
        "images": coco_record([])["images"],
        "categories_1": [{"id": n % 4, "name": n} for n in range(1, 5)],
        "categories_2": [{"id": n - 1, "name": str(n)} for n in range(1, 9)],
        "annotations": [
            {"image_id": 0, "category_id_1": fdi // 10, "category_id_2": fdi % 10 - 1}
            | {"segmentation": [outline.ravel().tolist()]}
            for fdi, outline in upper.items()
        ],
    }
    write_coco(tmp_path / "labels", coco)
    assert run_import("coco")[0] == 0
    assert_imported(tmp_path / "data", upper)
    write_coco(tmp_path / "labels", coco | {"categories_3": [{"id": 0, "name": "Caries"}]})
    assert "only diseased teeth" in run_import("coco")[1]
    (study,) = read_verified(tmp_path / "data")
    assert (study.flags, study.findings) == ({"unoutlined"}, None)


def test_yolo_polygons(teeth, run_import, tmp_path):
    write_yolo(tmp_path / "labels", ((outline / SIZE).ravel() for outline in teeth.values()))
    assert "data.yaml" in run_import("yolo")[1]
    (tmp_path / "data.yaml").write_text(f"names: {list(teeth)}")
    assert run_import("yolo")[0] == 0
    assert_imported(tmp_path / "data", teeth)
    (tmp_path / "labels/51.txt").rename(tmp_path / "labels/20190304-51.txt")
    assert "is not in --images" in run_import("yolo")[1]
    (tmp_path / "notes.json").write_text("{}")  # Only in Label Studio's export is that a prefix.
    assert run_import("yolo")[0] == 0


@pytest.mark.parametrize(
    "names_file, after_box",
    [("obj.names", []), ("classes.txt", [0.93]), ("data.yaml", [0.1, 0.1, 0.9, 0.9])],
    ids=["darknet", "with confidence", "with keypoints"],
)
def test_yolo_boxes_beside_lists_of_images(teeth, run_import, tmp_path, names_file, after_box):
    folder = tmp_path / "labels"
    write_yolo(folder, (yolo_box(outline) + after_box for outline in teeth.values()))
    (folder / "Validation.txt").write_text("data/images/Validation/51.jpg\n")
    (folder / "Test.txt").write_text("")
    as_yaml, as_lines = f"kpt_shape: [2, 2]\nnames: {list(teeth)}", "\n".join(map(str, teeth))
    (folder / names_file).write_text(as_yaml if names_file == "data.yaml" else as_lines)
    assert run_import("yolo")[0] == 0
    assert_imported(tmp_path / "data", teeth, flags=["boxes"])


@pytest.mark.parametrize(
    "line, cause",
    [
        ("0 640 320 50 150", "far outside"),
        ("0 0.5 0.5 nan 0.1", "far outside"),
        ("7 0.5 0.5 0.1 0.1", "class 7 has no name"),
        ("0 0.5 0.5", "neither a box nor a polygon"),
    ],
)
def test_a_faulty_yolo_line_is_named(run_import, tmp_path, line, cause):
    (tmp_path / "labels/classes.txt").write_text("36")
    (tmp_path / "labels/51.txt").write_text("\n" + line)
    code, stderr = run_import("yolo")
    assert code == 1 and "51.txt: line 2: " in stderr and cause in stderr


def test_labelme_rectangles_drawn_from_either_corner(teeth, run_import, tmp_path):
    boxes = [(fdi, corners(p)[:: 1 if fdi % 2 else -1]) for fdi, p in teeth.items()]
    write_labelme(tmp_path / "labels", boxes, "rectangle")
    assert run_import("labelme")[0] == 0
    assert_imported(tmp_path / "data", teeth, flags=["boxes"])


def test_labelme_masks(teeth, run_import, tmp_path):
    def mask(fdi, outline):
        low, high = np.floor(outline.min(axis=0)), np.ceil(outline.max(axis=0))
        pixels = filled(outline - low, (high - low + 1).astype(int)[::-1])
        return fdi, [low, high], {"mask": encoded_png(pixels)}

    write_labelme(tmp_path / "labels", [mask(*tooth) for tooth in teeth.items()], "mask")
    assert run_import("labelme")[0] == 0
    assert_imported(tmp_path / "data", teeth)


def test_labelme_holds_its_image_which_is_used_if_there_is_no_file(teeth, run_import, tmp_path):
    embedded = base64.b64encode(SAMPLE.read_bytes()).decode()
    write_labelme(tmp_path / "labels", teeth.items(), imageData=embedded, imageWidth=None)
    assert run_import("labelme", images=None)[0] == 0
    study = assert_imported(tmp_path / "data", teeth)
    assert study.name == "first"
    np.testing.assert_array_equal(Image.open(study.image_path), Image.open(SAMPLE).convert("L"))
    assert run_import("labelme")[0] == 0
    assert assert_imported(tmp_path / "data", teeth).name == "51"
    write_labelme(tmp_path / "labels", teeth.items(), imageData=embedded[:2000])
    code, stderr = run_import("labelme", images=None)
    assert code == 1 and "first.json: its embedded image: damaged" in stderr


@pytest.mark.parametrize("compression, dtype", [("tiff_lzw", np.uint8), ("raw", np.int32)])
def test_ufba_masks(teeth, run_import, tmp_path, compression, dtype):
    images, masks, scale = tmp_path / "panoramic_x_rays", tmp_path / "labels/cate1", (0.4, 0.8)
    images.mkdir()
    masks.mkdir()
    Image.open(SAMPLE).resize((512, 512)).save(images / "cate1-00002.jpg")
    for name, outline in {**teeth, "background": teeth[11]}.items():
        mask = Image.fromarray(filled(outline * scale, (512, 512)).astype(dtype))
        mask.save(masks / f"cate1-00002_{name}.ome.tiff", compression=compression)
    code, stderr = run_import("ufba", images=images)
    assert code == 0 and "unknown" not in stderr
    assert_imported(tmp_path / "data", teeth, scale)


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_mask_past_the_size_limit_is_refused_by_its_header(run_import, tmp_path, side):
    path = tmp_path / "labels/51_11.ome.tiff"
    Image.new("L", (77, 77)).save(path)
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 77), struct.pack("<I", side)))
    code, stderr = run_import("ufba")
    assert code == 1 and "51_11.ome.tiff" in stderr and "100 megapixels" in stderr


@pytest.mark.parametrize("size", [{}, {"imageWidth": None}], ids=["stated", "not stated"])
def test_a_labelme_point_far_outside_the_image_is_refused(teeth, run_import, tmp_path, size):
    write_labelme(tmp_path / "labels", [(48, teeth[11] * 1e9)], **size)
    code, stderr = run_import("labelme")
    assert code == 1 and "first.json" in stderr and "48: the point" in stderr
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    "format_, name", [("coco", "a.json"), ("labelme", "a.json"), ("yolo", "a.yaml")]
)
def test_deep_nesting_is_refused_by_name(run_import, tmp_path, format_, name):
    depth = 600 if format_ == "yolo" else 10**5
    (tmp_path / "labels" / name).write_text("[" * depth + "]" * depth)
    code, stderr = run_import(format_)
    assert code == 1 and name in stderr and "nested too deeply" in stderr
