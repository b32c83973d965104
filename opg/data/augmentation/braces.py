"""Draws fixed braces: brackets, molar bands and tubes, and archwires. None of it is a finding.

Sizes are in millimetres as a panoramic radiograph magnifies them.
"""

import dataclasses
import statistics

import numpy as np

from opg import dentition
from opg.data.augmentation.dental_work import Scene, is_upright
from opg.data.augmentation.drawing import Stencil, ToothAxes, normal, unit
from opg.data.augmentation.painting import paint, patch_round
from opg.data.study import LabelledObject
from opg.dentition import UNSURE, Function

_MIN_TEETH = 5  # of an arch, for it to get braces
_HIDING_OPACITY = 0.85  # Dental work behind so much metal cannot be seen.


@dataclasses.dataclass(frozen=True)
class _Appliance:
    """What all the parts in one mouth have in common."""

    opacity: float  # of solid steel
    base_opacity: float  # of the pad under a bracket; where it is high, the bracket is a block
    band_opacity: float
    bracket: tuple[float, float]  # half its width and height
    wing: float  # the share of a bracket's half width that each wing takes
    ceramic: bool  # Brackets then show their metal slot alone.
    hook_share: float
    band_share: float

    @staticmethod
    def draw(rng: np.random.Generator) -> "_Appliance":
        return _Appliance(
            opacity=rng.uniform(0.55, 1),
            base_opacity=rng.uniform(0.15, 0.8),
            band_opacity=rng.uniform(0.25, 0.75),
            bracket=(rng.uniform(1.4, 2.3), rng.uniform(1.5, 2.3)),
            wing=rng.uniform(0.55, 0.9),
            ceramic=rng.random() < 0.08,
            hook_share=rng.choice([0.2, 0.9]),
            band_share=rng.choice([0, 0.9], p=[0.3, 0.7]),
        )


@dataclasses.dataclass(frozen=True, eq=False)
class _Seat:
    """Where the wire passes a tooth. Its frame is in millimetres: distally, and to the gum."""

    position: int  # 1 for a central incisor to 7 for a second molar
    origin: np.ndarray
    frame: np.ndarray  # [2, 2]: a millimetre along each of the two axes, in pixels
    crown: tuple[float, float]  # the mesial and distal sides of the crown

    def points(self, *places: tuple[float, float]) -> np.ndarray:
        return self.origin + np.array(places) @ self.frame

    def box(self, x: float, y: float, half_width: float, half_height: float) -> np.ndarray:
        left, right, low, high = x - half_width, x + half_width, y - half_height, y + half_height
        return self.points((left, low), (right, low), (right, high), (left, high))


def draw_braces(rng: np.random.Generator, scene: Scene) -> None:
    """On both arches or on one. Fillings keep their labels unless solid metal hides them."""
    appliance, last = _Appliance.draw(rng), rng.choice([6, 7])
    for arch in dentition.ARCHES:
        teeth = [t for t in scene.teeth(arch) if is_upright(t) and _position(t) <= last]
        if len(teeth) >= _MIN_TEETH and rng.random() < 0.9:
            _Arch(rng, scene, appliance, teeth).draw()


