"""Reads COCO files: a dataset's `teeth.json`, labels to import, and another tool's predictions.

Every size, point and mask is checked here, because pycocotools trusts what it is given.
"""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from opg.data import shapes
from opg.errors import OpgError
from opg.files import read_json

_BAD_VALUE = (TypeError, ValueError, AttributeError, OverflowError)


@dataclasses.dataclass(frozen=True, eq=False)
class Annotation:
    """One object. It has polygons or an RLE mask, or only a box, or no geometry at all."""

    category: str
    polygons: tuple[np.ndarray, ...]  # each float [points, 2]: x, y in pixels
    rle: dict[str, Any] | None  # compressed, as pycocotools takes it, and of the image's size
    box: np.ndarray | None  # float [4, 2]: the corners of its `bbox`
    score: float | None
    attributes: Mapping[str, Any]


@dataclasses.dataclass(frozen=True, eq=False)
class CocoImage:
    """One image with its objects."""

    id: str
    file_name: str
    size: tuple[int, int] | None  # width and height; None only if it has no annotations
    annotations: list[Annotation] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(frozen=True, eq=False)
class CocoFile:
    """The content of one file."""

    images: list[CocoImage]
    # Names by id, for each key of an annotation that holds one. That is `category_id` alone,
    # except in DENTEX, where the names of a quadrant and a tooth make up the FDI number.
    categories: dict[str, dict[str, str]]
    only_diseased: bool = False  # DENTEX's diagnosis set, which leaves out the healthy teeth

    @property
    def is_dentex(self) -> bool:
        return len(self.categories) > 1


def read_coco(
    path: Path,
    ids_from: CocoFile | None = None,
    on_fault: Callable[[CocoImage, str], None] | None = None,
) -> CocoFile:
    """The images of a COCO file, each with its annotations.

    Args:
        path: The file.
        ids_from: If given, `path` may be COCO's plain list of results, with this file's ids.
        on_fault: Is told of each faulty annotation, which is then left out. Without it, the
            first is an error.
    """
    return parse_coco(path, read_json(path), ids_from, on_fault)


def read_ids(path: Path) -> CocoFile:
    """The images and categories of a file that `read_coco` has accepted, without its objects."""
    return parse_coco(path, read_json(path) | {"annotations": []})


def parse_coco(
    path: Path,
    content: Any,
    ids_from: CocoFile | None = None,
    on_fault: Callable[[CocoImage, str], None] | None = None,
) -> CocoFile:
    """As `read_coco`, for a caller that has already read the JSON."""
    try:
        coco, entries = _without_annotations(path, content, ids_from)
        images = {image.id: image for image in coco.images}
        for entry in entries:
            image = _look_up(path, images, entry, "image_id")
            category = "".join(
                _look_up(path, names, entry, key) for key, names in coco.categories.items()
            )
            try:
                image.annotations.append(_annotation(category, entry, image.size))
            except _BAD_VALUE as error:
                if not on_fault:
                    raise OpgError(f"{path}: {image.file_name}: {category}: {error}") from error
                on_fault(image, f"{category}: {error}")
    except KeyError as error:
        raise OpgError(f"{path}: not in the COCO format (the key {error} is absent)") from error
    except _BAD_VALUE as error:
        raise OpgError(f"{path}: not in the COCO format ({error})") from error
    return coco


def _without_annotations(
    path: Path, content: Any, ids_from: CocoFile | None
) -> tuple[CocoFile, list[Any]]:
    """The file's images and categories, and the entries that are to be added to them."""
    if isinstance(content, list):
        if not ids_from:
            raise OpgError(f"{path}: a plain list, without the `images` and `categories` of COCO")
        images = [dataclasses.replace(image, annotations=[]) for image in ids_from.images]
        return CocoFile(images, ids_from.categories), content
    by_id: dict[str, CocoImage] = {}
    for image in (_image(path, entry) for entry in content["images"]):
        if (first := by_id.setdefault(image.id, image)) is not image:
            both = f"{first.file_name} and {image.file_name}"
            raise OpgError(f"{path}: the images {both} share the id {image.id}")
    levels = ("_1", "_2") if "categories_2" in content else ("",)
    categories = {f"category_id{n}": _names(path, content[f"categories{n}"]) for n in levels}
    coco = CocoFile(list(by_id.values()), categories, "categories_3" in content)
    return coco, content["annotations"]


