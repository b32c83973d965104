"""Draws dentistry into training images: gaps, implants, bridges, crowns and root fillings.

A set has few implants, and few of the gaps that a dentition can have. Here the number of every
tooth that goes is known, so each drawn implant also teaches its site.
"""

import dataclasses
import functools
from collections.abc import Sequence

import cv2
import numpy as np

from opg import dentition
from opg.data.augmentation import painting
from opg.data.study import LabelledObject
from opg.dentition import Function
from opg.geometry import Box

_PIXELS_A_MILLIMETRE = 1 / 150  # for each pixel of a radiograph's height
_MARGIN = 24  # pixels round a tooth, from which its place is painted over
_OUTLINE_SLACK = np.ones((7, 7), np.uint8)


@dataclasses.dataclass(frozen=True, eq=False)
class _Place:
    """A tooth within a patch of the scene. Arrays have the patch's shape."""

    patch: Box  # in pixels
    inside: np.ndarray  # uint8: 1 in the tooth
    depth: np.ndarray  # 0 at the biting edge, 1 at the apex
    across: np.ndarray  # pixels to the right of the tooth's axis
    length: float  # in pixels


class Scene:
    """A copy of a radiograph with its labels, on which dentistry is done."""

    def __init__(
        self, pixels: np.ndarray, classes: np.ndarray, objects: Sequence[LabelledObject]
    ) -> None:
        self.pixels, self.classes, self.objects = pixels.copy(), classes.copy(), list(objects)
        self.millimetre = len(pixels) * _PIXELS_A_MILLIMETRE

    def treat_mouth(self, rng: np.random.Generator) -> None:
        """Leaves a third of mouths as they are. A few lose all the teeth of a jaw."""
        if rng.random() < 0.35:
            return
        if rng.random() < 0.1:
            self.empty_jaws(rng)
        for _ in range(rng.integers(1, 4)):
            self.treat_run(rng, gap_share=0.5)

    def empty_jaws(self, rng: np.random.Generator) -> None:
        """Removes the teeth of one jaw or of both, and may put in a few implants."""
        for arch in [dentition.ARCHES, *zip(dentition.ARCHES, strict=True)][rng.integers(3)]:
            self._replace(rng, self.teeth(arch), rng.choice([0, 0.3, 0.45]))

    def treat_run(self, rng: np.random.Generator, gap_share: float) -> np.ndarray | None:
        """Treats a few neighbouring teeth, and gives the centre of one, if the arch has any."""
        teeth = self.teeth(dentition.ARCHES[rng.integers(2)])
        if not teeth:
            return None
        count = rng.geometric(0.55)
        first = max(rng.integers(len(teeth)) - count // 2, 0)
        run, choice = teeth[first : first + count], rng.random()
        if rng.random() < gap_share:
            self._replace(rng, run, implant_share=0)
        elif choice < 0.6:
            self._replace(rng, run, implant_share=0.85)
        elif choice < 0.8:
            self._bridge(rng, teeth[first : first + min(count, 3) + 2])
        else:
            for place in [self._place(tooth) for tooth in run if is_upright(tooth)]:
                self._crown(rng, place)
        return run[0].centre

    def teeth(self, arch: Sequence[int]) -> list[LabelledObject]:
        """Those at the sites of `arch`, from the image's left."""
        teeth = [found for found in self.objects if found.kind == "tooth" and found.fdi in arch]
        return sorted(teeth, key=lambda tooth: tooth.centre[0])

    def _replace(
        self, rng: np.random.Generator, teeth: list[LabelledObject], implant_share: float
    ) -> None:
        places = self.extract(rng, teeth)
        crowned = implant_share and rng.random() < 0.7
        for tooth, place in zip(teeth, places, strict=True):
            if is_upright(tooth):
                if rng.random() < implant_share:
                    self._implant(rng, place, tooth)
                if crowned:
                    self._crown(rng, place)

    def _bridge(self, rng: np.random.Generator, teeth: list[LabelledObject]) -> None:
        if all(map(is_upright, teeth)):
            places = [self._place(tooth) for tooth in teeth]
            self.extract(rng, teeth[1:-1])
            for place in places:
                self._crown(rng, place)

    def _place(self, tooth: LabelledObject) -> _Place:
        points = np.concatenate(tooth.polygons)
        patch = painting.patch_round(points, _MARGIN, self.pixels.shape)
        inside = painting.filled([tooth], patch)
        moments = cv2.moments(inside)
        y, x = np.indices(inside.shape, np.float32)
        x -= moments["m10"] / max(moments["m00"], 1)
        axis = (y - moments["m01"] / max(moments["m00"], 1)) * moments["mu11"]
        length = max(np.ptp(points[:, 1]), 1)
        downwards = (y + patch.top - points[:, 1].min()) / length
        depth = 1 - downwards if tooth.fdi in dentition.UPPER_ARCH else downwards
        return _Place(patch, inside, depth, x - axis / max(moments["mu02"], 1), length)

    def extract(self, rng: np.random.Generator, teeth: list[LabelledObject]) -> list[_Place]:
        """Paints teeth over with the tones of the bone and the air beside them."""
        places, before = [self._place(tooth) for tooth in teeth], self.objects
        self.objects = [found for found in before if found not in teeth]

        def as_bone(tones: np.ndarray) -> np.ndarray:
            grain = cv2.blur(rng.standard_normal(tones.shape, np.float32), (3, 3))
            return cv2.blur(tones, (9, 9)) * rng.uniform(0.82, 1) + grain * rng.uniform(3, 9)

        for place in places:
            clear = 1 - cv2.dilate(painting.filled(before, place.patch), _OUTLINE_SLACK)
            gone = cv2.dilate(place.inside, _OUTLINE_SLACK) > painting.filled(
                self.objects, place.patch
            )
            painting.paint_out(
                place.patch.view(self.pixels),
                opacity=cv2.blur(gone.astype(np.float32), (5, 5)),
                weights=(clear + 0.01).astype(np.float32),
                blur=functools.partial(cv2.blur, ksize=(61, 15)),
                add_texture=as_bone,
            )
            place.patch.view(self.classes)[gone] = Function.BACKGROUND
        return places

    def _implant(self, rng: np.random.Generator, place: _Place, tooth: LabelledObject) -> None:
        """A tapered screw with a thread and a hollow neck, where the root was."""
        along = (place.depth - rng.uniform(0.3, 0.38)) * place.length / self.millimetre
        length = min(rng.uniform(10, 17), 0.72 * place.length / self.millimetre)
        across = np.abs(place.across / self.millimetre + rng.normal(0, 0.08) * along)
        thread = np.sin(along * 2 * np.pi / rng.uniform(0.8, 1.5)) * rng.uniform(0, 0.3)
        taper = 1 - rng.uniform(0, 0.5) * np.clip(along / length, 0, 1) ** rng.uniform(1, 4)
        neck = np.where(along < 2, rng.uniform(0.7, 1.15), 1)
        radius = rng.uniform(1.4, 2.4) * taper * neck
        screw = (across < radius) & (along > 0) & (along < length)
        if screw.sum() < 12:
            return
        metal = (across < radius + thread) & (along > 0) & (along < length)
        hollow = (across < 0.7) & (np.abs(along - length * rng.uniform(0.3, 0.6)) < 1.3)
        opacity = rng.uniform(0.28, 1) * (1 - 0.25 * (across / radius) ** 2 + thread / 3)
        share = metal * opacity * (1 - hollow * rng.uniform(0, 0.6))
        self._paint(place, _softened(rng, share.clip(0, 1)), 255)
        place.patch.view(self.classes)[screw] = Function.IMPLANT
        y, x = np.nonzero(screw)
        hull = cv2.convexHull(np.column_stack([x, y]))[:, 0] + 0.5
        outline = hull + place.patch.origin
        self.objects.append(LabelledObject("implant", tooth.fdi, (outline,)))

    def _crown(self, rng: np.random.Generator, place: _Place) -> None:
        """Of metal, of ceramic, or of the one within the other; at times over a root filling."""
        cut = place.inside * (place.depth < rng.uniform(0.33, 0.43))
        crown = cv2.blur(cut.astype(np.float32), (2 * int(rng.integers(2, 7)) + 1,) * 2) > 0.5
        core = cv2.erode(crown.astype(np.uint8), np.ones((rng.integers(3, 8),) * 2, np.uint8))
        shell = rng.uniform(0.4, 1)
        self._paint(
            place, _softened(rng, np.maximum(crown * shell, core * rng.uniform(0.75, 1))), 250
        )
        classes = place.patch.view(self.classes)
        classes[crown] = Function.CROWN_BRIDGE
        root = (classes == Function.TOOTH) & (place.inside > 0) & (place.depth < 0.93)
        one_root = place.inside.sum() < 0.3 * place.length**2
        if one_root and rng.random() < 0.4:
            canal = root & (np.abs(place.across) < (1.25 - place.depth) * 0.8 * self.millimetre)
            self._paint(place, _softened(rng, canal * rng.uniform(0.35, 0.85)), 255)
            classes[canal] = Function.ROOT_FILLING

    def _paint(self, place: _Place, opacity: np.ndarray, tone: int) -> None:
        painting.paint(place.patch.view(self.pixels), opacity, tone)


def is_upright(tooth: LabelledObject) -> bool:
    """Whether it could be crowned or replaced: no wisdom tooth, and none that lies on its side."""
    width, height = np.ptp(np.concatenate(tooth.polygons), axis=0)
    return tooth.fdi is not None and tooth.fdi % 10 < 8 and height > 1.1 * width


def _softened(rng: np.random.Generator, share: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(share.astype(np.float32), (0, 0), rng.uniform(0.4, 1.1))
