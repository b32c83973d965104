"""What viewers and drawing programs burn into a radiograph, in many styles.

Points are complex numbers here, so turning is a product. Sizes are shares of the image's height.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_COLOURS = ("yellow", "red", "lime", "cyan", "orange", "magenta", "dodgerblue", "palegreen")
_GREYS = ("white", "white", "white", "black", "gainsboro")
_WORDS = ("21.4 mm", "caries?", "A", "B", "36", "Lesion", "12.75mm", "X", "R", "L")
_OVERSAMPLING = 3  # for antialiased edges


@dataclasses.dataclass(frozen=True)
class _Pen:
    rng: np.random.Generator
    draw: ImageDraw.ImageDraw
    height: int  # of the image, in pixels
    width: int  # of a stroke, in pixels

    def ruler(self, place: complex) -> None:
        along = 1j * np.exp(1j * self.rng.normal(0, 0.3)) * self._size(0.05, 0.12)
        self._stroke(place - along, place + along)
        if self.rng.random() < 0.5:
            for end in place - along, place + along:
                self._stroke(end - 0.12j * along, end + 0.12j * along)
        self._write(place + 1.3 * along, self._size(0.02, 0.035))

    def arrow(self, place: complex) -> None:
        away = np.exp(1j * self.rng.uniform(0, 2 * np.pi))
        tip, head = place + away * self._size(0.02, 0.08), away * self._size(0.03, 0.05)
        self._stroke(tip + head / 4, tip + away * self._size(0.1, 0.2))
        corners = tip + head * np.exp(0.45j), tip, tip + head * np.exp(-0.45j)
        if self.rng.random() < 0.5:
            self.draw.polygon([(each.real, each.imag) for each in corners], 255)
        else:
            self._stroke(*corners)

    def ring(self, place: complex) -> None:
        """An ellipse or a box."""
        reach = complex(self._size(0.04, 0.1), self._size(0.05, 0.12))
        shape = self.draw.ellipse if self.rng.random() < 0.5 else self.draw.rectangle
        shape([(p.real, p.imag) for p in (place - reach, place + reach)], None, 255, self.width)

    def label(self, place: complex) -> None:
        self._write(place + complex(*self.rng.normal(0, self.height / 8, 2)), self._size(0.03, 0.1))

    def _stroke(self, *points: complex) -> None:
        self.draw.line([(each.real, each.imag) for each in points], 255, self.width, "curve")

    def _write(self, place: complex, size: float) -> None:
        text, font = str(self.rng.choice(_WORDS)), ImageFont.load_default(size)
        boldness = round(self.rng.choice([0, 0.03]) * size)
        self.draw.text((place.real, place.imag), text, 255, font, "mm", stroke_width=boldness)

    def _size(self, least: float, most: float) -> float:
        return self.rng.uniform(least, most) * self.height


def draw_markup(
    rng: np.random.Generator, pixels: np.ndarray, places: Sequence[np.ndarray]
) -> np.ndarray:
    """RGB pixels with a ruler, an arrow, a ring or a label at each place, all in one ink."""
    scale = int(rng.choice([1, _OVERSAMPLING]))
    height, width = scale * np.array(pixels.shape)
    stencil = Image.new("L", (width, height))
    stroke = max(round(height * np.exp(rng.uniform(*np.log([1 / 450, 1 / 90])))), scale)
    pen = _Pen(rng, ImageDraw.Draw(stencil), height, stroke)
    for place in places:
        (pen.ruler, pen.arrow, pen.ring, pen.label)[rng.integers(4)](scale * complex(*place))
    image = Image.fromarray(pixels).convert("RGB")
    ink = str(rng.choice(_COLOURS if rng.random() < 0.6 else _GREYS))
    image.paste(ink, mask=stencil.reduce(scale))
    return np.asarray(image)
