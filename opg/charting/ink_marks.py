"""Marks the sites of which ink hid a part."""

import cv2
import numpy as np

from opg.chart import Chart
from opg.charting.jaws import Jaws
from opg.marks import Mark
from opg.resizing import scale_labels

_MIN_HIDDEN_SHARE = 0.05  # A thin line along a tooth hides about as much.
_GRID = 384, 768  # the height and width at which that is measured


def ink_marks(chart: Chart, ink: np.ndarray) -> list[Mark]:
    """`ink` is the mask of the radiograph's pixels that were inpainted."""
    if not ink.any():
        return []
    hidden = scale_labels(chart.framing.view(ink.view(np.uint8)), *_GRID)
    marks = []
    for fdi, outline in Jaws.of(chart).site_outlines.items():
        site = cv2.fillPoly(np.zeros_like(hidden), [(outline * _GRID[::-1]).astype(np.int32)], (1,))
        if cv2.mean(hidden, site)[0] >= _MIN_HIDDEN_SHARE:
            marks.append(Mark(fdi, "drawn_over"))
    return marks