def _image(path: Path, entry: Mapping[str, Any]) -> CocoImage:
    file_name = str(entry["file_name"])
    try:
        size = shapes.stated_size(entry.get("width"), entry.get("height"))
    except _BAD_VALUE as error:
        raise OpgError(f"{path}: {file_name}: {error}") from error
    return CocoImage(_id(entry["id"]), file_name, size)


def _names(path: Path, categories: list[Mapping[str, Any]]) -> dict[str, str]:
    names: dict[str, str] = {}
    for id_, name in ((_id(each["id"]), str(each["name"])) for each in categories):
        if names.setdefault(id_, name) != name:
            raise OpgError(f"{path}: the categories {names[id_]} and {name} share the id {id_}")
    return names


def _id(value: Any) -> str:
    """One spelling for 7, "7" and the 7.0 of results that passed through a float array."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _look_up(path: Path, table: Mapping[str, Any], entry: Mapping[str, Any], key: str) -> Any:
    if (id_ := _id(entry[key])) not in table:
        raise OpgError(f"{path}: an annotation has the {key} {id_}, which is not listed")
    return table[id_]


def _annotation(
    category: str, entry: Mapping[str, Any], size: tuple[int, int] | None
) -> Annotation:
    """`iscrowd` is not read, because CVAT sets it on every RLE mask although each is one object."""
    if not size:
        raise ValueError("its image has no width and height")
    segmentation, attributes = entry.get("segmentation") or [], dict(entry.get("attributes") or {})
    rle = _checked_rle(segmentation, size) if isinstance(segmentation, dict) else None
    polygons = () if rle else shapes.parse_polygons(segmentation)
    shapes.check_polygons(polygons, size)
    box = None
    # Beside an outline the box is only a summary, so a faulty one costs nothing.
    with contextlib.suppress(*_BAD_VALUE if rle or polygons else ()):
        box = _box(entry.get("bbox"), attributes, size)
    score = None if entry.get("score") is None else float(entry["score"])
    if score is not None and not math.isfinite(score):
        raise ValueError("its score is not a number")
    return Annotation(category, polygons, rle, box, score, attributes)


def _box(bbox: Any, attributes: Mapping[str, Any], size: tuple[int, int]) -> np.ndarray | None:
    if not bbox:
        return None
    if np.shape(bbox) != (4,) or min(map(float, bbox[2:])) < 0:
        raise ValueError("its bbox is not x, y, width and height")
    corner, extent = np.array(bbox, float).reshape(2, 2)
    # CVAT saves a turned box as the upright one and its `rotation`.
    box = shapes.rectangle(corner, corner + extent, float(attributes.get("rotation") or 0))
    shapes.check_polygons([box], size)
    return box


def _checked_rle(segmentation: Mapping[str, Any], size: tuple[int, int]) -> dict[str, Any]:
    height, width = segmentation["size"]
    if shapes.stated_size(width, height) != size:
        raise ValueError(f"its mask is {width} x {height}, but its image is {size[0]} x {size[1]}")
    counts = segmentation["counts"]
    runs = _decompress(counts) if isinstance(counts, str) else np.array(counts, np.int64)
    if runs.ndim != 1 or (runs < 0).any() or runs.sum(dtype=float) != width * height:
        raise ValueError("its RLE mask's counts do not add up to its size")
    return coco_mask.frPyObjects({"size": size[::-1], "counts": runs}, *size[::-1])


def _decompress(counts: str) -> np.ndarray:
    """The run lengths in a compressed RLE, which pycocotools neither checks nor gives out.

    A character, less 48, holds five bits of a signed number, the lowest first, and a sixth bit
    that says whether more follow. From the fourth on, a number is added to the run two before it.
    """
    codes = np.frombuffer(counts.encode(), np.uint8).astype(np.int64) - 48
    ends = np.flatnonzero(codes & 32 == 0)
    lengths = np.diff(ends, prepend=-1)
    if not ends.size or lengths.sum() != codes.size or lengths.max() > 7 or (codes >> 6).any():
        raise ValueError("its RLE mask's counts are damaged")
    starts = ends - lengths + 1
    shifts = 5 * (np.arange(codes.size) - starts.repeat(lengths))
    runs = np.add.reduceat((codes & 31) << shifts, starts) - ((codes[ends] >> 4) << 5 * lengths)
    for first in 1, 2:
        runs[first::2] = runs[first::2].cumsum()
    return runs
