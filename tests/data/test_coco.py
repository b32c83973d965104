import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

from opg.data import shapes
from opg.data.coco import parse_coco, read_coco
from opg.errors import OpgError
from tests.support import SAMPLES


def one_object(size=(400, 200), **annotation):
    return {
        "images": [{"id": 5, "file_name": "a.png", "width": size[0], "height": size[1]}],
        "categories": [{"id": 1, "name": "36"}],
        "annotations": [{"image_id": 5, "category_id": 1, **annotation}],
    }


def only_annotation(content):
    (annotation,) = parse_coco("labels.json", content).images[0].annotations
    return annotation


def test_the_samples_read_as_pycocotools_reads_them():
    theirs = COCO(SAMPLES / "teeth.json")
    ours = read_coco(SAMPLES / "teeth.json").images
    assert [int(image.id) for image in ours] == list(theirs.imgs)
    for image in ours:
        for a, b in zip(image.annotations, theirs.imgToAnns[int(image.id)], strict=True):
            assert a.category == theirs.cats[b["category_id"]]["name"]
            assert [polygon.ravel().tolist() for polygon in a.polygons] == b["segmentation"]


@given(st.lists(st.integers(0, 80_000), max_size=12), st.booleans())
def test_rle_in_either_form_is_the_mask_that_pycocotools_encoded(changes, compressed):
    counts = np.diff([0, *sorted(changes), 80_000])
    mask = (np.arange(len(counts)) % 2).repeat(counts).astype(np.uint8).reshape(400, 200).T
    counts = coco_mask.encode(mask)["counts"].decode() if compressed else counts.tolist()
    read = only_annotation(one_object(segmentation={"size": [200, 400], "counts": counts}))
    np.testing.assert_array_equal(coco_mask.decode(read.rle), mask)


def test_a_box_is_turned_as_cvat_says():
    upright = only_annotation(one_object(bbox=[10, 20, 40, 10], segmentation=[]))
    assert upright.polygons == ()
    assert upright.box.tolist() == [[10, 20], [50, 20], [50, 30], [10, 30]]
    turned = only_annotation(one_object(bbox=[10, 20, 40, 10], attributes={"rotation": 90}))
    assert turned.box[0] == pytest.approx([35, 5])
    assert shapes.is_rectangle([shapes.rectangle((10, 20), (50, 30), 33)])
    assert not shapes.is_rectangle([np.array([[0, 0], [9, 0], [14, 30], [5, 30]])])


def test_a_plain_list_of_results_takes_the_ids_of_another_file():
    labels = parse_coco("teeth.json", one_object(bbox=[0, 0, 1, 1]))
    results = [{"image_id": 5.0, "category_id": "1", "bbox": [1, 2, 3, 4], "score": 0.25}]
    (found,) = parse_coco("results.json", results, ids_from=labels).images[0].annotations
    assert (found.category, found.score) == ("36", 0.25)
    assert len(labels.images[0].annotations) == 1
    with pytest.raises(OpgError, match=r"results\.json: a plain list"):
        parse_coco("results.json", results)


def test_dentex_names_a_tooth_by_the_names_of_its_two_categories():
    content = one_object(category_id_1=0, category_id_2=5)
    content["categories_1"] = [{"id": 0, "name": 2}, {"id": 1, "name": 1}]
    content["categories_2"] = [{"id": 5, "name": "6"}]
    del content["categories"]
    assert only_annotation(content).category == "26"


@pytest.mark.parametrize(
    "content, cause",
    [
        (one_object(segmentation=[[0, 0, 1e9, 0, 5, 5]]), r"\(1e\+09, 0\) is far outside"),
        (one_object(segmentation=[[0, 0, float("nan"), 0, 5, 5]]), "not a number"),
        (one_object(segmentation=[[0, 0, 10**400, 0, 5, 5]]), "too large"),
        (one_object(segmentation=[[0, 0, 400, 200] * 30]), "times as long"),
        (one_object(segmentation=[[0, 0, 9, 0, 5, 5, 1]]), "odd number"),
        (one_object(bbox=[-5000, 0, 10, 10]), "far outside"),
        (one_object(bbox=[50, 50, -10, 10]), "bbox"),
        (one_object(bbox=[1, 1, 1, 1], score=float("inf")), "score"),
        (one_object((10**5, 10**5)), "megapixels"),
        (one_object((None, None), bbox=[1, 1, 1, 1]), "no width and height"),
        (one_object(segmentation={"size": [10**5, 10**5], "counts": [10**10]}), "megapixels"),
        (one_object(segmentation={"size": [20, 40], "counts": [800]}), "its mask is 40 x 20"),
        (one_object(segmentation={"size": [200, 400], "counts": [90_000, -10_000]}), "add up"),
        (one_object(segmentation={"size": [200, 400], "counts": "123"}), "add up"),
        (one_object(segmentation={"size": [200, 400], "counts": "12o"}), "damaged"),
    ],
)
def test_impossible_geometry_is_refused_by_name(content, cause):
    with pytest.raises(OpgError, match=rf"labels\.json: a\.png: .*{cause}"):
        parse_coco("labels.json", content)


def test_ids_that_are_shared_or_unknown_are_named():
    shared = one_object()
    shared["images"].append(shared["images"][0] | {"file_name": "b.png"})
    with pytest.raises(OpgError, match=r"a\.png and b\.png share the id 5"):
        parse_coco("labels.json", shared)
    shared = one_object()
    shared["categories"].append({"id": 1, "name": "37"})
    with pytest.raises(OpgError, match="36 and 37 share the id 1"):
        parse_coco("labels.json", shared)
    with pytest.raises(OpgError, match="image_id 6"):
        parse_coco("labels.json", one_object(image_id=6))


def test_verify_names_each_faulty_outline(dataset, opg_command):
    coco = json.loads((dataset / "teeth.json").read_text())
    for annotation in coco["annotations"][:2]:
        annotation["segmentation"][0][0] = 1e12
    (dataset / "teeth.json").write_text(json.dumps(coco))
    code, stderr = opg_command("verify", "--data_dir", dataset)
    assert code == 1 and stderr.count("far outside") == 2
