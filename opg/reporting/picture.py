"""The part of a radiograph that pictures show, and the colours that they use."""

import dataclasses
from collections.abc import Iterable

import numpy as np
from PIL import Image

from opg.chart import Chart
from opg.dentition import Function
from opg.geometry import Box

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

_USUAL_JAWS = Box(top=0.2, left=0.17, bottom=0.87, right=0.83)
_MARGIN = 0.02, 0.06  # beside an outline, and above and below it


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


def jaws_window(outlines: Iterable[np.ndarray]) -> Box:
    """A crop that holds the jaws and these outlines. All are relative to the radiograph's view."""
    around = (Box.around(outline).padded(*_MARGIN).corners for outline in outlines)
    return Box.around(np.vstack([_USUAL_JAWS.corners, *around])).clipped()


def drawn_size(window: Box, framing: Box, width: int) -> tuple[int, int]:
    """A radiograph that was squeezed to a square is shown in the usual proportions again."""
    aspect = np.clip(framing.size[0] / framing.size[1], 1.7, 2.4)
    return width, round(width / aspect * window.size[1] / window.size[0])


def crop_to_jaws(pixels: np.ndarray, chart: Chart) -> Picture:
    """The patient's right is always on the picture's left."""
    framing = chart.framing
    outlines = [framing.to_relative(found.outline) for found in chart.objects]
    # It is cut at whole pixels, so that the source is not resampled.
    in_pixels = Box.around(np.rint(jaws_window(outlines).corners * framing.size))
    window = Box.around(in_pixels.corners / framing.size)
    size = drawn_size(window, framing, WIDTH)
    in_map = (window.corners * chart.functional_map.shape[::-1]).ravel()
    functions = Image.fromarray(chart.functional_map).resize(
        size, Image.Resampling.NEAREST, box=tuple(in_map)
    )
    return Picture(
        Image.fromarray(in_pixels.view(framing.view(pixels))),
        np.asarray(functions),
        [window.to_relative(outline) * size for outline in outlines],
    )
