"""A radiograph in a photo or a scan is cut out along its own edges, and made a rectangle again.

Only the networks see that rectangle. Their chart is mapped back to the picture's pixels.
"""

import dataclasses

import cv2
import numpy as np

from opg.chart import Chart
from opg.charting.edges import find_corners
from opg.charting.jaws import Jaws
from opg.charting.objects import Outlined
from opg.framing import is_exact
from opg.geometry import WHOLE, Box
from opg.reading.radiograph import Radiograph

# As a share of the height. A line that is nearer above the roots may be the hard palate.
_MIN_HEADROOM = 0.08


@dataclasses.dataclass(frozen=True, eq=False)
class Rectification:
    """The homography between a radiograph's four corners and an upright rectangle."""

    corners: np.ndarray  # [4, 2] in the picture's pixels, clockwise from the view's top left

    @classmethod
    def find(cls, pixels: np.ndarray, chart: Chart) -> "Rectification | None":
        """None for an exact view, for one without edges, and if they would cut off a site."""
        if is_exact(pixels, chart.framing):
            return None
        corners = find_corners(pixels, chart.framing)
        if corners is None:
            return None
        sites = np.vstack([*Jaws.of(chart).site_outlines.values()])
        inside = _transformed(sites, _homography(corners, WHOLE.vertices))
        if np.any(inside < (0, _MIN_HEADROOM)) or inside.max() > 1:
            return None
        return cls(chart.framing.to_absolute(corners))

    @property
    def _rectangle(self) -> Box:
        sides = np.linalg.norm(self.corners - np.roll(self.corners, -1, axis=0), axis=1)
        return Box.around([(0, 0), sides.reshape(2, 2).max(axis=0).round()])

    def apply(self, radiograph: Radiograph) -> Radiograph:
        """The rectangle alone, with the patient's right on its left."""
        box = self._rectangle
        pixels = _warped(radiograph.pixels, self.corners, box, cv2.INTER_CUBIC)
        return Radiograph(pixels, box, radiograph.sides_from)

    def undo(self, chart: Chart, original: Radiograph) -> Chart:
        """The rectangle's chart as one of `original`, whose view is the box round the corners."""
        height, width = original.pixels.shape
        framing = Box.around(self.corners.round().clip(0, (width, height)))
        framing = dataclasses.replace(framing, mirrored=original.framing.mirrored)
        to_pixels = _homography(self._rectangle.vertices, self.corners)
        map_box = Box.around([(0, 0), chart.functional_map.shape[::-1]])
        to_map = _homography(self.corners, map_box.vertices)
        in_map = _transformed(framing.to_absolute(WHOLE.vertices), to_map)

        def moved(objects: tuple[Outlined, ...]) -> tuple[Outlined, ...]:
            return tuple(
                dataclasses.replace(each, outline=_transformed(each.outline, to_pixels).round(1))
                for each in objects
            )

        return dataclasses.replace(
            chart,
            width=width,
            height=height,
            framing=framing,
            objects=moved(chart.objects),
            pontics=chart.pontics and moved(chart.pontics),
            functional_map=_warped(chart.functional_map, in_map, map_box, cv2.INTER_NEAREST),
        )


def _homography(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    return cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32))


def _transformed(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points[None].astype(float), homography)[0]


def _warped(image: np.ndarray, corners: np.ndarray, box: Box, interpolation: int) -> np.ndarray:
    """What lies between `corners`, as an image of the size of `box`."""
    homography = _homography(corners - 0.5, box.vertices - 0.5)  # OpenCV counts from pixel centres.
    return cv2.warpPerspective(
        image, homography, box.size.astype(int).tolist(), flags=interpolation
    )
