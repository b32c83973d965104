import itertools

import cv2
import numpy as np
import pytest

from opg.charting.compact import archwires
from opg.charting.compact.lookalikes import discount_lookalikes
from opg.dentition import UPPER_ARCH, Function
from tests.charting.compact.scenes import HEIGHT, WIDTH, drawn

ARCH = [
    ("tooth", fdi, (100 + 40 * n, 80, 138 + 40 * n, 190)) for n, fdi in enumerate(UPPER_ARCH[1:-1])
]
BITE = [("tooth", 26, (100, 80, 160, 190)), ("tooth", 36, (100, 180, 160, 290))]


def picture(teeth):
    pixels = np.full((HEIGHT, WIDTH), 50, np.uint8)
    for *_, (left, top, right, bottom) in teeth:
        pixels[top:bottom, left:right] = 150
    return pixels


def kept_fillings(teeth, fillings, pixels):
    """Whether each filling is still on the map, and the candidates that name each cause."""
    outputs, _ = drawn(teeth, [(Function.RESTORATION, each) for each in fillings])
    logits = outputs.functional / 3
    causes = discount_lookalikes(outputs.candidates, logits, pixels)
    filled = logits.argmax(axis=-1) == Function.RESTORATION
    kept = [filled[top:bottom, left:right].any() for left, top, right, bottom in fillings]
    return kept, [np.flatnonzero(each).tolist() for each in causes.T]


def test_a_filling_on_an_archwire_is_discounted_and_one_beside_it_is_not():
    fillings = [(110, 160, 125, 170), (150, 178, 165, 188)]
    pixels = picture(ARCH)
    assert kept_fillings(ARCH, fillings, pixels) == ([True, True], [[], []])
    cv2.line(pixels, (100, 165), (660, 168), 200, 2)
    assert kept_fillings(ARCH, fillings, pixels) == ([False, True], [[0], []])


def test_neither_grain_nor_a_row_of_fillings_is_a_wire():
    outputs, objects = drawn(ARCH, [])
    teeth = {each.charted.fdi: each.mask for each in objects}
    filled = picture(ARCH)
    for *_, (left, _, right, _) in ARCH:
        filled[170:182, left + 5 : right - 5] = 255
    grainy = picture(ARCH) + np.random.default_rng(0).normal(0, 8, outputs.labels.shape)
    for pixels in filled, grainy.clip(0, 255).astype(np.uint8):
        assert archwires.find_archwire(pixels, teeth) is None


@pytest.mark.parametrize(
    "filling, tone, kept",
    [
        ((110, 180, 130, 190), 200, False),
        ((110, 180, 130, 190), 255, True),  # It is metal.
        ((110, 165, 130, 190), 200, True),  # It reaches beyond the overlap.
    ],
)
def test_a_filling_where_the_jaws_overlap_is_discounted(filling, tone, kept):
    pixels, (left, top, right, bottom) = picture(BITE), filling
    pixels[top:bottom, left:right] = tone
    assert kept_fillings(BITE, [filling], pixels)[0] == [kept]


def test_the_best_path_is_that_of_a_search_through_all():
    gains = np.random.default_rng(0).normal(0, 0.05, (8, 5, 4))
    paths = [p for p in itertools.product(range(4), repeat=5) if np.abs(np.diff(p)).max() <= 1]
    bends = archwires._BEND_COST * np.abs(np.diff(paths)).sum(axis=1)
    best = (gains[:, range(5), paths].sum(axis=2) - bends).argmax(axis=1)
    assert np.array_equal(archwires._best_paths(gains), np.array(paths)[best])
