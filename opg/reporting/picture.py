"""The part of a radiograph that pictures show, and the colours that they use."""

import dataclasses
from collections.abc import Iterable

import numpy as np
from PIL import Image

from opg.chart import Chart
from opg.dentition import Function

WIDTH = 1400

# From Okabe and Ito's palette, which the colour-blind can tell apart.
FUNCTION_COLOURS = {
    Function.IMPACTION: "#cc79a7",
    Function.CROWN_BRIDGE: "#e69f00",
    Function.RESTORATION: "#0072b2",
    Function.ROOT_FILLING: "#d55e00",
    Function.IMPLANT: "#009e73",
}
OUTLINE_COLOURS = {"tooth": "#f0e442", "implant": "#56ffd0"}

# The top left and bottom right places.
_USUAL_JAWS = np.array([[0.17, 0.2], [0.83, 0.87]])
_MARGIN = np.array([0.02, 0.06])


@dataclasses.dataclass(frozen=True, eq=False)
class Picture:
    """The jaws. The corners of the radiograph, where names are burnt in, are left out."""

    source: Image.Image  # the radiograph's own pixels
    functions: np.ndarray  # uint8 [height, width]: the same region, `WIDTH` pixels wide
    outlines: list[np.ndarray]  # one for each of the chart's objects, in the pixels of `functions`

    @property
    def size(self) -> tuple[int, int]:
        """The width and height at which it is drawn."""
        return self.functions.shape[1], self.functions.shape[0]


def jaws_window(places: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The top left and bottom right places of a crop that holds the jaws and these outlines."""
    corners = np.vstack([_USUAL_JAWS, *(p + sign * _MARGIN for p in places for sign in (-1, 1))])
    return corners.min(axis=0).clip(0, 1), corners.max(axis=0).clip(0, 1)


def crop_to_jaws(pixels: np.ndarray, chart: Chart) -> Picture:
    """The patient's right is always on the picture's left."""
    extent = chart.framing.size
    places = [chart.framing.to_relative(found.outline) for found in chart.objects]
    corners = np.rint(np.array(jaws_window(places)) * extent).astype(int)
    (left, top), (right, bottom) = corners
    low, high = corners / extent
    # A radiograph that was squeezed to a square is shown in the usual proportions again.
    aspect = np.clip(extent[0] / extent[1], 1.7, 2.4)
    size = WIDTH, round(WIDTH / aspect * (high - low)[1] / (high - low)[0])
    in_map = (np.array([low, high]) * chart.functional_map.shape[::-1]).ravel()
    functions = Image.fromarray(chart.functional_map).resize(
        size, Image.Resampling.NEAREST, box=tuple(in_map)
    )
    return Picture(
        Image.fromarray(chart.framing.view(pixels)[top:bottom, left:right]),
        np.asarray(functions),
        [(place - low) / (high - low) * size for place in places],
    )
