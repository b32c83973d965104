"""YOLO: one text file an image, in which a line is a class's index and a box or a polygon."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from opg.data import shapes
from opg.data.importing.annotations import (
    ImageAnnotations,
    Shape,
    files_under,
    refusing,
    stem_below,
)
from opg.errors import OpgError, RefusalError
from opg.reading.radiograph import IMAGE_SUFFIXES

# Where Ultralytics, Label Studio, CVAT's Darknet export and Roboflow's put the class names.
_NAME_FILES = ("*.y*ml", "classes.txt", "*.names", "_darknet.labels")
_NOT_LABELS = re.compile(r"readme.*|licen[cs]e|classes", re.IGNORECASE)


class _Classes(NamedTuple):
    names: dict[int, str]
    have_keypoints: bool = False  # which follow each box, and would pass for a polygon


def read(annotations: Path) -> Iterator[ImageAnnotations]:
    classes = _find_classes(annotations)
    for path in files_under(annotations, ".txt"):
        if _NOT_LABELS.fullmatch(path.stem):
            continue
        with refusing(path, "not a sound YOLO file"):
            lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
        if any(line.lower().endswith(IMAGE_SUFFIXES) for line in lines):
            continue  # It lists a split's images, under whatever name the split has.
        objects = []
        for number, line in enumerate(lines, 1):
            with refusing(path, f"line {number}"):
                objects += [_shape(line, classes)] if line else []
        yield ImageAnnotations(path, _image_names(annotations, path), None, objects)


def _image_names(annotations: Path, path: Path) -> tuple[str, ...]:
    name = stem_below(annotations, path)
    names = name, re.sub(r"(^|/)labels/", r"\1images/", name)
    if (path.resolve().parent.parent / "notes.json").exists():
        # Label Studio wrote it, and puts eight hex digits before the name of an upload.
        return *names, re.sub(r"^[0-9a-f]{8}-", "", path.stem)
    return names


def _shape(line: str, classes: _Classes) -> Shape:
    index, *numbers = map(float, line.split())
    if not index.is_integer() or int(index) not in classes.names:
        raise ValueError(f"class {index:g} has no name")
    if len(numbers) < 4:
        raise ValueError("it is neither a box nor a polygon")
    is_box = len(numbers) < 6 or classes.have_keypoints
    # An odd number at the end is a confidence or a track's id.
    points = np.reshape(numbers[: 4 if is_box else len(numbers) // 2 * 2], (-1, 2))
    if is_box:
        centre, extent = points
        points = shapes.rectangle(centre - extent / 2, centre + extent / 2)
    if not shapes.is_near_image(points).all():
        raise ValueError("a point is far outside the image; coordinates must run from 0 to 1")
    return Shape(classes.names[int(index)], lambda size: (points * size,), is_box)


def _find_classes(annotations: Path) -> _Classes:
    for folder in (annotations.resolve(), *annotations.resolve().parents[:2]):
        for path in (path for pattern in _NAME_FILES for path in sorted(folder.glob(pattern))):
            with refusing(path, "not a sound list of classes"):
                if not path.name.startswith("._") and (classes := _read_classes(path)).names:
                    return classes
    raise OpgError(
        f"{annotations}: no data.yaml, classes.txt or obj.names, there or above it, "
        "names the classes"
    )


def _read_classes(path: Path) -> _Classes:
    text = path.read_text("utf-8-sig")
    if not path.match("*.y*ml"):
        return _Classes(dict(enumerate(text.strip().splitlines())))
    try:
        settings = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise RefusalError(path, f"not valid YAML: {error}") from error
    except RecursionError as error:
        raise RefusalError(path, "its YAML is nested too deeply") from error
    if not isinstance(settings, dict) or not isinstance(settings.get("names"), list | dict):
        return _Classes({})
    names = settings["names"]
    names = names if isinstance(names, dict) else dict(enumerate(names))
    if any(isinstance(name, list | dict) for name in names.values()):
        raise ValueError("a class's name is not text")
    return _Classes({int(i): str(name) for i, name in names.items()}, "kpt_shape" in settings)
