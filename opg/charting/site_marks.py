"""Marks the sites that the picture cuts off, and those that may hold a kept primary tooth."""

from collections.abc import Iterator

import numpy as np

from opg import dentition
from opg.chart import Chart
from opg.charting.jaws import USUAL_SHAPE, Jaws
from opg.geometry import Box
from opg.marks import Mark

_EDGE = 0.005  # An outline that comes this near to the view's edge may go on beyond it.

# Positions in a quadrant. Primary teeth are seldom kept at any but these three.
_CANINE, _PREMOLARS = 3, (4, 5)
_SINGLE_ROOTED = 2, 3, 4, 5
_MIN_PEERS = 3
# Both are relative to the median of the arch's other single-rooted teeth.
_MIN_CANINE_LENGTH = 0.9
_MAX_PREMOLAR_STOUTNESS = 1.7  # width over length
_MAX_UNCLAIMED_SHARE = 0.3  # of an empty site, in which the map shows a tooth that has no outline


def site_marks(chart: Chart) -> list[Mark]:
    """They follow from the finished chart, so they serve both pipelines."""
    jaws = Jaws.of(chart)
    outside = list(_outside(jaws))
    primary = {*_shaped_like_primary(chart, jaws), *_unclaimed(chart, jaws)}.difference(outside)
    return [Mark(fdi, "outside") for fdi in outside] + [Mark(f, "primary") for f in sorted(primary)]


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
        for index, fdi in enumerate(sites):
            if fdi % 10 < _CANINE:
                continue
            width, length = sizes[index] / np.median(np.delete(sizes, index, axis=0), axis=0)
            is_short = fdi % 10 == _CANINE and length < _MIN_CANINE_LENGTH
            if is_short or (fdi % 10 in _PREMOLARS and width / length > _MAX_PREMOLAR_STOUTNESS):
                yield fdi


def _unclaimed(chart: Chart, jaws: Jaws) -> Iterator[int]:
    """The detector knows no primary teeth and may pass one over, while the U-Net maps it."""
    import cv2

    empty = [
        f for f in dentition.SITES if f % 10 in (_CANINE, *_PREMOLARS) and f not in jaws.outlines
    ]
    if not empty:
        return
    unclaimed = (chart.functional_map == int(dentition.Function.TOOTH)).view(np.uint8)
    size = unclaimed.shape[::-1]
    for outline in jaws.outlines.values():
        cv2.fillPoly(unclaimed, [(outline * size).astype(np.int32)], (0,))
    for fdi in empty:
        site = Box.around(jaws.site_outlines[fdi].clip(0, 1) * size).view(unclaimed)
        if site.sum() > _MAX_UNCLAIMED_SHARE * site.size:
            yield fdi
