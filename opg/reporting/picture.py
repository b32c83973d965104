"""The part of a radiograph that pictures show, and the colours that they use."""

import dataclasses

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
    """The jaws, `WIDTH` pixels wide. The corners, where names are burnt in, are left out."""

    grey: Image.Image
    functions: np.ndarray  # uint8 [height, width]
    outlines: list[np.ndarray]  # one for each of the chart's objects, in the picture's pixels


def crop_to_jaws(pixels: np.ndarray, chart: Chart) -> Picture:
    """The patient's right is always on the picture's left."""
    extent = chart.framing.size
    places = [chart.framing.to_places(found.outline) for found in chart.objects]
    corners = np.vstack([_USUAL_JAWS, *(p + sign * _MARGIN for p in places for sign in (-1, 1))])
    low, high = np.clip([corners.min(axis=0), corners.max(axis=0)], 0, 1)
    # A radiograph that was squeezed to a square is shown in the usual proportions again.
    aspect = np.clip(extent[0] / extent[1], 1.7, 2.4)
    size = WIDTH, round(WIDTH / aspect * (high - low)[1] / (high - low)[0])

    def cropped(image: np.ndarray, resampling: Image.Resampling) -> Image.Image:
        left, top, right, bottom = (np.array([low, high]) * image.shape[::-1]).ravel()
        return Image.fromarray(image).resize(size, resampling, box=(left, top, right, bottom))

    return Picture(
        cropped(chart.framing.view(pixels), Image.Resampling.BICUBIC),
        np.asarray(cropped(chart.functional_map, Image.Resampling.NEAREST)),
        [(place - low) / (high - low) * size for place in places],
    )
