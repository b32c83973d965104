import numpy as np
import pytest

from opg import dentition
from opg.charting.compact.pontics import find_pontics
from opg.dentition import Function
from opg.reading.radiograph import read_radiograph
from tests.charting.compact.scenes import HEIGHT, WIDTH, drawn
from tests.support import SAMPLES

STEP = 40  # pixels from site to site
LEFTS = 64 + STEP * (dentition.ALONG_ARCHES % 16)
PLACES = np.column_stack([(LEFTS + STEP / 2) / WIDTH, np.where(dentition.IS_UPPER, 0.3, 0.7)])


def left(fdi):
    return LEFTS[dentition.SITE_INDEX[fdi]]


def tooth(fdi):
    top = 60 if fdi < 30 else 200
    return "tooth", fdi, (left(fdi) + 4, top, left(fdi) + STEP - 4, top + 130)


def implant(fdi):
    return "implant", fdi, (left(fdi) + 12, 70, left(fdi) + STEP - 12, 160)


def crowns(first, last):
    return Function.CROWN_BRIDGE, (left(first), 160, left(last) + STEP, 190)


@pytest.mark.parametrize(
    "found, painted, sites",
    [
        ([tooth(23), tooth(26), tooth(34)], [crowns(23, 26)], [24, 25]),
        ([tooth(12), tooth(22)], [crowns(12, 22)], [11, 21]),
        ([tooth(23), tooth(27)], [crowns(23, 24)], [24]),  # a cantilever, and then a plain gap
        ([tooth(23), tooth(26)], [crowns(23, 23), crowns(26, 26)], []),
        ([implant(24), implant(26)], [crowns(24, 26)], [25]),
        ([tooth(23), implant(24)], [crowns(24, 24)], []),
        ([tooth(21), tooth(27)], [crowns(24, 24)], []),  # Nothing holds it.
        ([tooth(23), tooth(24)], [], []),
    ],
)
def test_a_pontic_is_crown_over_a_gap_that_an_abutment_holds(found, painted, sites):
    pontics = find_pontics(*drawn(found, painted), PLACES)
    assert [each.fdi for each in pontics] == sites
    for each in pontics:
        x, y = each.outline.mean(axis=0) * (WIDTH, HEIGHT)
        assert left(each.fdi) < x < left(each.fdi) + STEP and 160 < y < 190


def test_a_real_pontic_is_missing_and_follows_a_mirrored_radiograph(model):
    pixels = read_radiograph(SAMPLES / "images/360.jpg").pixels
    chart, turned = model.chart(pixels), model.chart(pixels[:, ::-1], mirrored=True)
    assert chart.pontic_sites == turned.pontic_sites
    assert {16, 22, 24} <= set(chart.pontic_sites) <= set(chart.sites("missing"))
    ours, theirs = (each.pontics[0].outline[:, 0].mean() for each in (chart, turned))
    assert ours < chart.width / 2 and ours + theirs == pytest.approx(chart.width, abs=1)


@pytest.mark.parametrize("width, joined, sites", [(15, True, [25]), (18, False, [])])
def test_a_narrow_pontic_needs_an_abutment_at_both_ends(width, joined, sites):
    start = left(24) + STEP - 4
    far = "tooth", 26, (start + width + 20 * (not joined), 60, start + 90, 190)
    bridge = Function.CROWN_BRIDGE, (left(24) + 4, 160, start + (90 if joined else width), 190)
    pontics = find_pontics(*drawn([tooth(24), far], [bridge]), PLACES)
    assert [each.fdi for each in pontics] == sites
