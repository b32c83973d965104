"""Finds lines of print, such as a patient's name, so that pictures can leave them out."""

import cv2
import numpy as np

from opg.geometry import Box
from opg.ink.sections import find_sections

_WIDTH = 1400  # A wider image is searched at this width. Lengths below are shares of the width.
_MAX_STROKE_WIDTH = 0.008
_MIN_CONTRAST = 30
_GAP = 0.016  # between two words
_MARGIN = 0.006
_MIN_STROKES = 5  # in one row of pixels, which takes about three letters
_MIN_ROWS = 4  # with so many strokes


def find_print(pixels: np.ndarray) -> list[Box]:
    """A box round each line, from 0 to 1 across uint8 pixels.

    Print is a row of thin, sharp strokes that stand close together.
    """
    scale = min(_WIDTH / pixels.shape[1], 1)
    pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    height, width = pixels.shape
    sections = find_sections(pixels, _MAX_STROKE_WIDTH * width, axis=0)
    sections = sections[abs(sections.contrast) >= _MIN_CONTRAST]
    strokes = np.zeros_like(pixels)
    strokes[sections.row, sections.centre.astype(int)] = 1
    joined = cv2.dilate(strokes, np.ones((3, int(_GAP * width) | 1), np.uint8))
    lines = []
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, wide, tall = cv2.boundingRect(contour)
        counts = strokes[top : top + tall, left : left + wide].sum(axis=1)
        if np.sum(counts >= _MIN_STROKES) >= _MIN_ROWS:
            corners = np.array([(left, top), (left + wide, top + tall)])
            line = Box.around(corners / (width, height))
            lines.append(line.padded(_MARGIN, _MARGIN * width / height))
    return lines
