"""Finds a bridge's pontics: crown on the functional map that spans a gap and has no root."""

import itertools
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from opg import dentition
from opg.chart import Pontic
from opg.charting import implant_sites
from opg.charting.candidates import Mask
from opg.charting.findings import MeasuredObject
from opg.charting.outputs import NetworkOutputs
from opg.dentition import Function
from opg.morphology import grown
from opg.outlines import outline_centre

# Sizes are shares of the map's width, in which a premolar is about 0.045.
_MIN_THICKNESS = 0.014  # Anything thinner is the rim of an abutment's crown.
_MIN_WIDTH = 0.016  # between two abutments
_MIN_FREE_END_WIDTH = 0.03  # Less may be the overhang of an abutment's own crown.
_CROWN_WIDTH, _MOLAR_CROWN_WIDTH = 0.055, 0.075  # on an implant
_TOUCHING = 0.008  # Pieces of crown with twice this between them are one bridge.


def find_pontics(
    outputs: NetworkOutputs, objects: Sequence[MeasuredObject], site_places: np.ndarray
) -> list[Pontic]:
    """By FDI number. Their outlines run from 0 to 1 across the radiograph's view."""
    crowns = outputs.labels == int(Function.CROWN_BRIDGE)
    if not objects or not crowns.any():
        return []
    centres = {each.charted.fdi: outline_centre(each.charted.outline) for each in objects}
    places = implant_sites.expected_places(site_places, centres)[:, 0]
    pontics: dict[int, Pontic] = {}
    for span, abutment in _spans(crowns, objects):
        outline = outputs.in_view(span.outline)
        arch = next(arch for arch in dentition.ARCHES if abutment in arch)
        gap = _gap_at(outline_centre(outline)[0], arch, centres)
        sites = _sites_under(outline, gap, _site_edges(arch, places))
        for fdi, unit in zip(sites, _units(span, len(sites)), strict=True):
            if unit.pixels.any():
                pontics.setdefault(fdi, Pontic(fdi, outputs.in_view(unit.outline)))
    return [pontics[fdi] for fdi in sorted(pontics)]


def _spans(crowns: np.ndarray, objects: Sequence[MeasuredObject]) -> Iterator[tuple[Mask, int]]:
    """Each piece of crown that is no tooth's or implant's, with the site of an abutment."""
    width = crowns.shape[1]
    _, bridges = cv2.connectedComponents(grown(crowns, round(_TOUCHING * width)).view(np.uint8))
    free = crowns.astype(np.uint8)
    for each in objects:
        each.mask.patch(free)[each.mask.pixels] = 0
        if each.charted.kind == "implant":  # Its mask leaves out the crown that it carries.
            middle = each.mask.left + each.mask.pixels.shape[1] / 2
            crown = _MOLAR_CROWN_WIDTH if each.charted.fdi % 10 >= 6 else _CROWN_WIDTH
            above = np.abs(np.arange(width) - middle) < crown * width / 2
            carried = each.mask.select(bridges)
            free[:, above] &= ~np.isin(bridges[:, above], carried[carried > 0])
    side = max(round(_MIN_THICKNESS * width), 1) | 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    count, pieces = cv2.connectedComponents(cv2.morphologyEx(free, cv2.MORPH_OPEN, disc))
    for piece in range(1, count):
        span = Mask.around(pieces == piece)
        bridge = span.select(bridges)[0]
        held = [np.sum(each.mask.select(bridges) == bridge) for each in objects]
        min_width = _MIN_WIDTH if _joined_at_both_ends(span, crowns) else _MIN_FREE_END_WIDTH
        if max(held) and span.pixels.shape[1] >= min_width * width:
            yield span, objects[held.index(max(held))].charted.fdi


def _joined_at_both_ends(span: Mask, crowns: np.ndarray) -> bool:
    (height, width), beyond = span.pixels.shape, round(_TOUCHING * crowns.shape[1] / 2)
    columns = [span.left - 1 - beyond, span.left + width + beyond]
    return bool(crowns[span.top : span.top + height].take(columns, 1, mode="clip").any(0).all())


def _gap_at(x: float, arch: Sequence[int], centres: dict[int, np.ndarray]) -> list[int]:
    """The empty sites between the arch's charted objects on either side of `x`."""
    charted = [n for n, fdi in enumerate(arch) if fdi in centres]
    start = max((n + 1 for n in charted if centres[arch[n]][0] < x), default=0)
    return list(arch[start : min((n for n in charted if n >= start), default=len(arch))])


def _site_edges(arch: Sequence[int], places: np.ndarray) -> dict[int, np.ndarray]:
    """Where along x each site of the arch begins and ends, from the middles of all 32."""
    x = places[[dentition.SITE_INDEX[fdi] for fdi in arch]]
    return dict(zip(arch, x[:, None] + np.outer(np.gradient(x), [-0.5, 0.5]), strict=True))


def _sites_under(outline: np.ndarray, gap: list[int], edges: dict[int, np.ndarray]) -> list[int]:
    """The run of sites in `gap` whose ends lie nearest to those of `outline`."""
    ends = np.array([outline[:, 0].min(), outline[:, 0].max()])
    runs = [gap[first:last] for last in range(len(gap) + 1) for first in range(last)]

    def misfit(run: list[int]) -> float:
        errors = ends - (edges[run[0]][0], edges[run[-1]][1])
        return abs(errors.mean()) + 2 * abs(errors[1] - errors[0])  # The width is the surer.

    return min(runs, key=misfit, default=[])


def _units(span: Mask, count: int) -> Iterator[Mask]:
    """`span` cut into so many equally wide parts, from the left."""
    cuts = np.linspace(0, span.pixels.shape[1], count + 1).astype(int)
    for left, right in itertools.pairwise(cuts):
        yield Mask(span.top, span.left + left, span.pixels[:, left:right])
