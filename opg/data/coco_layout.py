"""The entries of a COCO file with our 33 categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opg import dentition
from opg.data import shapes

CATEGORIES = [
    {"id": number, "name": str(name), "supercategory": ""}
    for number, name in enumerate((*dentition.SITES, "implant"), 1)
]


def image(id_: int, file_name: str, width: int, height: int) -> dict[str, Any]:
    return {"id": id_, "file_name": file_name, "width": width, "height": height}


def annotation(
    id_: int, image_id: int, kind: str, fdi: int | None, polygons: Sequence[np.ndarray]
) -> dict[str, Any]:
    shoelace = (p[:, 0] @ np.roll(p[:, 1], 1) - p[:, 1] @ np.roll(p[:, 0], 1) for p in polygons)
    return {
        "id": id_,
        "image_id": image_id,
        "category_id": dentition.detection_class(kind, fdi),
        "iscrowd": 0,
        "segmentation": [polygon.round(2).ravel().tolist() for polygon in polygons],
        "bbox": shapes.bounding_box(polygons).round(2).tolist(),
        "area": round(float(sum(map(abs, shoelace))) / 2, 1),
        "attributes": {"fdi": fdi} if kind == "implant" and fdi else {},
    }
