"""The compact pipeline, which the bundled model uses.

    find the jaws -> U-Net and more detector passes -> merge -> impacted teeth
    -> number together -> look-alikes -> anatomy -> ownership -> probabilities -> marks and pontics

The `--charting.*` switches skip steps. Without `close_look`, each network sees the whole view once.
Without `anatomy`, Eq. 1 decodes. Without `probabilities`, the scores are area fractions.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from opg.chart import ChartObject
from opg.charting import findings, implant_sites, objects
from opg.charting.candidates import Candidates
from opg.charting.compact import (
    impacted_teeth,
    lookalikes,
    merge_candidates,
    passes,
    pontics,
    probabilities,
    review_marks,
)
from opg.charting.compact.anatomy import Anatomy
from opg.charting.compact.passes import DetectorPass
from opg.charting.decoding import Decoded, Detection
from opg.charting.fraction_marks import fraction_marks
from opg.charting.outputs import NetworkOutputs
from opg.charting.paper.coherence import Coherence
from opg.charting.paper.nms import BASELINES, Nms
from opg.config import Config
from opg.dentition import Function
from opg.geometry import WHOLE, Box
from opg.resizing import scale_pixels
from opg.runtimes.networks import Networks

Decoder = Anatomy | Coherence | Nms

_MISNUMBERED_FOR_THIRD_PASS = 0.5  # teeth. With fewer, another pass changes nothing on `val`.


class _Passes(NamedTuple):
    detector: list[DetectorPass]
    merged: tuple[np.ndarray, np.ndarray]  # the probabilities and boxes of their objects
    pixels: np.ndarray  # what the U-Net saw
    functional: np.ndarray  # its logits
    box: Box  # where both lie in the view


@dataclasses.dataclass(frozen=True)
class OperatingPoint:
    """This pipeline's calibration for one decoder, as chosen on `val`."""

    decoder: Decoder
    thresholds: dict[str, float]  # on each finding's score, and on the risk of a marked site
    weights: dict[str, list[float]]  # of each logistic model of `probabilities`, if that step is on

    @property
    def even_presence(self) -> float:
        """The detector's probability of a tooth at which the decoder starts to keep it."""
        match self.decoder:
            case Anatomy(min_presence=p) | Coherence(cost=p) | Nms(min_score=p):
                return p

    def score(
        self, measured: Sequence[findings.MeasuredObject], evidence: probabilities.Evidence
    ) -> tuple[list[ChartObject], np.ndarray, review_marks.Doubts]:
        """The objects and the findings [32, 6] with their probabilities, and what is in doubt."""
        charted = probabilities.rescored(measured, evidence, self.weights, self.even_presence)
        scores = probabilities.site_scores(evidence, self.weights, self.thresholds)
        scores = scores.round(findings.DECIMALS)
        return charted, scores, review_marks.site_doubts(evidence, charted, scores, self.thresholds)


