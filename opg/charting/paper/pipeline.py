"""The paper's pipeline: U-Net -> Mask R-CNN on image and map -> Eq. 1 or NMS -> area fractions."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opg.charting import findings, implant_sites, objects
from opg.charting.candidates import Candidates
from opg.charting.decoding import Decoded, Detection
from opg.charting.fraction_marks import fraction_marks
from opg.charting.outputs import NetworkOutputs
from opg.charting.paper.coherence import Coherence
from opg.charting.paper.nms import BASELINES, Nms
from opg.config import Config
from opg.outlines import outline_centre
from opg.resizing import scale_pixels
from opg.runtimes.networks import Networks

Decoder = Coherence | Nms


@dataclasses.dataclass(frozen=True)
class OperatingPoint:
    """This pipeline's calibration for one decoder, as chosen on `val`."""

    decoder: Decoder
    thresholds: dict[str, float]  # on each finding's area fraction


@dataclasses.dataclass(frozen=True, eq=False)
class PaperPipeline:
    """Section 2.1 of the paper."""

    config: Config
    site_places: np.ndarray  # [32, 2]: each tooth's mean centre, from 0 to 1 across the view

    def chart(
        self, networks: Networks, view: np.ndarray, point: OperatingPoint
    ) -> objects.ViewChart:
        outputs = self.run_networks(networks, view)
        teeth, optimal = self.decode(outputs, point.decoder)
        measured = self.measure(outputs, teeth)
        charted = [each.charted for each in measured]
        scores = findings.site_table(measured, self.config.charting.soft_fractions)
        return objects.ViewChart(
            charted,
            scores,
            areas=findings.site_table(measured),
            functional_map=outputs.functional_map(),
            optimal=optimal,
            marks=fraction_marks(charted, scores, point.thresholds),
        )

    def run_networks(self, networks: Networks, view: np.ndarray) -> NetworkOutputs:
        """Functional segmentation, then tooth localization with nothing suppressed."""
        settings = self.config.localization
        functional = networks.segment(scale_pixels(view, *self.config.segmented_size))
        features, probabilities, boxes = networks.propose(
            scale_pixels(view, settings.height, settings.width),
            functional if settings.functional_map else None,
        )
        masks = networks.outline(features, boxes)
        return NetworkOutputs(Candidates(probabilities, boxes, masks), functional)

    def decode(self, outputs: NetworkOutputs, decoder: Decoder) -> Decoded:
        """The teeth, by Eq. 1 or by one of the baselines."""
        return decoder.decode(outputs)

    def measure(
        self, outputs: NetworkOutputs, teeth: Sequence[Detection]
    ) -> list[findings.MeasuredObject]:
        """The teeth and implants with their area fractions. Implants get the nearest free sites."""
        regions = objects.with_pixels(outputs, teeth)
        sites = objects.tooth_numbers(regions)
        if implants := objects.with_pixels(outputs, outputs.implants):
            centres = {
                d: outline_centre(outputs.outline(r)) for d, r in (regions | implants).items()
            }
            # Where NMS gives a number twice, the likeliest tooth is written last.
            by_number = {sites[tooth]: centres[tooth] for tooth in reversed(regions)}
            places = np.array([centres[implant] for implant in implants])
            costs = implant_sites.distance_costs(self.site_places, by_number, places)
            chosen = implant_sites.assign_sites(costs, list(by_number))
            sites.update(zip(implants, chosen, strict=True))
        return objects.measure_objects(outputs, sites)

    def decoder(self, name: str, *settings: float) -> Decoder:
        """The decoder of a `--decoder` name."""
        return Coherence(*settings) if name == "coherence" else BASELINES[name](*settings)

    def operating_point(self, decoder: Decoder, fitted: Mapping[str, Any]) -> OperatingPoint:
        """From the values that were fitted for `decoder`, by their keys in `model.json`."""
        return OperatingPoint(decoder, fitted["thresholds"])
