"""Another tool's annotations become studies."""

import collections
import dataclasses
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from opg import dentition
from opg.chart import ChartObject
from opg.data import numbering, shapes
from opg.data.importing import completeness, labels
from opg.data.importing.annotations import ImageAnnotations, Polygons, Shape, refusing
from opg.data.importing.images import ImageIndex
from opg.data.importing.writer import Imported
from opg.data.study import BOXES, LabelledObject
from opg.errors import OpgError, RefusalError
from opg.reading.radiograph import Radiograph, read_radiograph

SWAPS = {"upper": dentition.UPPER_ARCH, "lower": dentition.LOWER_ARCH, "both": dentition.SITES}

_log = logging.getLogger(__name__)


@dataclasses.dataclass
class ImportReport:
    """All that an import left out, flagged or doubted."""

    left_out: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    flagged: dict[str, dict[str, str]] = dataclasses.field(default_factory=dict)  # flags' causes
    unsure: dict[str, list[int]] = dataclasses.field(default_factory=dict)  # sites, by study
    never_labelled: set[int] = dataclasses.field(default_factory=set)  # sites
    boxed: int = 0  # studies

    def left_out_labels(self) -> str:
        return ", ".join(f"{label!r} ({count})" for label, count in self.left_out.most_common())


class AnnotationImport:
    """One import of outlines or boxes.

    Args:
        annotations: Those of every image.
        system: The numbering of their labels, a key of `labels.NUMBERINGS`.
        swap_sides: The jaw, of `SWAPS`, whose left and right are to be swapped.
        fully_labelled: Every tooth is known to have a label, so no others are looked for.
    """

    def __init__(
        self,
        annotations: Sequence[ImageAnnotations],
        system: str,
        swap_sides: str | None = None,
        fully_labelled: bool = False,
    ) -> None:
        self._annotations, self._system = annotations, system
        self._swapped = SWAPS[swap_sides] if swap_sides else ()
        self._finder = None if fully_labelled else completeness.ToothFinder()
        self.report, self.failures = ImportReport(), 0
        if not fully_labelled:
            self.report.never_labelled = completeness.never_labelled(
                {fdi for shape in image.shapes if (fdi := self._tooth(shape))}
                for image in annotations
            )

    def studies(self, images: ImageIndex) -> Iterator[Imported]:
        """An image that is absent, unreadable or of another size is named and passed over."""
        sources: dict[str, Path] = {}
        has_labels = False
        for annotations in self._annotations:
            try:
                if not (found := _find_image(annotations, images, sources)):
                    continue
                study = self._study(*found, annotations)
            except RefusalError as refusal:
                _log.error("%s", refusal)
                self.failures += 1
                continue
            has_labels |= bool(study.objects)
            yield study
        if not has_labels:
            left_out = self.report.left_out_labels()
            raise OpgError(
                "no tooth or implant could be imported, so no dataset was made"
                + f". These labels were left out: {left_out}" * bool(left_out)
            )

    def _study(self, name: str, radiograph: Radiograph, annotations: ImageAnnotations) -> Imported:
        traced = _trace(name, annotations, radiograph)
        kept = {shape: each for shape in traced if (each := self._object(shape, traced[shape]))}
        left_out = {shape: traced[shape] for shape in traced if shape not in kept}
        objects = tuple(kept.values())
        self.report.left_out.update(
            shape.label + " (no outline or box)" * self._is_known(shape) for shape in left_out
        )
        if not objects:  # Such an image is far more often unlabelled than toothless.
            mixed = any(labels.is_primary(shape.label, self._system) for shape in left_out)
            return Imported(name, radiograph, ["mixed"] * mixed, None, None)
        causes = self._doubts(objects, left_out, radiograph)
        if annotations.is_partial:
            causes["unoutlined"] = "the set labels only diseased teeth"
        unlabelled = [] if causes else self._unlabelled_teeth(objects, left_out, radiograph)
        if completeness.is_partly_labelled(unlabelled):
            causes["unoutlined"] = f"the model sees {len(unlabelled)} teeth that have no label"
        boxed = any(shape.is_box or _is_boxed_tooth(each) for shape, each in kept.items())
        self.report.boxed += boxed
        if causes:
            self.report.flagged[name] = causes
        findings = None if causes else self._findings(name, objects, unlabelled)
        return Imported(name, radiograph, [*causes, *[BOXES] * boxed], objects, findings)

    def _doubts(
        self,
        objects: tuple[LabelledObject, ...],
        left_out: dict[Shape, Polygons],
        radiograph: Radiograph,
    ) -> dict[str, str]:
        """The flags that the labels themselves call for, each with its first cause."""
        causes, (height, width) = {}, radiograph.pixels.shape
        if repeated := numbering.repeated_numbers(objects):
            causes["numbering"] = f"{repeated[0]} is repeated"
        for shape, polygons in left_out.items():
            label = shape.label
            sites = filter(None, map(self._site, labels.numbers_in(label)))
            if labels.is_primary(label, self._system):
                causes.setdefault("mixed", f"{label!r} is a primary tooth")
            elif labels.is_supernumerary(label):
                causes.setdefault("supernumerary", f"{label!r} is left out")
            elif completeness.may_be_tooth(label, sites, polygons, objects, (width, height)):
                causes.setdefault("unoutlined", f"{label!r} is left out, and may be a tooth")
        return causes

    def _unlabelled_teeth(
        self,
        objects: tuple[LabelledObject, ...],
        left_out: dict[Shape, Polygons],
        radiograph: Radiograph,
    ) -> list[ChartObject]:
        if not self._finder or not _sites_without_teeth(objects):
            return []
        # What the labels call a pontic is no unlabelled tooth, whatever the model takes it for.
        gaps = [p for shape, p in left_out.items() if p and labels.names_a_gap(shape.label)]
        labelled = [each.polygons for each in objects] + gaps
        return completeness.unlabelled_teeth(self._finder.detect(radiograph), labelled)

    def _findings(
        self, name: str, objects: tuple[LabelledObject, ...], unlabelled: Sequence[ChartObject]
    ) -> np.ndarray:
        """Labels say which teeth are missing, and nothing sure of the other findings."""
        missing = _sites_without_teeth(objects)
        never = self.report.never_labelled
        if unsure := missing & completeness.possible_sites(unlabelled) - never:
            self.report.unsure[name] = sorted(unsure)
        findings = np.full((len(dentition.SITES), len(dentition.FINDINGS)), np.nan)
        findings[:, dentition.FINDING_INDEX["missing"]] = [
            np.nan if fdi in unsure | never else fdi in missing for fdi in dentition.SITES
        ]
        return findings

    def _object(self, shape: Shape, polygons: Polygons) -> LabelledObject | None:
        if not polygons or not self._is_known(shape):
            return None
        if not labels.is_implant(shape.label):
            return LabelledObject("tooth", self._tooth(shape), polygons)
        in_label = self._site(next(iter(labels.numbers_in(shape.label)), None))
        site = self._mended(labels.implant_site(shape.site)) or in_label
        return LabelledObject("implant", site, polygons)

    def _is_known(self, shape: Shape) -> bool:
        return bool(labels.is_implant(shape.label) or self._tooth(shape))

    def _tooth(self, shape: Shape) -> int | None:
        return self._site(labels.tooth_number(shape.label))

    def _site(self, number: int | None) -> int | None:
        return self._mended(labels.NUMBERINGS[self._system].get(number or 0))

    def _mended(self, fdi: int | None) -> int | None:
        return dentition.mirror_site(fdi) if fdi and fdi in self._swapped else fdi


