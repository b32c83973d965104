"""Altered copies of a radiograph, whose right chart is known from the original's.

No code is shared with the training augmentation, and the methods differ, so that a model cannot
pass by learning how its examples were drawn. Sizes are shares of the image's height.
"""

import dataclasses
import io
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from opg import dentition
from opg.data.study import LabelledObject
from opg.evaluation.robustness.markup import draw_markup
from opg.geometry import Box
from opg.resizing import scale_pixels

Teeth = Sequence[LabelledObject]

_INKS = ("yellow", "white", "lime", "cyan", "red")


@dataclasses.dataclass(frozen=True, eq=False)
class Copy:
    """An altered radiograph. Its chart should be the original's, but for `impacted`."""

    pixels: np.ndarray  # uint8, grey or RGB
    impacted: LabelledObject | None = None  # a tooth that has been moved into the bone
    control: np.ndarray | None = None  # takes the original's place, if the copy has another size


# From grey pixels and their teeth. None means that the study does not lend itself to it.
Alteration = Callable[[np.random.Generator, np.ndarray, Teeth], Copy | None]


def shifted(rng: np.random.Generator, pixels: np.ndarray, _: Teeth) -> Copy:
    """By two pixels each way."""
    top, left = rng.choice([0, 4], 2)
    height, width = pixels.shape
    return Copy(np.pad(pixels, 2, "edge")[top : top + height, left : left + width])


def resaved(_: np.random.Generator, pixels: np.ndarray, __: Teeth) -> Copy:
    """As a JPEG of Pillow's default quality."""
    return Copy(_saved(pixels, "L", "JPEG", 75))


def _saved(pixels: np.ndarray, mode: str, file_format: str, quality: int) -> np.ndarray:
    saved = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(saved, file_format, quality=quality)
    return np.asarray(Image.open(saved))


