"""What the drawn augmentations share: a tooth's axes, and shapes finer than a pixel.

Points are x, y in a radiograph's pixels.
"""

import dataclasses

import cv2
import numpy as np

from opg import dentition
from opg.data.study import LabelledObject
from opg.geometry import Box

_OVERSAMPLING = 2


@dataclasses.dataclass(frozen=True, eq=False)
class ToothAxes:
    """Where a roughly upright tooth lies."""

    outline: np.ndarray  # [points, 2]
    edge: np.ndarray  # where its axis meets the biting edge
    apical: np.ndarray  # a unit vector along the axis, towards the apex
    length: float

    @staticmethod
    def of(tooth: LabelledObject) -> "ToothAxes":
        outline = max(tooth.polygons, key=len)
        moments = cv2.moments(outline.astype(np.float32))
        # A regression of x on y, since a molar is too squat to have a clear principal axis.
        downwards = np.array([moments["mu11"] / max(moments["mu02"], 1), 1])
        apical = unit(-downwards if tooth.fdi in dentition.UPPER_ARCH else downwards)
        centre = tooth.centre
        depths = (outline - centre) @ apical
        return ToothAxes(outline, centre + depths.min() * apical, apical, float(np.ptp(depths)))

    def at(self, depth: float) -> np.ndarray:
        """The point of the axis that is `depth` pixels from the biting edge."""
        return self.edge + depth * self.apical

    def sides(self, point: np.ndarray, direction: np.ndarray) -> tuple[float, float]:
        """How far along a line from `point` the outline is first and last crossed; 0 if never."""
        along, off = ((self.outline - point) @ np.array([direction, normal(direction)]).T).T
        next_along, next_off = np.roll(along, -1), np.roll(off, -1)
        crosses = (off > 0) != (next_off > 0)
        if not crosses.any():
            return 0, 0
        share = off[crosses] / (off - next_off)[crosses]
        crossings = along[crosses] + share * (next_along - along)[crosses]
        return crossings.min(), crossings.max()


class Stencil:
    """The opacity of shapes within a patch. A later shape replaces what it covers."""

    def __init__(self, patch: Box) -> None:
        self._origin, self._size = patch.origin, patch.size.tolist()
        self._canvas = np.zeros(np.multiply(self._size[::-1], _OVERSAMPLING), np.uint8)

    def polygon(self, points: np.ndarray, opacity: float = 1) -> None:
        cv2.fillPoly(self._canvas, [self._on_canvas(points)], (255 * opacity,))

    def line(self, points: np.ndarray, width: float, opacity: float = 1) -> None:
        """Through all of `points`, with round ends."""
        on_canvas = [self._on_canvas(points)]
        cv2.polylines(self._canvas, on_canvas, False, (255 * opacity,), _thickness(width))

    def text(self, text: str, start: np.ndarray, font: int, height: float, width: float) -> None:
        """In one of OpenCV's fonts, with strokes of `width`."""
        scale = cv2.getFontScaleFromHeight(font, round(height * _OVERSAMPLING))
        corner = self._on_canvas(start).tolist()
        cv2.putText(self._canvas, text, corner, font, scale, (255,), _thickness(width))

    def opacity(self, blur: float) -> np.ndarray:
        """float32 from 0 to 1, of the patch's shape, after a Gaussian blur of `blur` pixels."""
        coverage = cv2.resize(self._canvas, self._size, interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(coverage, (0, 0), blur) * np.float32(1 / 255)

    def _on_canvas(self, points: np.ndarray) -> np.ndarray:
        return np.rint((points - self._origin) * _OVERSAMPLING).astype(np.int32)


def _thickness(width: float) -> int:
    return max(round(width * _OVERSAMPLING) - 1, 1)  # OpenCV draws about a pixel more than asked.


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(np.hypot(*vector), 1e-9)


def normal(vector: np.ndarray) -> np.ndarray:
    """Turned by a right angle, from the image's right towards its bottom."""
    return np.array([-vector[1], vector[0]])


def rotation(degrees: float) -> np.ndarray:
    """[2, 2]: turns column vectors clockwise as the image is seen."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])