def _find_image(
    annotations: ImageAnnotations, images: ImageIndex, sources: dict[str, Path]
) -> tuple[str, Radiograph] | None:
    """The study's name and radiograph, or None for an absent image that has no labels to lose.

    `sources` holds the label file of each study so far, and gains this one's. A file is preferred
    to an embedded copy, since it may have been anonymised after it was labelled.
    """
    source, found = annotations.source, images.find(annotations.image_names)
    if len(found) == 1:
        name = images.studies[found[0]]
        if name in sources:
            raise OpgError(f"{source}: {found[0]} is also labelled in {sources[name]}")
        sources[name] = source
        return name, read_radiograph(found[0])
    if annotations.embedded_image:
        name = images.new_study(annotations.image_names[0])
        return name, annotations.embedded_image()
    if not annotations.shapes:
        return None
    problem = f"could be {' or '.join(map(str, found))}" if found else "is not in --images"
    raise RefusalError(source, f"its image {annotations.image_names[-1]} {problem}")


def _trace(
    name: str, annotations: ImageAnnotations, radiograph: Radiograph
) -> dict[Shape, Polygons]:
    height, width = radiograph.pixels.shape
    if annotations.size and annotations.size != (width, height):
        sizes = "{} x {}, but the image is {} x {}".format(*annotations.size, width, height)
        raise RefusalError(annotations.source, f"{name} was outlined at size {sizes}")
    traced = {}
    for shape in annotations.shapes:
        with refusing(annotations.source, f"{name}: {shape.label}"):
            traced[shape] = shape.trace((width, height))
            shapes.check_polygons(traced[shape], (width, height))
    return traced


def _is_boxed_tooth(labelled: LabelledObject) -> bool:
    """An implant's true outline may well be a rectangle, but a tooth's is not."""
    return labelled.kind == "tooth" and shapes.is_rectangle(labelled.polygons)


def _sites_without_teeth(objects: Sequence[LabelledObject]) -> set[int]:
    return set(dentition.SITES) - {each.fdi for each in objects if each.kind == "tooth"}
