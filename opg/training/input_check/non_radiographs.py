"""Pictures that are no radiograph at all: noise, pages, drawings and photographs."""

import functools
import string

import cv2
import numpy as np
import skimage.data

from opg.charting.input_check import HEIGHT, WIDTH

# These come with scikit-image, under CC0 or with no known copyright.
_PHOTOGRAPHS = (
    "astronaut",
    "brick",
    "camera",
    "chelsea",
    "coffee",
    "coins",
    "grass",
    "moon",
    "rocket",
)


def non_radiograph(rng: np.random.Generator) -> np.ndarray:
    """uint8 pixels of any size."""
    draw = [_noise, _page, _drawing, _photograph, _photograph][rng.integers(5)]
    pixels = np.rot90(draw(rng), rng.integers(4) * (rng.random() < 0.4))
    return np.ascontiguousarray(255 - pixels if rng.random() < 0.25 else pixels)


def write_text(rng: np.random.Generator, pixels: np.ndarray, y: int, tone: int) -> None:
    """Burns a line of random letters into `pixels`."""
    text = "".join(
        rng.choice(list(string.ascii_letters + string.digits + " " * 12), rng.integers(5, 60))
    )
    x = int(rng.integers(pixels.shape[1]) * rng.choice([0.05, 0.8]))
    cv2.putText(
        pixels, text, (x, y), int(rng.integers(4)), rng.uniform(0.3, 0.7), (tone,), 1, cv2.LINE_AA
    )


def _noise(rng: np.random.Generator) -> np.ndarray:
    cells = rng.choice([2, 4, 8, 16, 64, HEIGHT], rng.integers(1, 4))
    layers = (rng.normal(size=(n, 2 * n)) / n**0.3 for n in cells)
    total = sum(
        cv2.resize(layer, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC) for layer in layers
    )
    return (255 * (total - np.min(total)) / np.ptp(total)).astype(np.uint8)


def _page(rng: np.random.Generator) -> np.ndarray:
    page = np.full(
        (rng.integers(300, 900), rng.integers(500, 900)), rng.integers(190, 256), np.uint8
    )
    for y in range(30, len(page), rng.integers(14, 60)):
        write_text(rng, page, y, int(rng.integers(80)))
    return page


def _drawing(rng: np.random.Generator) -> np.ndarray:
    pixels = _noise(rng) // rng.choice([1, 4, 255]).astype(np.uint8)
    for _ in range(rng.integers(2, 40)):
        x, y, wide, tall = map(int, rng.integers(5, (WIDTH, HEIGHT, 150, 110)))
        tone, thickness = (int(rng.integers(256)),), int(rng.choice([-1, -1, 1, 4]))
        if rng.integers(2):
            cv2.ellipse(pixels, (x, y), (wide, tall), rng.uniform(0, 180), 0, 360, tone, thickness)
        else:
            cv2.rectangle(pixels, (x, y), (x + wide, y + tall), tone, thickness)
    return cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.3, 6))


def _photograph(rng: np.random.Generator) -> np.ndarray:
    whole = _grey_photograph(str(rng.choice(_PHOTOGRAPHS)))
    top, left, bottom, right = (rng.uniform(0, 0.3, 4) * (whole.shape * 2)).astype(int)
    return whole[top : -1 - bottom, left : -1 - right]


@functools.cache
def _grey_photograph(name: str) -> np.ndarray:
    pixels = getattr(skimage.data, name)()
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
