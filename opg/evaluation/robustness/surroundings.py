"""A radiograph as a clinic may hand it in: on a screen, in a photo, on a page, or cut short."""

import dataclasses
import io
from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from opg.geometry import WHOLE

_NAME = "ROE, RICHARD 1970-01-01"


@dataclasses.dataclass(frozen=True, eq=False)
class Surrounded:
    """A picture that holds a radiograph."""

    pixels: np.ndarray  # uint8 [height, width]
    text: np.ndarray  # bool [height, width]: where a patient's name is written


class _Canvas:
    """A picture that is being drawn, and the record of its text."""

    def __init__(self, background: np.ndarray) -> None:
        self.image = Image.fromarray(background.clip(0, 255).astype(np.uint8))
        self.draw = ImageDraw.Draw(self.image)
        self._text = Image.new("1", self.image.size)

    def write(self, x: float, y: float, size: float, tone: int) -> None:
        font = ImageFont.load_default(size)
        self.draw.text((x, y), _NAME, tone, font)
        ImageDraw.Draw(self._text).text((x, y), _NAME, 1, font)

    def place(self, rng: np.random.Generator, pixels: np.ndarray, corners: np.ndarray) -> None:
        """Draws a radiograph, with a name burnt in, between four clockwise corners."""
        burnt = burnt_in(rng, pixels)
        size = np.ptp(corners, axis=0).astype(int)
        upright = (WHOLE.vertices * size).astype(np.float32)
        matrix = cv2.getPerspectiveTransform(upright, corners.astype(np.float32))

        def warped(layer: np.ndarray) -> Image.Image:
            small = cv2.resize(layer.astype(np.uint8), size.tolist(), interpolation=cv2.INTER_AREA)
            return Image.fromarray(cv2.warpPerspective(small, matrix, self.image.size))

        self.image.paste(warped(burnt.pixels), mask=warped(np.full_like(pixels, 255)))
        self._text.paste(1, mask=warped(255 * burnt.text).point(lambda tone: 255 * (tone > 64)))

    def finish(self) -> Surrounded:
        return Surrounded(np.asarray(self.image), np.asarray(self._text))

    def capture(self, rng: np.random.Generator, blur: float, noise: float) -> Surrounded:
        """Through a lens, under uneven light, and into a JPEG."""
        light = _field(rng, self.image.size, 3) * 0.04 + 0.95
        seen = cv2.GaussianBlur(np.asarray(self.image), (0, 0), blur) * light
        seen += noise * rng.standard_normal(seen.shape, np.float32)
        saved = io.BytesIO()
        Image.fromarray(seen.clip(0, 255).astype(np.uint8)).save(saved, "JPEG", quality=88)
        return Surrounded(np.asarray(Image.open(saved)), np.asarray(self._text))


def burnt_in(rng: np.random.Generator, pixels: np.ndarray) -> Surrounded:
    """The whole radiograph, with a name in an upper corner and in a lower one."""
    canvas, (height, width) = _Canvas(pixels), pixels.shape
    for y in rng.uniform(0.01, 0.16), rng.uniform(0.85, 0.95):
        canvas.write(rng.choice([0.02, 0.78]) * width, y * height, width / 64, 255)
    return canvas.finish()


def screenshot(rng: np.random.Generator, pixels: np.ndarray) -> Surrounded:
    """A viewer with a toolbar, a list of patients and a thumbnail."""
    canvas = _Canvas(np.full((1080, 1920), rng.choice([0, 30, 60, 235])))
    panel, side = int(rng.choice([50, 200, 240])), int(rng.integers(220, 400))
    canvas.draw.rectangle((0, 0, side, 1080), panel)
    canvas.draw.rectangle((0, 0, 1920, 80), panel - 20)
    for x in range(10, 1900, 52):
        canvas.draw.rounded_rectangle((x, 20, x + 38, 58), 6, int(rng.integers(60, 180)))
    for y in range(100, 860, 26):
        canvas.write(10, y, 15, 255 * (panel < 128))
    canvas.image.paste(Image.fromarray(pixels).resize((200, 100)), (10, 900))
    corners = _corners(rng, pixels, (side, 110, 1920, 1050), rng.uniform(0.45, 1))
    canvas.place(rng, pixels, corners)
    return canvas.finish()


