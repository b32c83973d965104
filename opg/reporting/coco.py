"""Predicted outlines as COCO instances, for correcting in a tool such as CVAT."""

import colorsys
import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

import opg
from opg import dentition
from opg.data import coco_layout

# Each image's file name, and its chart's record.
_Charts = Iterable[tuple[str, Mapping[str, Any]]]


def coco_parts(charts: Callable[[], _Charts]) -> Iterator[str]:
    """The file's text in pieces, so that a large batch is never held in memory."""
    info, categories = {"opg_version": opg.__version__}, coco_layout.CATEGORIES
    yield json.dumps({"info": info, "licenses": [], "categories": categories}).removesuffix("}")
    images = (
        coco_layout.image(number, name, record["width"], record["height"])
        for number, (name, record) in enumerate(charts(), 1)
    )
    for key, items in ("images", images), ("annotations", _annotations(charts())):
        yield f', "{key}": ['
        yield from (", " * bool(place) + json.dumps(item) for place, item in enumerate(items))
        yield "]"
    yield "}\n"


def cvat_labels() -> list[dict[str, Any]]:
    """The categories for CVAT's "Raw" label editor. CVAT imports only labels that are declared."""
    site = {
        "name": "fdi",
        "input_type": "select",
        "mutable": False,
        "values": ["unknown", *map(str, dentition.SITES)],
        "default_value": "unknown",
    }
    return [
        {
            "name": category["name"],
            "type": "any",
            "color": _colour(place),
            "attributes": [site] if category["name"] == "implant" else [],
        }
        for place, category in enumerate(coco_layout.CATEGORIES)
    ]


def _colour(place: int) -> str:
    """Steps of the golden angle give neighbouring teeth very different hues."""
    channels = colorsys.hsv_to_rgb(place * 0.382 % 1, 0.75, 1)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def _annotations(charts: _Charts) -> Iterator[dict[str, Any]]:
    ids = itertools.count(1)
    for image, (_, record) in enumerate(charts, 1):
        for found in record["objects"]:
            polygons = [np.array(found["outline"])]
            made = coco_layout.annotation(next(ids), image, found["kind"], found["fdi"], polygons)
            yield made | {"score": found["score"]}