@dataclasses.dataclass(frozen=True, eq=False)
class CompactPipeline:
    """The paper's two networks with a numbering head, under another algorithm than the paper's."""

    config: Config
    site_places: np.ndarray  # [32, 2]: each tooth's mean centre, from 0 to 1 across the view

    def chart(
        self, networks: Networks, view: np.ndarray, point: OperatingPoint
    ) -> objects.ViewChart:
        outputs = self.run_networks(networks, view)
        teeth, optimal = self.decode(outputs, point.decoder)
        measured = self.measure(outputs, teeth)
        if self.config.charting.probabilities:
            evidence = probabilities.Evidence.of(outputs, measured)
            charted, scores, doubts = point.score(measured, evidence)
            marks = review_marks.marks_for(doubts, point.thresholds)
        else:
            scores = findings.site_table(measured, self.config.charting.soft_fractions)
            charted = [each.charted for each in measured]
            marks = fraction_marks(charted, scores, point.thresholds)
        return objects.ViewChart(
            charted,
            scores,
            areas=findings.site_table(measured),
            functional_map=outputs.functional_map(),
            optimal=optimal,
            marks=marks,
            pontics=pontics.find_pontics(outputs, measured, self.site_places),
        )

    def run_networks(self, networks: Networks, view: np.ndarray) -> NetworkOutputs:
        """One candidate an object, numbered among the others, and the functional map."""
        run = self._run_on_jaws if self.config.charting.close_look else self._run_on_whole_view
        seen = run(networks, view)
        merged = self._merge_and_number(seen)
        discounted = lookalikes.discount_lookalikes(merged, seen.functional, seen.pixels)
        outputs = NetworkOutputs(merged, seen.functional, seen.box, discounted)
        shares = outputs.shares[..., 0]
        candidates = merge_candidates.tell_implants(merged, shares[:, Function.IMPLANT])
        candidates = merge_candidates.doubt_rootless(candidates, shares)
        return dataclasses.replace(outputs, candidates=candidates)

    def _run_on_jaws(self, networks: Networks, view: np.ndarray) -> _Passes:
        """One pass finds the jaws. The U-Net sees them, and a second pass sees them mirrored.

        If the numbers are then in doubt, a third pass sees the jaws as they are.
        """
        size = self.config.localization.height, self.config.localization.width
        first = DetectorPass.run(networks, WHOLE, scale_pixels(view, *size))
        jaws = passes.find_jaws(first.probabilities, first.boxes, self.site_places)
        close = scale_pixels(view, *self.config.segmented_size, jaws)
        functional = networks.segment(close)
        pixels = scale_pixels(close, *size)
        detector_passes = [first, DetectorPass.run(networks, jaws.mirror(), pixels[:, ::-1])]
        merged = _merged(detector_passes)
        if merge_candidates.expected_misnumbered(merged[0]) >= _MISNUMBERED_FOR_THIRD_PASS:
            # The last pass outlines the objects, and it is the same one for every radiograph.
            detector_passes.insert(1, DetectorPass.run(networks, jaws, pixels))
            merged = _merged(detector_passes)
        return _Passes(detector_passes, merged, close, functional, jaws)

    def _run_on_whole_view(self, networks: Networks, view: np.ndarray) -> _Passes:
        settings = self.config.localization
        whole = scale_pixels(view, *self.config.segmented_size)
        functional = networks.segment(whole)
        pixels = scale_pixels(view, settings.height, settings.width)
        shown = functional if settings.functional_map else None
        detector_passes = [DetectorPass.run(networks, WHOLE, pixels, shown)]
        return _Passes(detector_passes, _merged(detector_passes), whole, functional, WHOLE)

    def _merge_and_number(self, seen: _Passes) -> Candidates:
        """Outlines the merged objects, drops repeats, and lets the numbering head see them all."""
        detector_passes, (classes, boxes), _, functional, box = seen
        masks = detector_passes[-1].outline(boxes)
        merged = Candidates(classes, box.boxes_to_relative(boxes), masks)
        merged = merge_candidates.without_repeats(merged)
        merged = impacted_teeth.with_impacted_teeth(merged, functional)
        real = merged.presence > merge_candidates.MIN_NUMBERED_PRESENCE
        boxes = box.boxes_to_absolute(merged.boxes)
        numbers = [each.number(boxes, real) for each in detector_passes]
        return merge_candidates.renumbered(merged, numbers, real)

    def decode(self, outputs: NetworkOutputs, decoder: Decoder) -> Decoded:
        """The teeth, by their anatomy, by Eq. 1 or by one of the baselines."""
        if isinstance(decoder, Anatomy):
            return decoder.decode(outputs, self.site_places)
        return decoder.decode(outputs)

    def measure(
        self, outputs: NetworkOutputs, teeth: Sequence[Detection]
    ) -> list[findings.MeasuredObject]:
        """The teeth and implants with their shares. The numbering head places the implants."""
        sites = objects.tooth_numbers(objects.with_pixels(outputs, teeth))
        if implants := list(objects.with_pixels(outputs, outputs.implants)):
            assert outputs.candidates.sites is not None
            costs = -2 * np.log(outputs.candidates.sites[[each.candidate for each in implants]])
            chosen = implant_sites.assign_sites(costs, list(sites.values()))
            sites.update(zip(implants, chosen, strict=True))
        return objects.measure_objects(outputs, sites)

    def decoder(self, name: str, *settings: float) -> Decoder:
        """The decoder of a `--decoder` name."""
        if name != "coherence":
            return BASELINES[name](*settings)
        return Anatomy(*settings) if self.config.charting.anatomy else Coherence(*settings)

    def operating_point(self, decoder: Decoder, fitted: Mapping[str, Any]) -> OperatingPoint:
        """From the values that were fitted for `decoder`, by their keys in `model.json`."""
        return OperatingPoint(decoder, fitted["thresholds"], fitted["weights"])


def _merged(detector_passes: Sequence[DetectorPass]) -> tuple[np.ndarray, np.ndarray]:
    return merge_candidates.merge_passes([(p.probabilities, p.boxes) for p in detector_passes])
