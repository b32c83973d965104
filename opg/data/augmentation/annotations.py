"""Draws what viewers burn into a radiograph: lines, rulers, arrows, rings and text, in any tone.

The labels beneath stay as they are.
"""

import string

import cv2
import numpy as np

from opg.data.augmentation.dental_work import Scene
from opg.data.augmentation.drawing import Stencil, ToothAxes, normal, rotation
from opg.data.augmentation.painting import paint, patch_round
from opg.geometry import Box

_FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX)
_CHARACTERS = list(string.ascii_letters + string.digits + "*+#?")
_DOWN = np.array([0.0, 1.0])


def annotate(rng: np.random.Generator, scene: Scene, frame: Box, count: int) -> None:
    """Draws `count` things about places within `frame`, which is in pixels."""
    patch = patch_round(frame.corners, 20 * scene.millimetre, scene.pixels.shape)
    pen = _Pen(rng, Stencil(patch), scene.millimetre)
    teeth = [
        ToothAxes.of(found)
        for found in scene.objects
        if (np.abs(frame.to_relative(found.centre) - 0.5) < 0.5).all()
    ]
    for _ in range(count):
        place = rng.uniform(*frame.corners)
        # Lengths are mostly measured along a tooth or for an implant, which is what misleads.
        direction = (
            rotation(rng.normal(0, 20) if rng.random() < 0.6 else rng.uniform(0, 180)) @ _DOWN
        )
        shape = rng.choice(5, p=[0.36, 0.27, 0.17, 0.13, 0.07])
        if shape == 0 and teeth and rng.random() < 0.65:
            tooth = teeth[rng.integers(len(teeth))]
            place = tooth.at(tooth.length * rng.uniform(0.4, 0.65)) + rng.normal(
                0, scene.millimetre, 2
            )
            direction = tooth.apical if rng.random() < 0.6 else _DOWN
        draw = (pen.ruler, pen.arrow, pen.letter, pen.caption, pen.ring)[shape]
        draw(place, direction * rng.choice([-1, 1]))
    opacity = pen.stencil.opacity(rng.uniform(0.2, 0.6))
    if rng.random() < 0.15:  # a dark halo, which keeps the ink legible
        paint(patch.view(scene.pixels), cv2.dilate(opacity, np.ones((3, 3), np.uint8)), 0)
    paint(patch.view(scene.pixels), opacity * min(rng.uniform(0.7, 2), 1), _ink(rng))


def _ink(rng: np.random.Generator) -> float:
    """White, a light colour such as yellow or cyan, or any grey."""
    return (255, rng.uniform(170, 255), rng.uniform(0, 170))[rng.choice(3, p=[0.4, 0.4, 0.2])]


class _Pen:
    """Each method draws one thing about a place, along a unit vector if it has a direction."""

    def __init__(self, rng: np.random.Generator, stencil: Stencil, millimetre: float) -> None:
        self._rng, self.stencil, self._mm = rng, stencil, millimetre

    def ruler(self, place: np.ndarray, direction: np.ndarray) -> None:
        rng, width = self._rng, self._width(0.25, 1.3)
        ends = place + np.outer([-1, 1], direction) * rng.uniform(5, 17) * self._mm
        self.stencil.line(ends, width)
        tick = np.outer([-1, 1], normal(direction)) * rng.uniform(0.5, 1.8) * self._mm
        for point in np.linspace(ends[0], ends[1], rng.choice([0, 2, 8], p=[0.55, 0.35, 0.1])):
            self.stencil.line(point + tick, width)
        if rng.random() < 0.6:
            self.caption(ends[rng.integers(2)] + rng.uniform(0, 3, 2) * self._mm, direction)

    def arrow(self, place: np.ndarray, direction: np.ndarray) -> None:
        rng, width = self._rng, self._width(0.4, 2.4)
        length = rng.uniform(8, 28) * self._mm
        tip, spread = place + direction * length / 2, rng.uniform(20, 48)
        barb = direction * max(length * rng.uniform(0.15, 0.4), 2.5 * width)
        head = np.array([tip - rotation(spread) @ barb, tip, tip - rotation(-spread) @ barb])
        if rng.random() < 0.5:
            self.stencil.polygon(head)
            self.stencil.line(np.array([tip - direction * length, tip - barb / 2]), width)
        else:
            self.stencil.line(head, width)
            self.stencil.line(np.array([tip - direction * length, tip]), width)

    def letter(self, place: np.ndarray, _: np.ndarray) -> None:
        """A large one, mostly a side marker."""
        rng = self._rng
        text = rng.choice(list("RL") if rng.random() < 0.6 else _CHARACTERS)
        height = rng.uniform(5, 16) * self._mm
        start = place + np.array([-0.4, 0.5]) * height
        self.stencil.text(text, start, self._font(), height, height * rng.uniform(0.06, 0.24))

    def caption(self, place: np.ndarray, _: np.ndarray) -> None:
        rng = self._rng
        word = "".join(rng.choice(_CHARACTERS, rng.integers(2, 10)))
        text = f"{rng.uniform(3, 30):.1f} mm" if rng.random() < 0.5 else word
        height = rng.uniform(2, 5.5) * self._mm
        self.stencil.text(text, place, self._font(), height, height * rng.uniform(0.08, 0.2))

    def ring(self, place: np.ndarray, direction: np.ndarray) -> None:
        """An ellipse, or with four corners a rectangle."""
        turns = np.linspace(0, 2 * np.pi, self._rng.choice([5, 33])) + np.pi / 4
        radii = self._rng.uniform(3, 14, 2) * self._mm
        outline = np.column_stack([np.cos(turns), np.sin(turns)]) * radii
        self.stencil.line(place + outline @ [direction, normal(direction)], self._width(0.25, 1.2))

    def _font(self) -> int:
        return int(self._rng.choice(_FONTS))

    def _width(self, thinnest: float, thickest: float) -> float:
        return float(np.exp(self._rng.uniform(*np.log([thinnest, thickest])))) * self._mm
