"""The networks' outputs become a chart's objects, each with its site, outline and shares."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from opg import dentition
from opg.chart import ChartObject
from opg.charting import decoding, findings
from opg.charting.coherence import Options, decode_coherence
from opg.charting.compact import anatomy, probabilities
from opg.charting.decoding import Detection
from opg.charting.model_folder import OperatingPoint
from opg.charting.outputs import NetworkOutputs
from opg.charting.paper import implant_sites
from opg.config import Charting
from opg.dentition import Function
from opg.framing import Framing
from opg.outlines import outline_centre


@dataclasses.dataclass(frozen=True, eq=False)
class Assembly:
    """A chart before thresholds. Outlines run from 0 to 1 across the radiograph's view."""

    objects: tuple[ChartObject, ...]
    candidates: tuple[int, ...]  # the one that each object was
    areas: np.ndarray  # [32 sites, 6 findings]
    fractions: np.ndarray  # the same, or the mean probabilities if the settings say so
    evidence: probabilities.Evidence | None  # if the settings ask for probabilities

    def objects_in(self, framing: Framing) -> tuple[ChartObject, ...]:
        """The objects in the radiograph's own pixels."""
        return tuple(
            dataclasses.replace(found, outline=framing.to_pixels(found.outline).round(1))
            for found in self.objects
        )

    def rescored(self, point: OperatingPoint) -> "Assembly":
        """With each tooth's score as the probability that it is right, if there is evidence."""
        if self.evidence is None:
            return self
        scores = probabilities.tooth_scores(
            self.evidence, point.weights[probabilities.NUMBER], point.cutoff
        )
        scores = scores.round(findings.DECIMALS).tolist()
        objects = (
            dataclasses.replace(found, score=scores[n][dentition.SITE_INDEX[found.fdi]])
            if found.kind == "tooth"
            else found
            for n, found in zip(self.candidates, self.objects, strict=True)
        )
        return dataclasses.replace(self, objects=tuple(objects))

    def scores(self, point: OperatingPoint) -> np.ndarray:
        """[32 sites, 6 findings]."""
        if self.evidence is None:
            return self.fractions
        scores = probabilities.site_scores(self.evidence, point.weights, point.thresholds)
        return scores.round(findings.DECIMALS)


class Assembler:
    """Decodes one radiograph's outputs, at any operating point whose cutoff is `least` or more."""

    def __init__(
        self, outputs: NetworkOutputs, settings: Charting, site_places: np.ndarray, least: float
    ) -> None:
        self._outputs, self._settings, self._site_places = outputs, settings, site_places
        least = min(least, anatomy.LEAST_PROBABILITY) if settings.anatomy else least
        self._options = decoding.tooth_options(outputs.candidates, least)
        self._implants = decoding.decode_implants(outputs.candidates)

    def decode(self, point: OperatingPoint) -> tuple[tuple[Detection, ...], bool]:
        """The teeth and implants, and whether the decoder's search was complete."""
        if point.nms_iou is not None:
            e, optimal = decoding.suppress(self._options, point.cutoff, point.nms_iou), True
        elif self._settings.anatomy:
            e, optimal = decode_coherence(self._weighed(point.cutoff), 0)
        else:
            e, optimal = decode_coherence(self._options, point.cutoff)
        return (*decoding.kept(self._options, e), *self._implants), optimal

    def assemble(self, detections: Sequence[Detection]) -> Assembly:
        """Joins the detector's masks with the U-Net's map."""
        regions = {d: self._outputs.region(d.candidate, d.class_) for d in detections}
        kept = {detection: region for detection, region in regions.items() if region}
        objects = self._name(
            {d: self._outputs.to_places(r.mask.outline()) for d, r in kept.items()}
        )
        areas = findings.site_table((found, kept[d].shares.area) for d, found in objects.items())
        means = ((found, kept[d].shares.mean) for d, found in objects.items())
        ordered = sorted(objects, key=lambda d: (objects[d].fdi, -d.score))
        return Assembly(
            tuple(objects[d] for d in ordered),
            tuple(d.candidate for d in ordered),
            areas,
            findings.site_table(means) if self._settings.soft_fractions else areas,
            self._evidence(objects) if self._settings.probabilities else None,
        )

    def _weighed(self, cutoff: float) -> Options:
        candidates, chosen = self._outputs.candidates, self._options.objects
        presence = candidates.probabilities[chosen, dentition.TOOTH_CLASSES].sum(axis=1)
        _, left, _, right = self._outputs.window
        x = left + candidates.boxes[chosen, 1::2].mean(axis=1) * (right - left)
        means = self._outputs.shares[chosen, :, 0]
        impacted = means[:, Function.IMPACTION] > means[:, Function.TOOTH]
        return anatomy.weigh(self._options, presence, x, impacted, self._site_places, cutoff)

    def _name(self, outlines: dict[Detection, np.ndarray]) -> dict[Detection, ChartObject]:
        likeliest_first = sorted(outlines, key=lambda detection: -detection.score)
        implants = [d for d in likeliest_first if d.class_ == dentition.IMPLANT_CLASS][:32]
        numbers = {
            d: dentition.SITES[d.class_ - 1]
            for d in reversed(likeliest_first)
            if d.class_ != dentition.IMPLANT_CLASS
        }
        teeth = {fdi: outline_centre(outlines[d]) for d, fdi in numbers.items()}
        if (learnt := self._outputs.candidates.sites) is not None:
            costs = -2 * np.log(learnt[[d.candidate for d in implants]])
        else:
            places = np.reshape([outline_centre(outlines[d]) for d in implants], (-1, 2))
            costs = implant_sites.distance_costs(self._site_places, teeth, places)
        numbers.update(zip(implants, implant_sites.implant_sites(costs, list(teeth)), strict=True))
        return {
            d: ChartObject(
                "implant" if d in implants else "tooth", fdi, round(d.score, 6), outlines[d]
            )
            for d, fdi in numbers.items()
        }

    def _evidence(self, objects: dict[Detection, ChartObject]) -> probabilities.Evidence:
        candidates = self._outputs.candidates
        as_implants = candidates.probabilities[:, dentition.IMPLANT_CLASS, None] * candidates.sites
        likely = np.stack([candidates.probabilities[:, dentition.TOOTH_CLASSES], as_implants], 1)
        charted = np.zeros(likely.shape)
        for d, found in objects.items():
            charted[d.candidate, int(found.kind == "implant"), dentition.SITE_INDEX[found.fdi]] = 1
        return probabilities.Evidence(likely, charted, self._outputs.shares)
