"""Inpaints the lines, arrows and letters that were drawn on a radiograph."""

import dataclasses

import cv2
import numpy as np

from opg.geometry import Box
from opg.ink.colour import coloured_ink
from opg.ink.strokes import grey_ink
from opg.ink.symbols import MAX_BORDER_TONE, symbol_ink
from opg.morphology import grown
from opg.reading.radiograph import Radiograph
from opg.resizing import scale_labels, scale_pixels

# Machines print their own text in the view's margins, and the networks were trained with it.
_SEARCHED = Box(0.07, 0.05, 0.93, 0.95)
_SEARCH_HEIGHT = 900  # What is several times as high is searched at a fraction of its size.
_RIM = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))  # Antialiasing tints the next pixel.
_BORDER = 3  # pixels. So far may the black border or shadow of a letter reach.
_INPAINTING_RADIUS = 2


def erase_ink(radiograph: Radiograph) -> tuple[Radiograph, np.ndarray]:
    """The radiograph as the networks get it, and a bool mask of the pixels that were inpainted.

    Its pixels are no longer the file's, so it must not be shown, nor its digest be stored.
    """
    window = Box.around(radiograph.framing.to_absolute(_SEARCHED.corners))
    pixels, ink = radiograph.pixels.copy(), np.zeros(radiograph.pixels.shape, bool)
    searched, inked = window.view(pixels), window.view(ink)
    if radiograph.colours is not None:
        inked |= _inpaint(searched, coloured_ink(_reduced(window.view(radiograph.colours))))
    grey = _reduced(searched)
    inked |= _inpaint(searched, grey_ink(grey) | symbol_ink(grey))
    return dataclasses.replace(radiograph, pixels=pixels, colours=None), ink


def _reduced(image: np.ndarray) -> np.ndarray:
    scale = 1 / max(len(image) // _SEARCH_HEIGHT, 1)
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _inpaint(pixels: np.ndarray, found: np.ndarray) -> np.ndarray | bool:
    """Changes `pixels`, and says where. `found` is a mask at the reduced size."""
    if not found.any():
        return False
    reduced = _reduced(pixels)
    border = grown(found, _BORDER) & (reduced <= MAX_BORDER_TONE)
    mask = cv2.dilate((found | border).view(np.uint8), _RIM)
    filled = cv2.inpaint(reduced, mask, _INPAINTING_RADIUS, cv2.INPAINT_NS)
    height, width = pixels.shape
    inked = scale_labels(mask, height, width).view(bool)
    np.copyto(pixels, scale_pixels(filled, height, width), where=inked)
    return inked
