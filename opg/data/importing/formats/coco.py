"""COCO, as CVAT, Label Studio, Roboflow and the DENTEX challenge write it."""

import re
from collections.abc import Iterator
from pathlib import Path

from pycocotools import mask as coco_mask

from opg.data.coco import Annotation, read_coco
from opg.data.importing.annotations import ImageAnnotations, Polygons, Shape, Size, files_under
from opg.outlines import mask_outlines

# Label Studio renames an uploaded `306.jpg` to `upload/<project>/<8 hex digits>-306.jpg`.
_UPLOAD_PREFIX = re.compile(r"^.*upload[/\\]\d+[/\\][0-9a-f]{8}-")


def read(annotations: Path) -> Iterator[ImageAnnotations]:
    """One file, or a folder with a file a split."""
    for path in files_under(annotations, ".json"):
        coco = read_coco(path)
        for image in coco.images:
            shapes = [_shape(annotation) for annotation in image.annotations]
            names = image.file_name, _UPLOAD_PREFIX.sub("", image.file_name)
            yield ImageAnnotations(
                path, names, image.size, shapes, coco.is_dentex, coco.only_diseased
            )


def _shape(annotation: Annotation) -> Shape:
    box = None if annotation.rle or annotation.polygons else annotation.box

    def trace(_: Size) -> Polygons:
        if annotation.rle:
            return tuple(mask_outlines(coco_mask.decode(annotation.rle)))
        return annotation.polygons if box is None else (box,)

    return Shape(annotation.category, trace, box is not None, annotation.attributes.get("fdi"))
