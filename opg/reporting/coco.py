"""Predicted outlines as COCO instances, for correcting in a tool such as CVAT."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from opg.data import coco_layout

# Each image's file name, and its chart's record.
_Charts = Iterable[tuple[str, Mapping[str, Any]]]


def coco_parts(charts: Callable[[], _Charts]) -> Iterator[str]:
    """The file's text in pieces, so that no archive is ever held in memory."""
    yield f'{{"info": {{}}, "licenses": [], "categories": {json.dumps(coco_layout.CATEGORIES)}'
    images = (
        coco_layout.image(number, name, record["width"], record["height"])
        for number, (name, record) in enumerate(charts(), 1)
    )
    for key, items in ("images", images), ("annotations", _annotations(charts())):
        yield f', "{key}": ['
        yield from (", " * bool(place) + json.dumps(item) for place, item in enumerate(items))
        yield "]"
    yield "}\n"


def _annotations(charts: _Charts) -> Iterator[dict[str, Any]]:
    ids = itertools.count(1)
    for image, (_, record) in enumerate(charts, 1):
        for found in record["objects"]:
            polygons = [np.array(found["outline"])]
            made = coco_layout.annotation(next(ids), image, found["kind"], found["fdi"], polygons)
            yield made | {"score": found["score"]}
