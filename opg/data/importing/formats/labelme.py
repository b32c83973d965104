"""LabelMe: one JSON file an image, which may hold the image too."""

import base64
import collections
import functools
import io
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from opg.data import shapes
from opg.data.importing.annotations import (
    ImageAnnotations,
    Polygons,
    Shape,
    Size,
    files_under,
    refusing,
    stem_below,
)
from opg.data.importing.formats.masks import trace_mask
from opg.errors import RefusalError
from opg.files import read_json
from opg.reading.radiograph import Radiograph, read_radiograph

_FAULT = "not a sound LabelMe file"
_OUTLINES = ("polygon", "mask")
_BOXES = ("rectangle", "oriented_rectangle")


def read(annotations: Path) -> Iterator[ImageAnnotations]:
    for path in files_under(annotations, ".json"):
        record = read_json(path)
        with refusing(path, _FAULT):
            size = shapes.stated_size(record.get("imageWidth"), record.get("imageHeight"))
            objects = [_shape(path, pieces, size) for pieces in _grouped(record["shapes"])]
            names = stem_below(annotations, path), str(record["imagePath"])
        embedded = functools.partial(_embedded_image, path) if record.get("imageData") else None
        yield ImageAnnotations(path, names, size, objects, embedded_image=embedded)


def _grouped(entries: Sequence[Mapping[str, Any]]) -> list[list[Mapping[str, Any]]]:
    """Entries with one label and one `group_id` are the pieces of one object."""
    groups = collections.defaultdict(list)
    for place, entry in enumerate(entries):
        group = entry.get("group_id")
        groups[str(entry["label"]), place if group is None else f"group {group}"].append(entry)
    return list(groups.values())


def _shape(path: Path, pieces: Sequence[Mapping[str, Any]], size: Size | None) -> Shape:
    label = str(pieces[0]["label"])
    outlines = [piece for piece in pieces if _type(piece) in _OUTLINES]
    drawn = outlines or [piece for piece in pieces if _type(piece) in _BOXES]
    with refusing(path, label):
        polygons = tuple(polygon for piece in drawn for polygon in _polygons(piece))
        if size:
            shapes.check_polygons(polygons, size)
    return Shape(label, lambda _: polygons, is_box=not outlines)


def _type(piece: Mapping[str, Any]) -> str:
    return piece.get("shape_type") or "polygon"


def _polygons(piece: Mapping[str, Any]) -> Polygons:
    if _type(piece) in ("polygon", "oriented_rectangle"):
        return shapes.parse_polygons([piece["points"]])
    points = np.array(piece["points"], float).reshape(-1, 2)
    corner, opposite = points.min(axis=0), points.max(axis=0)
    if _type(piece) == "rectangle":
        return (shapes.rectangle(corner, opposite),)
    # A mask is a PNG of just the box that its two points span.
    outlines = trace_mask(io.BytesIO(base64.b64decode(piece["mask"])))
    return tuple(outline + np.trunc(corner) for outline in outlines)


def _embedded_image(path: Path) -> Radiograph:
    """Reads the label file again, so that a large set's images are never in memory together."""
    with refusing(path, _FAULT), tempfile.TemporaryDirectory() as folder:
        image = Path(folder, "image")
        image.write_bytes(base64.b64decode(read_json(path)["imageData"]))
        try:
            return read_radiograph(image)
        except RefusalError as refusal:
            raise RefusalError(path, f"its embedded image: {refusal.cause}") from refusal