def photo(rng: np.random.Generator, pixels: np.ndarray) -> Surrounded:
    """A film that is lit in a dark room, a little askew."""
    canvas = _Canvas(np.full((1200, 1600), rng.uniform(10, 50)))
    corners = _corners(rng, pixels, (60, 60, 1540, 1140), rng.uniform(0.6, 0.95))
    canvas.place(rng, _faded(rng, pixels), _askew(rng, corners, degrees=4, perspective=0.012))
    return canvas.capture(rng, blur=0.9, noise=3)


def cluttered_photo(rng: np.random.Generator, pixels: np.ndarray) -> Surrounded:
    """A monitor in a room, where nothing round the radiograph is plain."""
    size = 1600, 1200
    canvas = _Canvas(110 + 35 * _field(rng, size, 6) + 14 * _field(rng, size, 60))
    for x, y, wide, tall in rng.uniform(0, (*size, 400, 300), (14, 4)):
        canvas.draw.rectangle((x, y, x + wide, y + tall), outline=int(rng.integers(256)), width=9)
    corners = _corners(rng, pixels, (80, 80, 1520, 1120), rng.uniform(0.5, 0.85))
    corners = _askew(rng, corners, degrees=4, perspective=0.012)
    canvas.draw.polygon((corners + 0.06 * (corners - corners.mean(axis=0))).ravel().tolist(), 20)
    canvas.place(rng, _faded(rng, pixels), corners)
    return canvas.capture(rng, blur=0.9, noise=3)


def scanned_page(rng: np.random.Generator, pixels: np.ndarray) -> Surrounded:
    """A print on an upright or a sideways page, between lines of text."""
    width, height = rng.permutation([1240, 1754]).tolist()
    canvas = _Canvas(np.full((height, width), 248))
    corners = _corners(rng, pixels, (50, 120, width - 50, height - 150), rng.uniform(0.7, 1))
    (left, top), (_, bottom) = corners[0], corners[2]
    for y in top - 60, *np.arange(bottom + 25, height - 60, 44)[: rng.integers(1, 12)]:
        canvas.write(left + rng.uniform(0, 300), y, 28, 20)
    canvas.place(rng, _faded(rng, pixels), _askew(rng, corners, degrees=1, perspective=0))
    return canvas.capture(rng, blur=0.6, noise=2)


def sheet_of_two(rng: np.random.Generator, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One over the other or side by side, touching or apart, with or without a margin."""
    second = cv2.resize(second, first.shape[::-1], interpolation=cv2.INTER_AREA)
    axis, tone = int(rng.random() < 0.35), rng.choice([0, 255])
    gap = np.full_like(first, tone).take(range(rng.choice([0, len(first) // 16])), axis)
    sheet = np.concatenate([first, gap, second], axis)
    return np.pad(sheet, rng.choice([0, len(first) // 8]), constant_values=tone)


def _corners(
    rng: np.random.Generator, pixels: np.ndarray, room: tuple[int, int, int, int], share: float
) -> np.ndarray:
    """Of a radiograph that is `share` of the largest to fit in left, top, right and bottom."""
    first, last = np.reshape(room, (2, 2))
    size = np.array(pixels.shape[::-1]) * share * np.min((last - first) / pixels.shape[::-1])
    origin = first + rng.random(2) * (last - first - size)
    return (origin + size * WHOLE.vertices).round()


def _askew(
    rng: np.random.Generator, corners: np.ndarray, degrees: float, perspective: float
) -> np.ndarray:
    turn = cv2.getRotationMatrix2D(corners.mean(axis=0).tolist(), rng.uniform(-1, 1) * degrees, 1)
    moved = rng.normal(0, perspective, (4, 2)) * np.ptp(corners, axis=0)
    return corners @ turn[:, :2].T + turn[:, 2] + moved


def _faded(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    black, white = rng.uniform(5, 30), rng.uniform(215, 250)
    return (black + (white - black) * (pixels / 255) ** rng.uniform(0.85, 1.15)).astype(np.uint8)


def _field(rng: np.random.Generator, size: tuple[int, int], cells: int) -> np.ndarray:
    """Smooth noise of about unit deviation."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


SURROUNDINGS: dict[str, Callable[[np.random.Generator, np.ndarray], Surrounded]] = {
    "screenshot": screenshot,
    "photo": photo,
    "cluttered photo": cluttered_photo,
    "scanned page": scanned_page,
}
