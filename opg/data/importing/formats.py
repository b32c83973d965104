"""Readers of COCO, LabelMe, YOLO and UFBA-425 outlines."""

import collections
import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
import yaml
from pycocotools import mask as coco_mask

from opg.data import coco
from opg.data.importing.sheet import ImageAnnotations, Shape, files_under
from opg.errors import OpgError
from opg.files import read_json
from opg.outlines import mask_outlines


@contextlib.contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, yaml.YAMLError) as error:
        raise OpgError(f"{path}: not a sound {kind} file ({error!r})") from error


def _polygons(parts: Iterable[Any]) -> tuple[np.ndarray, ...]:
    polygons = [np.array(part, float).reshape(-1, 2) for part in parts]
    if not all(np.isfinite(polygon).all() for polygon in polygons):
        raise ValueError("a point is not a number")
    return tuple(polygon for polygon in polygons if len(polygon) >= 3)


def read_coco(annotations: Path) -> Iterator[ImageAnnotations]:
    """One file, or a folder with a file a split. Only categories that are used count."""
    for path in files_under(annotations, ".json"):
        for image in coco.read_coco(path).images:
            shapes = [
                Shape(each.category, _coco_polygons(each), each.attributes.get("fdi"))
                for each in image.annotations
            ]
            yield ImageAnnotations(path, (image.file_name,), image.size, shapes)


def _coco_polygons(annotation: coco.Annotation) -> tuple[np.ndarray, ...]:
    if annotation.rle:
        return tuple(mask_outlines(coco_mask.decode(annotation.rle)))
    return annotation.polygons


def read_labelme(annotations: Path) -> Iterator[ImageAnnotations]:
    """Polygons with one label and one `group_id` are the pieces of one object."""
    for path in files_under(annotations, ".json"):
        record = read_json(path)
        with _reading(path, "LabelMe"):
            pieces: dict[tuple[str, object], list[Any]] = collections.defaultdict(list)
            for place, shape in enumerate(record["shapes"]):
                group = shape.get("group_id")
                key = str(shape["label"]), place if group is None else f"group {group}"
                is_polygon = (shape.get("shape_type") or "polygon") == "polygon"
                pieces[key] += [shape["points"]] * is_polygon
            shapes = [Shape(label, _polygons(parts)) for (label, _), parts in pieces.items()]
            size = int(record["imageWidth"]), int(record["imageHeight"])
            yield ImageAnnotations(
                path, (_stem_below(annotations, path), record["imagePath"]), size, shapes
            )


def read_yolo(annotations: Path) -> Iterator[ImageAnnotations]:
    """A line is a class's index and a polygon. The names are in a data.yaml or classes.txt."""
    names = _yolo_names(annotations)
    for path in files_under(annotations, ".txt"):
        if re.match(r"(readme.*|classes|train|val|valid|test)\.txt", path.name.lower()):
            continue
        with _reading(path, "YOLO polygon"):
            lines = [
                line.split() for line in path.read_text("utf-8-sig").splitlines() if line.strip()
            ]
            shapes = [Shape(names[int(index)], _polygons([points])) for index, *points in lines]
            if any(polygon.max() > 1.5 for shape in shapes for polygon in shape.polygons):
                raise ValueError("its points must run from 0 to 1")
        name = _stem_below(annotations, path)
        yield ImageAnnotations(
            path, (name, re.sub(r"(^|/)labels/", r"\1images/", name)), None, shapes
        )


def _yolo_names(annotations: Path) -> dict[int, str]:
    for folder in (annotations.resolve(), *annotations.resolve().parents[:2]):
        for path in (*sorted(folder.glob("*.y*ml")), *folder.glob("classes.txt")):
            with _reading(path, "class names"):
                text = path.read_text("utf-8-sig")
                is_list = path.suffix == ".txt"
                names = text.strip().splitlines() if is_list else yaml.safe_load(text).get("names")
                if names:
                    pairs = names.items() if isinstance(names, dict) else enumerate(names)
                    return {int(index): str(name) for index, name in pairs}
    raise OpgError(
        f"{annotations}: no data.yaml or classes.txt, there or above it, names the classes"
    )


def read_ufba(annotations: Path) -> Iterator[ImageAnnotations]:
    """`<any folder>/<study>_<fdi>.ome.tiff`: one mask a tooth, non-zero inside."""
    by_study = collections.defaultdict(list)
    for path in files_under(annotations, ".tiff", ".tif"):
        study, _, label = re.sub(r"(?i)(\.ome)?\.tiff?$", "", path.name).rpartition("_")
        if label.lower() != "background":
            by_study[study].append((label, path))
    for study, files in by_study.items():
        shapes, sizes = [], set()
        for label, path in files:
            with _reading(path, "mask"):
                mask = tifffile.imread(path).squeeze() != 0
                height, width = mask.shape
            sizes.add((width, height))
            shapes.append(Shape(label, tuple(mask_outlines(mask))))
        if len(sizes) > 1:
            raise OpgError(f"{path}: the masks of {study} differ in size")
        yield ImageAnnotations(path, (study,), sizes.pop(), shapes)


def _stem_below(folder: Path, path: Path) -> str:
    return path.stem if path == folder else path.relative_to(folder).with_suffix("").as_posix()


READERS: dict[str, Callable[[Path], Iterator[ImageAnnotations]]] = {
    "labelme": read_labelme,
    "coco": read_coco,
    "yolo": read_yolo,
    "ufba": read_ufba,
}