class _Arch:
    """One arch's braces, as two layers whose densities add: sheet metal, and solid parts."""

    def __init__(
        self,
        rng: np.random.Generator,
        scene: Scene,
        appliance: _Appliance,
        teeth: list[LabelledObject],
    ) -> None:
        self._rng, self._scene, self._appliance, self._teeth = rng, scene, appliance, teeth
        self._mm = scene.millimetre
        self._axes = [ToothAxes.of(tooth) for tooth in teeth]
        depth = rng.uniform(3.6, 5.2) * self._mm
        self._slots = np.array([axes.at(depth) for axes in self._axes])
        x, y = self._slots.T
        self._curve = np.polynomial.Polynomial.fit(x, y, min(len(teeth) // 2, 5))
        # Early in treatment the teeth are not yet level, and the wire bends to them.
        self._slots[:, 1] += rng.uniform(0.5, 1) * (
            self._curve(self._slots[:, 0]) - self._slots[:, 1]
        )
        self._patch = patch_round(self._slots, 12 * self._mm, scene.pixels.shape)
        self._sheet, self._solid = Stencil(self._patch), Stencil(self._patch)

    def draw(self) -> None:
        rng, steel = self._rng, self._appliance.opacity
        if rng.random() < 0.9:
            ends = self._slots[[0, -1]] + (self._slots[[0, -1]] - self._slots[[1, -2]]) * 0.4
            wire = np.vstack([ends[0], self._slots, ends[1]])
            self._solid.line(
                wire, rng.uniform(0.25, 0.7) * self._mm, steel * rng.uniform(0.5, 0.95)
            )
        for seat in map(self._seat, self._teeth, self._axes, self._slots):
            if seat.position >= 6:
                self._molar(seat)
            elif rng.random() < 0.95:
                self._bracket(seat)
        blur = rng.uniform(0.5, 1.25)
        opacity = 1 - (1 - self._sheet.opacity(blur)) * (1 - self._solid.opacity(blur))
        pixels, classes = (
            self._patch.view(self._scene.pixels),
            self._patch.view(self._scene.classes),
        )
        paint(pixels, opacity, rng.uniform(max(pixels.max(), 225), 256))
        classes[(opacity > _HIDING_OPACITY) & (classes == Function.RESTORATION)] = UNSURE

    def _seat(self, tooth: LabelledObject, axes: ToothAxes, slot: np.ndarray) -> _Seat:
        assert tooth.fdi is not None
        along = unit(np.array([1, self._curve.deriv()(slot[0]) + self._rng.normal(0, 0.07)]))
        distal = along if tooth.fdi // 10 in (2, 3) else -along
        gingival = normal(along) * np.sign(axes.apical[1])
        mesial_side, distal_side = axes.sides(slot, distal)
        crown = mesial_side / self._mm, distal_side / self._mm
        return _Seat(_position(tooth), slot, np.array([distal, gingival]) * self._mm, crown)

    def _bracket(self, seat: _Seat) -> None:
        """Twin wings on a pad. The beam meets premolars obliquely, and moves theirs distally."""
        rng, style = self._rng, self._appliance
        width, height = np.multiply(style.bracket, rng.uniform(0.88, 1.12, 2))
        width = min(width, max(0.4 * np.ptp(seat.crown), 1.1))
        x = statistics.fmean(seat.crown) + (rng.uniform(-0.5, 3.2) if seat.position >= 3 else 0)
        if style.ceramic:
            self._solid.polygon(seat.box(x, 0, width, 0.45), style.opacity * 0.7)
            return
        self._sheet.polygon(
            seat.box(x, 0, width, height * 0.85), style.base_opacity * style.opacity
        )
        wing = width * style.wing / 2
        for side in (x - width + wing, x + width - wing):
            self._solid.polygon(seat.box(side, 0, wing * 0.85, height), style.opacity)
        self._solid.polygon(seat.box(x, 0, width, 0.25), style.opacity * rng.uniform(0.6, 1))
        if seat.position >= 3 and rng.random() < style.hook_share:
            self._hook(seat, x + width - wing, height, bend=0)

    def _molar(self, seat: _Seat) -> None:
        """A tube for the wire, on a band round the crown or on a bonded pad."""
        rng, style = self._rng, self._appliance
        width, height = rng.uniform(1.7, 3.2), rng.uniform(0.9, 2.2)
        x, y = statistics.fmean(seat.crown) + rng.uniform(-1, 3), rng.uniform(0, 1.5)
        if rng.random() < style.band_share * (1 if seat.position == 6 else 0.6):
            self._band(seat)
        else:
            self._sheet.polygon(seat.box(x, y, width + 0.8, height + 0.6), style.base_opacity * 0.8)
        self._solid.polygon(seat.box(x, y, width, height * 0.6), style.opacity)
        for side in rng.uniform(-1, 1, rng.integers(3)) * width * 0.7:
            self._solid.polygon(seat.box(x + side, y, 0.6, height + 0.4), style.opacity)
        if rng.random() < 0.8:
            self._hook(seat, x - width * 0.6, y + height * 0.6, bend=rng.uniform(0, 2.5))

    def _band(self, seat: _Seat) -> None:
        """A ring seen from the side: brightest at its ends, where the beam runs along it."""
        rng, opacity = self._rng, self._appliance.band_opacity
        mesial, distal = seat.crown
        y, height, bulge = rng.uniform(-0.8, 0.6), rng.uniform(2, 3.2), rng.uniform(0, 0.9)
        turn = np.linspace(0, np.pi, 9)
        x, arc = mesial + (distal - mesial) * (1 - np.cos(turn)) / 2, np.sin(turn) * bulge
        # The near and the far wall are projected at different heights, and both cover the middle.
        for reach, share in (height + arc, 0.65), (height - arc, 1):
            outline = np.column_stack([np.r_[x, x[::-1]], y + np.r_[reach, -reach[::-1]]])
            self._sheet.polygon(seat.points(*outline), opacity * share)
        for end in mesial, distal:
            rim = seat.points((end, y - height + 0.3), (end, y + height - 0.3))
            self._sheet.line(
                rim, rng.uniform(0.4, 1) * self._mm, min(opacity + rng.uniform(0.1, 0.4), 1)
            )
        if rng.random() < 0.5:  # a cleat on the tongue's side
            cleat = seat.box(
                rng.normal(-1.5, 1), y - rng.uniform(0, 1.5), rng.uniform(1.5, 3.5), 0.5
            )
            self._solid.polygon(cleat, self._appliance.opacity * 0.8)

    def _hook(self, seat: _Seat, x: float, y: float, bend: float) -> None:
        steel, top = self._appliance.opacity, y + self._rng.uniform(1.4, 2.6)
        stem = seat.points((x, y), (x, top), (x + bend, top))
        self._solid.line(stem, (0.8 if bend else 0.5) * self._mm, steel * 0.85)
        self._solid.line(stem[[-1, -1]], self._rng.uniform(0.8, 1.4) * self._mm, steel * 0.9)


def _position(tooth: LabelledObject) -> int:
    assert tooth.fdi is not None
    return tooth.fdi % 10
