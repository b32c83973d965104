"""One reader for each label format."""

from collections.abc import Callable, Iterator
from pathlib import Path

from opg.data.importing.annotations import ImageAnnotations
from opg.data.importing.formats import coco, labelme, ufba, yolo

READERS: dict[str, Callable[[Path], Iterator[ImageAnnotations]]] = {
    "labelme": labelme.read,
    "coco": coco.read,
    "yolo": yolo.read,
    "ufba": ufba.read,
}
