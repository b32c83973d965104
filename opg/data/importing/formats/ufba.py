"""UFBA-425: one mask a tooth, as `<any folder>/<study>_<fdi>.ome.tiff`."""

import collections
import functools
import re
from collections.abc import Iterator
from pathlib import Path

from opg.data.importing.annotations import (
    ImageAnnotations,
    Polygons,
    Shape,
    Size,
    files_under,
    refusing,
)
from opg.data.importing.formats.masks import open_mask, trace_mask
from opg.errors import OpgError

_FAULT = "not a sound mask"


def read(annotations: Path) -> Iterator[ImageAnnotations]:
    by_study = collections.defaultdict(list)
    for path in files_under(annotations, ".tiff", ".tif"):
        study, _, label = re.sub(r"(?i)(\.ome)?\.tiff?$", "", path.name).rpartition("_")
        if label.lower() != "background":
            by_study[study].append((label, path))
    for study, files in by_study.items():
        (size, first), *others = {_size(path): path for _, path in files}.items()
        if others:
            raise OpgError(f"{first} and {others[0][1]}: the masks of {study} differ in size")
        shapes = [Shape(label, functools.partial(_trace, path)) for label, path in files]
        yield ImageAnnotations(first, (study,), size, shapes, is_fdi=True)


def _size(path: Path) -> Size:
    with refusing(path, _FAULT), open_mask(path) as mask:
        return mask.size


def _trace(path: Path, _: Size) -> Polygons:
    with refusing(path, _FAULT):
        return trace_mask(path)
