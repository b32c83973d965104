"""The part of a radiograph that pictures show, and the colours that they use."""

import dataclasses

import numpy as np
from PIL import Image

from opg.chart import Chart
from opg.charting.jaws import Jaws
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
OUTLINE_COLOURS = {"tooth": "#f0e442", "implant": "#56ffd0", "pontic": "#ff7bff"}

# The bone that is shown round each site: an ellipse, in shares of the usual view.
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_MARGIN = np.column_stack([0.03 * np.cos(_ANGLES), 0.06 * np.sin(_ANGLES)])
# Names are written along a view's edges, and most of all in its corners. Outside these boxes, only
# the teeth are shown, with a narrow margin that holds the bone round their apices.
_CLEAR_OF_NAMES = Box(0.1, 0.3, 0.93, 0.7), Box(0.2, 0.04, 0.84, 0.96)
_NARROW_MARGIN = _MARGIN / 3


@dataclasses.dataclass(frozen=True, eq=False)
class Picture:
    """The jaws. All beyond them, where names are burnt in, is left out."""

    source: Image.Image  # the radiograph's own pixels
    functions: np.ndarray  # uint8 [height, width]: the same region, `WIDTH` pixels wide
    outlines: list[np.ndarray]  # one for each of the chart's objects, in the pixels of `functions`
    pontics: dict[int, np.ndarray]  # the same for its pontics, by FDI number

    @property
    def size(self) -> tuple[int, int]:
        """The width and height at which it is drawn."""
        return self.functions.shape[1], self.functions.shape[0]


def cut_out_jaws(view: np.ndarray, jaws: Jaws) -> tuple[Image.Image, Box]:
    """The view's pixels round the 32 sites, on black, and where they lie from 0 to 1 in the view.

    Every picture of a radiograph is made from this, so that none shows a name beside the jaws.
    """
    shown, window = shown_pixels(view, jaws)
    return Image.fromarray(window.view(view) & shown), Box.around(window.corners / view.shape[::-1])


def shown_pixels(view: np.ndarray, jaws: Jaws) -> tuple[np.ndarray, Box]:
    """A mask that is 255 where pictures show the view, and where it lies in the view's pixels."""
    from opg.ink.printed_text import find_print  # imports OpenCV

    size = np.array(view.shape[::-1])
    sites = _padded_hull(np.vstack([*jaws.site_outlines.values()]), _MARGIN * jaws.frame.size)
    # It is cut at whole pixels, so that the source is not resampled.
    window = Box.around(np.rint(sites * size).clip(0, size))
    teeth = [_padded_hull(o, _NARROW_MARGIN * jaws.frame.size) for o in jaws.outlines.values()]
    allowed = _mask([*teeth, *(box.vertices for box in _CLEAR_OF_NAMES)], size, window)
    printed = _mask([line.vertices for line in find_print(view)], size, window)
    if printed.any():  # A tooth is never hidden, since sharpened braces can pass for print.
        hulls = [_padded_hull(outline, np.zeros((1, 2))) for outline in jaws.outlines.values()]
        allowed &= ~printed | _mask(hulls, size, window)
    return _mask([sites], size, window) & allowed, window


def _padded_hull(points: np.ndarray, margin: np.ndarray) -> np.ndarray:
    import cv2  # Reading a file needs no OpenCV, which is slow to import.

    padded = cv2.convexHull(points.astype(np.float32)) + margin.astype(np.float32)
    return cv2.convexHull(padded.reshape(-1, 2))[:, 0]


def _mask(polygons: list[np.ndarray], size: np.ndarray, window: Box) -> np.ndarray:
    """255 within convex polygons, which run from 0 to 1 across a view of `size`."""
    import cv2

    mask = np.zeros(window.size[::-1].astype(int), np.uint8)
    for polygon in polygons:
        cv2.fillConvexPoly(mask, np.rint(polygon * size - window.origin).astype(np.int32), (255,))
    return mask


def drawn_size(window: Box, framing: Box, width: int) -> tuple[int, int]:
    """A radiograph that was squeezed to a square is shown in the usual proportions again."""
    aspect = np.clip(framing.size[0] / framing.size[1], 1.7, 2.4)
    return width, round(width / aspect * window.size[1] / window.size[0])


def crop_to_jaws(pixels: np.ndarray, chart: Chart) -> Picture:
    """The patient's right is always on the picture's left."""
    framing = chart.framing
    outlines = [framing.to_relative(found.outline) for found in chart.objects]
    source, window = cut_out_jaws(framing.view(pixels), Jaws.of(chart))
    size = drawn_size(window, framing, WIDTH)
    in_map = (window.corners * chart.functional_map.shape[::-1]).ravel()
    functions = Image.fromarray(chart.functional_map).resize(
        size, Image.Resampling.NEAREST, box=tuple(in_map)
    )
    return Picture(
        source,
        np.asarray(functions),
        [window.to_relative(outline) * size for outline in outlines],
        {
            each.fdi: window.to_relative(framing.to_relative(each.outline)) * size
            for each in chart.pontics or ()
        },
    )
