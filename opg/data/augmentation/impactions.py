"""Moves a canine or a second premolar into the bone, where it lies turned and impacted.

Nearly all the impacted teeth of a set are third molars, so the others must be made.
"""

import dataclasses

import cv2
import numpy as np

from opg.data.augmentation.dental_work import Scene, is_upright
from opg.data.augmentation.drawing import ToothAxes, normal, rotation
from opg.data.augmentation.painting import filled, paint, patch_round
from opg.data.study import LabelledObject
from opg.dentition import Function
from opg.geometry import Box

# Roughly how often each is impacted, among the teeth that are not third molars.
_ODDS = {13: 8, 23: 8, 33: 1.5, 43: 1.5, 15: 0.5, 25: 0.5, 35: 1, 45: 1}
_KEPT_PRIMARY_SHARE = 0.4  # of impacted canines
_MARGIN = 12  # pixels round a pasted tooth, for its follicle


@dataclasses.dataclass(frozen=True, eq=False)
class _Cutout:
    """A tooth as it is after a move. Arrays are float32, of the patch's shape."""

    tooth: LabelledObject
    patch: Box
    tones: np.ndarray
    inside: np.ndarray  # from 0 to 1
    crown: np.ndarray  # 1 about the crown, falling to 0 about the root


def impact_tooth(rng: np.random.Generator, scene: Scene) -> np.ndarray | None:
    """Gives the new centre of the tooth, if there was a sound one to move."""
    teeth = [t for t in scene.teeth(list(_ODDS)) if is_upright(t) and _is_sound(scene, t)]
    if not teeth:
        return None
    odds = np.array([_ODDS[tooth.fdi or 0] for tooth in teeth])
    tooth = teeth[rng.choice(len(teeth), p=odds / odds.sum())]
    axes = ToothAxes.of(tooth)
    impacted = _cut_out(scene, tooth, axes, *_impacted_pose(rng, tooth, axes))
    keeps_primary = (tooth.fdi or 0) % 10 == 3 and rng.random() < _KEPT_PRIMARY_SHARE
    primary = _cut_out(scene, tooth, axes, *_primary_pose(rng, axes)) if keeps_primary else None
    scene.extract(rng, [tooth])
    if primary:  # It has no site of its own, so it joins the map and not the objects.
        paint(primary.patch.view(scene.pixels), primary.inside, primary.tones)
        classes = primary.patch.view(scene.classes)
        classes[(primary.inside > 0.5) & (classes == Function.BACKGROUND)] = Function.TOOTH
    _embed(rng, scene, impacted)
    return impacted.tooth.centre


def _is_sound(scene: Scene, tooth: LabelledObject) -> bool:
    patch = patch_round(np.concatenate(tooth.polygons), 0, scene.pixels.shape)
    classes = patch.view(scene.classes)[filled([tooth], patch) > 0]
    return classes.size > 0 and bool((classes > Function.TOOTH).mean() < 0.01)


def _impacted_pose(
    rng: np.random.Generator, tooth: LabelledObject, axes: ToothAxes
) -> tuple[np.ndarray, np.ndarray]:
    """A linear map about the cusp, and the cusp's new place: mostly towards the midline."""
    mesial = np.array([1 if (tooth.fdi or 0) // 10 in (1, 4) else -1, 0])
    tilt = rng.uniform(10, 70) if rng.random() < 0.85 else rng.uniform(-15, 90)
    turn = rotation(tilt * mesial[0] * np.sign(axes.apical[1]))
    # The flatter it lies, the deeper it is, and the further its crown has crossed the neighbours.
    lean = np.sin(np.radians(tilt))
    depth = axes.length * (rng.uniform(0.28, 0.55) + 0.45 * lean**2)
    cusp = axes.at(depth) + mesial * axes.length * lean * rng.uniform(0.15, 0.6)
    return turn @ _stretch(axes, rng.uniform(0.7, 1), rng.uniform(0.95, 1.2)), cusp


def _primary_pose(rng: np.random.Generator, axes: ToothAxes) -> tuple[np.ndarray, np.ndarray]:
    stretch = _stretch(axes, rng.uniform(0.45, 0.62), rng.uniform(0.7, 0.88))
    return stretch, axes.at(axes.length * rng.uniform(0, 0.08))


def _stretch(axes: ToothAxes, along: float, across: float) -> np.ndarray:
    side = normal(axes.apical)
    return along * np.outer(axes.apical, axes.apical) + across * np.outer(side, side)


def _cut_out(
    scene: Scene, tooth: LabelledObject, axes: ToothAxes, linear: np.ndarray, cusp: np.ndarray
) -> _Cutout:
    polygons = tuple((points - axes.edge) @ linear.T + cusp for points in tooth.polygons)
    moved = dataclasses.replace(tooth, polygons=polygons)
    patch = patch_round(np.concatenate(polygons), _MARGIN, scene.pixels.shape)
    places = np.indices(patch.size.tolist()).T + patch.origin
    offsets = (places - cusp) @ np.linalg.inv(linear).T
    x, y = cv2.split((offsets + axes.edge).astype(np.float32))
    tones = cv2.remap(scene.pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    # The first blur rounds an outline's corners.
    rounded = cv2.GaussianBlur(filled([moved], patch).astype(np.float32), (0, 0), 2.5)
    crown = ((0.45 - offsets @ axes.apical / axes.length) / 0.15).clip(0, 1)
    inside = ((rounded - 0.5) * 2 + 0.5).clip(0, 1)
    return _Cutout(moved, patch, tones.astype(np.float32), inside, crown.astype(np.float32))


def _embed(rng: np.random.Generator, scene: Scene, cutout: _Cutout) -> None:
    """Adds the tooth's density to that of the bone and roots there, within a dark follicle."""
    pixels, inside = cutout.patch.view(scene.pixels), cutout.inside
    # Detail alone is kept: the rest of its tones was the air and bone at its old place.
    level = cv2.blur(cutout.tones * inside, (31, 31)) / (cv2.blur(inside, (31, 31)) + 1e-3)
    headroom = 255 - cv2.blur(pixels, (25, 25)).astype(np.float32)
    density = headroom * (rng.uniform(0.03, 0.18) + rng.uniform(0.04, 0.2) * cutout.crown)
    side = 2 * int(rng.integers(2, 6)) + 1
    sac = cv2.dilate(inside, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)))
    follicle = (cv2.blur(sac, (3, 3)) - inside).clip(0) * (0.3 + 0.7 * cutout.crown)
    paint(pixels, inside * rng.uniform(0, 0.6), 255 - headroom)  # It displaces some bone.
    added = inside * (density + (cutout.tones - level) * rng.uniform(0.7, 1.2))
    pixels[:] = (pixels * (1 - follicle * rng.uniform(0, 0.2)) + added).clip(0, 255)
    classes = cutout.patch.view(scene.classes)
    classes[(inside > 0.5) & (classes <= Function.TOOTH)] = Function.IMPACTION
    scene.objects.append(cutout.tooth)
