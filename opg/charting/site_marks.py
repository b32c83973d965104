"""Marks the sites that the picture cuts off, or that may hold a primary or an uncharted tooth."""

from collections.abc import Iterator

import numpy as np

from opg import dentition
from opg.chart import Chart
from opg.charting.jaws import USUAL_SHAPE, USUAL_TOOTH, Jaws
from opg.dentition import Function
from opg.marks import Mark
from opg.outlines import outline_centre

_EDGE = 0.005  # An outline that comes this near to the view's edge may go on beyond it.

# Positions in a quadrant. Primary teeth are seldom kept at any but these three.
_CANINE, _PREMOLARS = 3, (4, 5)
_SINGLE_ROOTED = 2, 3, 4, 5
_MIN_PEERS = 3
# Both are relative to the median of the arch's other single-rooted teeth.
_MIN_CANINE_LENGTH = 0.9
_MAX_PREMOLAR_STOUTNESS = 1.7  # width over length
_MIN_CANINE_SYMMETRY = 0.8  # its length over the opposite canine's
# Of a tooth on the map that has no outline, in usual widths of a tooth. Less is an outline's rim.
_MIN_THICKNESS, _MIN_AREA = 0.2, 0.5


def site_marks(chart: Chart) -> list[Mark]:
    """They follow from the finished chart, so they serve both pipelines."""
    jaws = Jaws.of(chart)
    reasons = {
        fdi: "primary" if fdi % 10 in (_CANINE, *_PREMOLARS) else "uncharted"
        for fdi in _unclaimed(chart, jaws)
    }
    reasons |= dict.fromkeys(_shaped_like_primary(chart, jaws), "primary")
    reasons |= dict.fromkeys(_outside(jaws), "outside")
    return [Mark(fdi, reasons[fdi]) for fdi in sorted(reasons)]


def _outside(jaws: Jaws) -> Iterator[int]:
    for fdi, outline in jaws.site_outlines.items():
        if outline.min() < _EDGE or outline.max() > 1 - _EDGE:
            yield fdi


def _shaped_like_primary(chart: Chart, jaws: Jaws) -> Iterator[int]:
    """A permanent canine is its arch's longest tooth, and a primary molar is short and wide."""
    import cv2  # Reading a file needs no OpenCV, which is slow to import.

    teeth = [each.fdi for each in chart.objects if each.kind == "tooth"]
    for arch in dentition.ARCHES:
        sites = [fdi for fdi in teeth if fdi in arch and fdi % 10 in _SINGLE_ROOTED]
        if len(sites) <= _MIN_PEERS:
            continue
        outlines = ((jaws.outlines[fdi] * USUAL_SHAPE).astype(np.float32) for fdi in sites)
        sizes = np.sort([cv2.minAreaRect(outline)[1] for outline in outlines]).clip(1e-6)
        longest_canine = sizes[np.mod(sites, 10) == _CANINE, 1].max(initial=0)
        for index, fdi in enumerate(sites):
            if fdi % 10 < _CANINE:
                continue
            width, length = sizes[index] / np.median(np.delete(sizes, index, axis=0), axis=0)
            is_short = fdi % 10 == _CANINE and (
                length < _MIN_CANINE_LENGTH
                or sizes[index, 1] < _MIN_CANINE_SYMMETRY * longest_canine
            )
            if is_short or (fdi % 10 in _PREMOLARS and width / length > _MAX_PREMOLAR_STOUTNESS):
                yield fdi


def _unclaimed(chart: Chart, jaws: Jaws) -> Iterator[int]:
    """The site nearest to each tooth that the U-Net maps and the detector passed over."""
    import cv2

    labels = chart.functional_map
    is_tooth = (labels == int(Function.TOOTH)) | (labels == int(Function.IMPACTION))
    unclaimed = is_tooth.view(np.uint8)
    size = unclaimed.shape[::-1]
    for outline in jaws.outlines.values():
        cv2.fillPoly(unclaimed, [(outline * size).astype(np.int32)], (0,))
    width = USUAL_TOOTH[0] * jaws.frame.size[0] * size[0]
    square = np.ones((int(_MIN_THICKNESS * width) | 1,) * 2, np.uint8)
    thick = cv2.morphologyEx(unclaimed, cv2.MORPH_OPEN, square)
    for region in cv2.findContours(thick, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if cv2.contourArea(region) >= _MIN_AREA * width**2:
            offsets = (jaws.places - outline_centre(region[:, 0]) / size) / USUAL_TOOTH
            yield dentition.SITES[np.sum(offsets**2, axis=1).argmin()]
