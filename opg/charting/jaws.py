"""Where the jaws lie in a view, as told by the teeth that were found in it."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping

import numpy as np

from opg import dentition
from opg.chart import Chart
from opg.charting import implant_sites, model_folder
from opg.geometry import Box
from opg.outlines import outline_centre

USUAL_SHAPE = np.array([2, 1])  # a radiograph's width and height
USUAL_TOOTH = np.array([0.05, 0.186])  # its width and height, as shares of the usual view


@functools.cache
def usual_places() -> np.ndarray:
    """[32, 2]: each tooth's mean centre in the bundled model's training views."""
    description = model_folder.read_description(model_folder.BUNDLED_DIR)
    return np.array(description.calibration.site_places)


@dataclasses.dataclass(frozen=True, eq=False)
class Jaws:
    """Points run from 0 to 1 across the view, and lie beyond that where the view ends too soon."""

    outlines: Mapping[int, np.ndarray]  # of the tooth or implant at each occupied FDI site

    @classmethod
    def within(cls, framing: Box, outlines: Iterable[tuple[int, np.ndarray]]) -> "Jaws":
        """From FDI numbers with outlines in the pixels of the image whose view is `framing`."""
        points: dict[int, np.ndarray] = {}
        for fdi, outline in outlines:
            inside = framing.to_relative(outline).clip(0, 1)
            # An implant may share a tooth's site.
            points[fdi] = np.vstack([points[fdi], inside]) if fdi in points else inside
        return cls(points)

    @staticmethod
    @functools.lru_cache(maxsize=1)
    def of(chart: Chart) -> "Jaws":
        """Those that were charted. Several steps in a row ask for the same chart's."""
        return Jaws.within(chart.framing, ((each.fdi, each.outline) for each in chart.objects))

    @functools.cached_property
    def places(self) -> np.ndarray:
        """[32, 2]: where each site's tooth is or would be."""
        centres = {fdi: outline_centre(outline) for fdi, outline in self.outlines.items()}
        return implant_sites.expected_places(usual_places(), centres)

    @property
    def frame(self) -> Box:
        """The part of the view in which these jaws would have the usual place and size."""
        size = self.places.std(axis=0) / usual_places().std(axis=0)
        origin = self.places.mean(axis=0) - size * usual_places().mean(axis=0)
        return Box.around([origin, origin + size])

    @property
    def tooth_height(self) -> float:
        """The median. There must be a tooth."""
        return float(np.median([np.ptp(outline[:, 1]) for outline in self.outlines.values()]))

    @functools.cached_property
    def site_outlines(self) -> dict[int, np.ndarray]:
        """For all 32 sites. An empty one has the corners of the tooth that it would hold."""
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * USUAL_TOOTH * self.frame.size / 2
        empty = zip(dentition.SITES, self.places[:, None] + corners, strict=True)
        return {**dict(empty), **self.outlines}