def annotated(rng: np.random.Generator, pixels: np.ndarray, teeth: Teeth) -> Copy | None:
    """Four measured teeth, two arrows that point at others, and R and L below the jaw."""
    if len(teeth) < 6:
        return None
    image, height = Image.fromarray(pixels).convert("RGB"), len(pixels)
    draw, ink = ImageDraw.Draw(image), str(rng.choice(_INKS))
    chosen = [teeth[index] for index in rng.choice(len(teeth), 6, replace=False)]
    for tooth in chosen[:4]:
        (x, _), (top, bottom) = tooth.centre, _box(tooth).corners[:, 1]
        draw.line([(x, top), (x + rng.normal(0, height / 100), bottom)], ink, round(height / 210))
        draw.text((x + 5, bottom), f"{rng.uniform(15, 25):.1f} mm", ink, _font(height / 42))
    for tooth in chosen[4:]:
        _arrow(rng, draw, tooth, height)
    for letter, side in ("R", rng.uniform(0.1, 0.2)), ("L", rng.uniform(0.8, 0.9)):
        place = side * image.width, rng.uniform(0.7, 0.85) * height
        draw.text(place, letter, "white", _font(height / 10), "mm", stroke_width=height // 400)
    return Copy(np.asarray(image))


def _arrow(
    rng: np.random.Generator, draw: ImageDraw.ImageDraw, tooth: LabelledObject, height: int
) -> None:
    """From the side of its root. Points are complex numbers here, so turning is a product."""
    away = (-1j if tooth.fdi in dentition.UPPER_ARCH else 1j) * np.exp(1j * rng.uniform(-0.7, 0.7))
    tip = complex(*tooth.centre) + away * height * 0.04
    for length, turn in (0.16, 0), (0.05, 0.6), (0.05, -0.6):
        end = tip + away * np.exp(1j * turn) * length * height
        draw.line([(tip.real, tip.imag), (end.real, end.imag)], "white", round(height / 110))


def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def marked_up(rng: np.random.Generator, pixels: np.ndarray, teeth: Teeth) -> Copy | None:
    """Six drawings in a random style, 1,000 to 3,000 pixels wide, lossless or JPEG, RGB or grey."""
    if len(teeth) < 6:
        return None
    scale = 1000 * 3 ** rng.random() / pixels.shape[1]
    undrawn = scale_pixels(pixels, round(scale * len(pixels)), round(scale * pixels.shape[1]))
    places = [scale * teeth[index].centre for index in rng.choice(len(teeth), 6, replace=False)]
    mode, file_format = "L" if rng.random() < 0.25 else "RGB", str(rng.choice(["BMP", "JPEG"]))
    saving = mode, file_format, int(rng.integers(75, 96))
    return Copy(_saved(draw_markup(rng, undrawn, places), *saving), None, _saved(undrawn, *saving))


def closed(_: np.random.Generator, pixels: np.ndarray, teeth: Teeth) -> Copy | None:
    """The lower jaw is raised as one piece, until the back teeth's cusps overlap by about 2 mm."""
    boxes = {tooth.fdi: _box(tooth) for tooth in teeth}
    bites = np.array(
        [
            (boxes[upper].corners[:, 0].mean(), boxes[upper].bottom, boxes[lower].top)
            for upper, lower in zip(*dentition.ARCHES, strict=True)
            if upper in boxes and lower in boxes and upper % 10 < 8
        ]
    )
    if len(bites) < 8:
        return None
    (height, width), (x, upper_edge, lower_edge) = pixels.shape, bites.T
    middle = np.polyval(np.polyfit(x, (upper_edge + lower_edge) / 2, 2), np.arange(width))
    rise = round(max(np.median(lower_edge - upper_edge), 0) + height / 60)
    is_lower = np.arange(height)[:, None] > middle
    between = pixels[middle.astype(int).clip(0, height - 1), np.arange(width)].astype(np.float32)
    air = cv2.GaussianBlur(between[None], (0, 0), height / 60)
    lower = np.pad(np.where(is_lower, pixels, air)[rise:], ((0, rise), (0, 0)), "edge")
    upper = np.where(is_lower, air, pixels)
    # The share of the beam that passes both jaws is the product of what passes each.
    both = 255 - (255 - upper) * (255 - lower) / np.maximum(255 - air, 1)
    return Copy(both.clip(0, 255).astype(np.uint8))


def impacted_canine(rng: np.random.Generator, pixels: np.ndarray, teeth: Teeth) -> Copy | None:
    """An upper canine is inpainted and cloned higher up, tilted mesially by 25 to 60 degrees."""
    canines = [tooth for tooth in teeth if tooth.fdi in (13, 23)]
    if not canines:
        return None
    tooth = canines[rng.integers(len(canines))]
    mesial, length = 1 if tooth.fdi == 13 else -1, _box(tooth).size[1]
    move = cv2.getRotationMatrix2D(tooth.centre.tolist(), mesial * rng.uniform(25, 60), 0.9)
    shift = np.array([mesial * rng.uniform(0, 0.15), -rng.uniform(0.25, 0.45)]) * length
    move = np.column_stack([move[:, :2], move[:, 2] + shift])
    polygons = tuple(points @ move[:, :2].T + move[:, 2] for points in tooth.polygons)
    moved = dataclasses.replace(tooth, polygons=polygons)
    emptied = cv2.inpaint(pixels, _mask(tooth, pixels.shape), 3, cv2.INPAINT_TELEA)
    turned = cv2.warpAffine(pixels, move, pixels.shape[::-1])
    mask = _mask(moved, pixels.shape)
    left, top, width, height = cv2.boundingRect(mask)
    if top < 2:
        return None
    source, target = (cv2.cvtColor(each, cv2.COLOR_GRAY2BGR) for each in (turned, emptied))
    centre = left + width // 2, top + height // 2
    cloned = cv2.seamlessClone(source, target, mask, centre, cv2.NORMAL_CLONE)[..., 0]
    # Cloning keeps the tooth's edges, but not the density that it adds to the bone.
    body = cv2.GaussianBlur(_mask(moved, pixels.shape, grown=False), (0, 0), len(pixels) / 400)
    return Copy(cv2.addWeighted(cloned, 1, body, 0.08, 0), moved)


def _box(tooth: LabelledObject) -> Box:
    return Box.around(np.concatenate(tooth.polygons))


def _mask(tooth: LabelledObject, shape: tuple[int, ...], grown: bool = True) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    polygons = [points.astype(np.int32) for points in tooth.polygons]
    cv2.fillPoly(mask, polygons, (255,))
    if grown:
        cv2.polylines(mask, polygons, True, (255,), shape[0] // 90)
    return mask


ALTERATIONS: dict[str, Alteration] = {
    "shifted": shifted,
    "resaved": resaved,
    "annotated": annotated,
    "marked_up": marked_up,
    "closed": closed,
    "impacted_canine": impacted_canine,
}
