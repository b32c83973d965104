"""Looks for the jaws in a picture of which they are a small part, such as a photo of a monitor.

The bundled detector does so for every model. An ordinary radiograph never comes here.
"""

import dataclasses
import itertools
import math
from collections.abc import Iterator

import numpy as np

from opg import dentition
from opg.charting import model_folder
from opg.charting.jaws import USUAL_SHAPE, USUAL_TOOTH, Jaws, usual_places
from opg.geometry import Box, box_corners
from opg.outlines import outline_centre
from opg.reading import limits
from opg.reading.radiograph import Radiograph
from opg.resizing import scale_pixels
from opg.runtimes import loading

_MIN_TEETH = 4  # Fewer may be stray detections.
_PLENTY_OF_TEETH = 12  # With so many, no smaller window is tried.
_MIN_SCALE = 0.73  # of the usual size in a view: the networks have seen no smaller jaws
_WINDOW_SCALES = 1, 0.55  # of the largest window of the usual shape
_MAX_WINDOWS_AN_AXIS = 5
_REFINEMENTS = 2


def fill_view(jaws: Jaws) -> bool:
    """Whether teeth were found, and at a size that the networks know."""
    return (
        len(jaws.outlines) >= _MIN_TEETH
        and jaws.tooth_height >= _MIN_SCALE * USUAL_TOOTH[1]
        and jaws.frame.size[0] >= _MIN_SCALE
    )


@dataclasses.dataclass(frozen=True, eq=False)
class _Detection:
    window: Box  # in the image's pixels
    jaws: Jaws  # within the window
    count: float  # the sum of its teeth's probabilities


class JawSearch:
    """Runs the detector on windows of an image, and closes in on the one with the most teeth."""

    def __init__(self, threads: int) -> None:
        config = model_folder.read_description(model_folder.BUNDLED_DIR).config
        self._networks = loading.load_networks(model_folder.BUNDLED_DIR, config, "litert", threads)
        self._size = config.localization.height, config.localization.width

    def reframed(self, radiograph: Radiograph) -> Radiograph:
        """With a view that the jaws fill. It is the same object if they do, or if none is found."""
        pixels, framing = radiograph.pixels, radiograph.framing
        best = self._detect(pixels, framing)
        if fill_view(best.jaws):
            return radiograph
        height, width = pixels.shape
        image = Box(0, 0, height, width, framing.mirrored)
        for scale in _WINDOW_SCALES:
            if best.count < _PLENTY_OF_TEETH:
                tried = [self._detect(pixels, window) for window in _windows(image, scale)]
                best = max(best, *tried, key=lambda each: each.count)
        for _ in range(_REFINEMENTS):
            window = _usual_frame(best, image) if best.jaws.outlines else None
            if window is None or min(window.size) < limits.MIN_HEIGHT:
                return radiograph
            best = self._detect(pixels, window)
        if not fill_view(best.jaws):
            return radiograph
        return dataclasses.replace(radiograph, framing=best.window)

    def _detect(self, pixels: np.ndarray, window: Box) -> _Detection:
        scaled = scale_pixels(window.view(pixels), *self._size)
        _, probabilities, boxes = self._networks.propose(scaled, None)
        teeth = probabilities[:, dentition.TOOTH_CLASSES]
        corners, likeliest = box_corners(boxes)[teeth.argmax(axis=0)], teeth.max(axis=0)
        sure = np.flatnonzero(likeliest > 0.5)
        jaws = Jaws({dentition.SITES[site]: corners[site] for site in sure})
        return _Detection(window, jaws, float(likeliest[sure].sum()))


def _windows(image: Box, scale: float) -> Iterator[Box]:
    """They cover the image, and overlap by half or more unless it is very long."""
    size = scale * USUAL_SHAPE * np.min(image.size / USUAL_SHAPE)
    starts = (
        np.linspace(0, room, min(math.ceil(2 * room / side - 0.1) + 1, _MAX_WINDOWS_AN_AXIS))
        for room, side in zip(image.size - size, size, strict=True)
    )
    for origin in itertools.product(*starts):
        yield _in_image(Box.around([origin, origin + size]), image)


def _usual_frame(found: _Detection, image: Box) -> Box:
    """A few teeth tell the jaws' size by their own, and many by their places."""
    outlines = {fdi: found.window.to_absolute(each) for fdi, each in found.jaws.outlines.items()}
    size = USUAL_SHAPE * found.jaws.tooth_height * found.window.size[1] / USUAL_TOOTH[1]
    sized = Box(0, 0, size[1], size[0], image.mirrored)
    usual = sized.to_absolute(usual_places()[[dentition.SITE_INDEX[fdi] for fdi in outlines]])
    origin = np.median([outline_centre(each) for each in outlines.values()] - usual, axis=0)
    guess = dataclasses.replace(Box.around([origin, origin + size]), mirrored=image.mirrored)
    frame = Jaws.within(guess, outlines.items()).frame
    return _in_image(Box.around(guess.to_absolute(frame.corners)), image)


def _in_image(window: Box, image: Box) -> Box:
    """At whole pixels, and the same way round as the image."""
    inside = Box.around(np.rint(window.corners).clip(0, image.size))
    return dataclasses.replace(inside, mirrored=image.mirrored)
