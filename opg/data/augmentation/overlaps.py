"""Makes crowns overlap, as in closed jaws and crowded arches. Doubled enamel is no filling."""

import dataclasses
import itertools

import cv2
import numpy as np

from opg import dentition
from opg.data.augmentation.dental_work import Scene, is_upright
from opg.data.augmentation.drawing import Stencil, ToothAxes, normal
from opg.data.augmentation.painting import paint, patch_round
from opg.data.study import LabelledObject

_MIN_TEETH = 6  # of each arch, for the bite to be known


def close_jaws(rng: np.random.Generator, scene: Scene) -> None:
    """Raises the lower jaw, with its labels, until the cusps overlap."""
    upper, lower = (_biting_edge(scene, arch) for arch in dentition.ARCHES)
    if upper is None or lower is None:
        return
    seam = _seam(scene, (upper + lower) / 2)
    gap = _smoothed(lower - upper, 30 * scene.millimetre)
    rise = (gap + rng.uniform(1, 3.8) * scene.millimetre).clip(0, 12 * scene.millimetre)
    slide = round(rng.normal(0, 1.5) * scene.millimetre)
    _raise_lower_jaw(rng, scene, seam, rise, slide)
    scene.objects = [
        _raised(found, rise, slide) if found.fdi in dentition.LOWER_ARCH else found
        for found in scene.objects
    ]


def _biting_edge(scene: Scene, arch: tuple[int, ...]) -> np.ndarray | None:
    """Its row in each column, bridging the gaps."""
    teeth = [ToothAxes.of(tooth) for tooth in scene.teeth(arch) if is_upright(tooth)]
    if len(teeth) < _MIN_TEETH:
        return None
    x, y = np.array(sorted(axes.edge.tolist() for axes in teeth)).T
    return np.interp(np.arange(scene.pixels.shape[1]), x, y).astype(np.float32)


def _seam(scene: Scene, middle: np.ndarray) -> np.ndarray:
    """The row between the jaws in each column. It goes round third molars and tipped teeth."""
    for tooth in itertools.filterfalse(is_upright, scene.teeth(dentition.SITES)):
        box = patch_round(np.concatenate(tooth.polygons), 2, scene.pixels.shape)
        columns = slice(int(box.left), int(box.right))
        limits = (box.bottom, None) if tooth.fdi in dentition.UPPER_ARCH else (None, box.top)
        middle[columns] = middle[columns].clip(*limits)
    return _smoothed(middle, 2 * scene.millimetre).clip(0, len(scene.pixels) - 1)


def _smoothed(row: np.ndarray, span: float) -> np.ndarray:
    return cv2.blur(row[None], (2 * int(span) + 1, 1))[0]


def _raise_lower_jaw(
    rng: np.random.Generator, scene: Scene, seam: np.ndarray, rise: np.ndarray, slide: int
) -> None:
    """Cuts the image along `seam`. Where the halves then overlap, their densities add."""
    height, width = scene.pixels.shape
    top = max(int((seam - rise).min()) - 8, 0)
    y, x = np.mgrid[top:height, :width].astype(np.float32)
    sources = x - slide, y + rise
    lower, lower_classes = (
        cv2.remap(image, *sources, interpolation, borderMode=cv2.BORDER_REPLICATE)
        for image, interpolation in [
            (scene.pixels, cv2.INTER_LINEAR),
            (scene.classes, cv2.INTER_NEAREST),
        ]
    )
    strip = slice(min(int(seam.max()) + 8, height) - top)
    # From 0 to 1 over a few rows, so that the cut leaves no edge.
    of_upper = ((seam - y[strip]) / 4 + 0.5).clip(0, 1)
    of_lower = ((sources[1][strip] - np.roll(seam, slide)) / 4 + 0.5).clip(0, 1)
    air = _air(scene, seam)
    first = (scene.pixels[top:][strip] - air) * of_upper
    second = (lower[strip] - air) * of_lower
    # Machines' tone curves flatten two layers' sum to different degrees, or steepen it.
    shared = np.minimum(first, second).clip(0) * rng.uniform(-0.45, 0.25)
    lower[strip] = (air + first + second + shared + 0.5).clip(0, rng.uniform(235, 255))
    lower_classes[strip] = np.maximum(
        scene.classes[top:][strip] * (of_upper > 0.5), lower_classes[strip] * (of_lower > 0.5)
    )
    scene.pixels[top:], scene.classes[top:] = lower, lower_classes


def _air(scene: Scene, seam: np.ndarray) -> np.ndarray:
    """The tone between the jaws in each column: that of the darkest place near the seam."""
    tones = scene.pixels[seam.astype(int), np.arange(len(seam))].astype(np.float32)
    reach = np.ones((1, 2 * int(3 * scene.millimetre) + 1), np.uint8)
    return _smoothed(cv2.morphologyEx(tones[None], cv2.MORPH_OPEN, reach)[0], scene.millimetre)


def _raised(found: LabelledObject, rise: np.ndarray, slide: int) -> LabelledObject:
    columns = np.arange(len(rise)) - slide
    polygons = tuple(
        np.column_stack([x + slide, y - np.interp(x, columns, rise)])
        for x, y in (polygon.T for polygon in found.polygons)
    )
    return dataclasses.replace(found, polygons=polygons)


def crowd_teeth(rng: np.random.Generator, scene: Scene) -> None:
    """Brightens the lens in which neighbouring crowns overlap, most often about the premolars."""
    strength = rng.uniform(0.1, 0.4)
    for arch in dentition.ARCHES:
        for left, right in itertools.pairwise(filter(is_upright, scene.teeth(arch))):
            assert left.fdi is not None
            if rng.random() < (0.5 if 3 <= left.fdi % 10 <= 6 else 0.15):
                _overlap(rng, scene, ToothAxes.of(left), ToothAxes.of(right), strength)


def _overlap(
    rng: np.random.Generator, scene: Scene, left: ToothAxes, right: ToothAxes, strength: float
) -> None:
    mm, rightwards = scene.millimetre, np.array([1.0, 0])
    half_height = rng.uniform(2.8, 4.8) * mm
    first, second = (axes.at(half_height + rng.uniform(0.5, 1.5) * mm) for axes in (left, right))
    first = first + rightwards * left.sides(first, rightwards)[1]
    second = second + rightwards * right.sides(second, rightwards)[0]
    if np.abs(second - first).max() > 2.5 * mm:
        return  # They do not touch.
    apical = (left.apical + right.apical) / 2
    along = np.linspace(-1, 1, 11)[:, None]
    spine = (first + second) / 2 + along * half_height * apical
    bulge = (1 - along**2) * (1 - 0.35 * along) * normal(apical) * mm
    lens = np.vstack(
        [spine + bulge * rng.uniform(0.4, 1.9), (spine - bulge * rng.uniform(0.4, 1.9))[::-1]]
    )
    patch = patch_round(lens, 4, scene.pixels.shape)
    stencil = Stencil(patch)
    stencil.polygon(lens, strength * rng.uniform(0.7, 1.2))
    paint(patch.view(scene.pixels), stencil.opacity(rng.uniform(0.6, 1.3)), 255)
