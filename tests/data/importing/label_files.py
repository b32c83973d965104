"""Label files for study 51, as other tools write them, and what their import must give."""

import json

import cv2
import numpy as np
import pytest

from opg import dentition
from opg.data import shapes
from opg.data.checks import read_verified


def assert_imported(data_dir, teeth, scale=(1, 1), flags=()):
    (study,) = read_verified(data_dir)
    ours = {tooth.fdi: tooth.polygons[0] for tooth in study.objects if tooth.kind == "tooth"}
    assert (ours.keys(), study.flags) == (teeth.keys(), set(flags))
    for fdi, outline in teeth.items():
        for end in np.min, np.max:
            assert end(ours[fdi], axis=0) == pytest.approx(end(outline * scale, axis=0), abs=2.5)
    assert study.findings[:, 0].tolist() == [fdi not in teeth for fdi in dentition.SITES]
    return study


def write_labelme(folder, labelled, shape_type="polygon", **more):
    """`labelled` holds a label and its points, and perhaps further keys, for each shape."""
    record = {"imagePath": "..\\scans\\51.JPG", "imageWidth": 1280, "imageHeight": 640}
    record["shapes"] = [
        {"label": str(label), "points": np.array(points).tolist(), "shape_type": shape_type}
        | dict(*keys)
        for label, points, *keys in labelled
    ]
    (folder / "first.json").write_text(json.dumps(record | more))


def coco_record(labelled):
    """`labelled` holds a category's name and an annotation's keys for each object."""
    labelled = list(labelled)
    return {
        "images": [{"id": 0, "file_name": "51.jpg", "width": 1280, "height": 640}],
        "categories": [{"id": n, "name": str(name)} for n, (name, _) in enumerate(labelled)],
        "annotations": [
            {"image_id": 0, "category_id": n, **keys} for n, (_, keys) in enumerate(labelled)
        ],
    }


def write_coco(folder, record):
    (folder / "coco.json").write_text(json.dumps(record))


def bbox(outline):
    return shapes.bounding_box([outline]).tolist()


def filled(outline, shape):
    return cv2.fillPoly(np.zeros(shape, np.uint8), [np.rint(outline - 0.5).astype(np.int32)], 7)
