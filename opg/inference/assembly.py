"""Kept detections become a chart's objects, each with its site, outline and fractions."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from opg import dentition
from opg.chart import ChartObject
from opg.framing import Framing
from opg.inference import findings, sites
from opg.inference.candidates import Mask, NetworkOutputs
from opg.inference.decoding import Detection
from opg.outlines import outline_centre


@dataclasses.dataclass(frozen=True, eq=False)
class Assembly:
    """A chart before thresholds. Outlines run from 0 to 1 across the radiograph's view."""

    objects: tuple[ChartObject, ...]
    scores: np.ndarray  # [32 sites, 6 findings]
    areas: np.ndarray  # [32 sites, 6 findings]

    def objects_in(self, framing: Framing) -> tuple[ChartObject, ...]:
        """The objects in the radiograph's own pixels."""
        return tuple(
            dataclasses.replace(found, outline=framing.to_pixels(found.outline).round(1))
            for found in self.objects
        )


def assemble(
    outputs: NetworkOutputs,
    detections: Sequence[Detection],
    site_places: np.ndarray,
    soft_fractions: bool,
) -> Assembly:
    """Joins the detector's masks with the U-Net's map."""
    grid = outputs.functional.shape[:2]
    pasted = [(d, outputs.candidates.mask(d.candidate, d.class_, grid)) for d in detections]
    masks = {detection: mask for detection, mask in pasted if mask.pixels.any()}
    objects = _name(masks, grid, site_places)
    inside = {found: masks[d].select(outputs.functional) for d, found in objects.items()}
    areas = findings.site_table((found, findings.area_fractions(s)) for found, s in inside.items())
    soft = findings.site_table((found, s.mean(axis=0)) for found, s in inside.items())
    ordered = sorted(objects.values(), key=lambda found: (found.fdi, -found.score))
    return Assembly(tuple(ordered), soft if soft_fractions else areas, areas)


def _name(
    masks: dict[Detection, Mask], grid: tuple[int, ...], site_places: np.ndarray
) -> dict[Detection, ChartObject]:
    outlines = {detection: mask.outline() / grid[::-1] for detection, mask in masks.items()}
    likeliest_first = sorted(masks, key=lambda detection: -detection.score)
    implants = [d for d in likeliest_first if d.class_ == dentition.IMPLANT_CLASS][:32]
    numbers = {
        d: dentition.SITES[d.class_ - 1]
        for d in reversed(likeliest_first)
        if d.class_ != dentition.IMPLANT_CLASS
    }
    teeth = {fdi: outline_centre(outlines[d]) for d, fdi in numbers.items()}
    places = np.reshape([outline_centre(outlines[d]) for d in implants], (-1, 2))
    numbers.update(zip(implants, sites.implant_sites(site_places, teeth, places), strict=True))
    return {
        d: ChartObject("implant" if d in implants else "tooth", fdi, round(d.score, 6), outlines[d])
        for d, fdi in numbers.items()
    }
