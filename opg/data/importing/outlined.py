"""Sheets of labelled shapes become studies."""

import collections
import dataclasses
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from opg import dentition
from opg.data import numbering
from opg.data.importing import labels
from opg.data.importing.images import ImageIndex
from opg.data.importing.sheet import ImageAnnotations, Shape
from opg.data.importing.writer import Imported
from opg.data.study import LabelledObject
from opg.errors import OpgError, RefusalError
from opg.reading.radiograph import Radiograph, read_radiograph

SWAPS = {"upper": dentition.UPPER_ARCH, "lower": dentition.LOWER_ARCH, "both": dentition.SITES}

_log = logging.getLogger(__name__)


@dataclasses.dataclass
class OutlineImport:
    """One import, and its count of all that it left out or flagged."""

    numbering: str
    swap_sides: str | None = None
    left_out: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    flagged: list[str] = dataclasses.field(default_factory=list)
    failures: int = 0

    def studies(self, sheets: Sequence[ImageAnnotations], images: ImageIndex) -> Iterator[Imported]:
        """A sheet whose image is absent, unreadable or of another size is named and passed over."""
        labelled_by: dict[Path, Path] = {}
        for sheet in sheets:
            try:
                path = _only_image(sheet, images)
                if path in labelled_by:
                    raise OpgError(
                        f"{sheet.source}: {path} is also labelled in {labelled_by[path]}"
                    )
                labelled_by[path] = sheet.source
                yield self._study(images.studies[path], sheet, read_radiograph(path))
            except RefusalError as refusal:
                _log.error("%s", refusal)
                self.failures += 1

    def _study(self, name: str, sheet: ImageAnnotations, radiograph: Radiograph) -> Imported:
        size = radiograph.pixels.shape[::-1]
        if sheet.size not in (None, size):
            sizes = "{} x {}, but the image is {} x {}".format(*sheet.size or (), *size)
            raise RefusalError(sheet.source, f"{name} was outlined at size {sizes}")
        scale = (1, 1) if sheet.size else size
        objects = tuple(filter(None, (self._object(shape, scale) for shape in sheet.shapes)))
        flags = {
            "mixed": any(labels.is_primary(shape.label, self.numbering) for shape in sheet.shapes),
            "numbering": bool(numbering.repeated_numbers(objects)),
            "unoutlined": any(self._fdi(shape) and not shape.polygons for shape in sheet.shapes),
        }
        raised = [flag for flag, holds in flags.items() if holds]
        if raised:
            self.flagged.append(f"{name} ({' '.join(raised)})")
        # An image with no shapes is far more often unlabelled than toothless.
        findings = _missing_teeth(objects) if objects and not raised else None
        return Imported(name, radiograph, raised, objects or None, findings)

    def _object(self, shape: Shape, scale: Sequence[int]) -> LabelledObject | None:
        is_implant, fdi = labels.is_implant(shape.label), self._fdi(shape)
        if not (is_implant or fdi) or not shape.polygons:
            self.left_out[shape.label + " (not a polygon)" * bool(is_implant or fdi)] += 1
            return None
        polygons = tuple(polygon * scale for polygon in shape.polygons)
        if is_implant:
            site = labels.NUMBERINGS["fdi"].get(labels.tooth_number(str(shape.site)) or 0)
            return LabelledObject("implant", self._swapped(site), polygons)
        return LabelledObject("tooth", fdi, polygons)

    def _fdi(self, shape: Shape) -> int | None:
        return self._swapped(
            labels.NUMBERINGS[self.numbering].get(labels.tooth_number(shape.label) or 0)
        )

    def _swapped(self, fdi: int | None) -> int | None:
        return (
            dentition.mirror_site(fdi)
            if fdi and fdi in SWAPS.get(self.swap_sides or "", ())
            else fdi
        )


def _only_image(sheet: ImageAnnotations, images: ImageIndex) -> Path:
    found = images.find(sheet.image_names)
    if len(found) != 1:
        problem = f"could be {' or '.join(map(str, found))}" if found else "is not in --images"
        raise RefusalError(sheet.source, f"its image {sheet.image_names[-1]} {problem}")
    return found[0]


def _missing_teeth(objects: tuple[LabelledObject, ...]) -> np.ndarray:
    """Outlines say which teeth are missing, and nothing sure of the other findings."""
    findings = np.full((len(dentition.SITES), len(dentition.FINDINGS)), np.nan)
    present = [each.fdi for each in objects if each.kind == "tooth"]
    findings[:, dentition.FINDING_INDEX["missing"]] = [
        fdi not in present for fdi in dentition.SITES
    ]
    return findings
