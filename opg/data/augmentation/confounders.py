"""Chooses and draws what a training set hardly shows, and what would else be charted wrongly."""

import dataclasses

import numpy as np

from opg.config import Augmentation
from opg.data.augmentation import annotations, braces, impactions, overlaps
from opg.data.augmentation.dental_work import Scene
from opg.data.augmentation.drawing import ToothAxes
from opg.data.study import LabelledObject
from opg.geometry import Box

# An impacted tooth fills a crop, which then teaches nothing else. So few crops are spent on one.
_IMPACTION_CROPS = 0.35
_ANNOTATED_FRAME = Box(0.2, 0.1, 0.88, 0.9)  # of a whole radiograph


@dataclasses.dataclass(frozen=True)
class Confounders:
    """Which of them one example gets."""

    braces: bool = False
    overlaps: bool = False
    annotations: bool = False
    impactions: bool = False

    @staticmethod
    def choose(rng: np.random.Generator, settings: Augmentation) -> "Confounders":
        shares = settings.braces, settings.overlaps, settings.annotations, settings.impactions
        return Confounders(*(rng.random() < share for share in shares))

    def with_real_braces(self) -> "Confounders":
        """For a study that has braces, whose wires a moved tooth or jaw would break."""
        return Confounders(annotations=self.annotations)

    def draw_on_whole(self, rng: np.random.Generator, scene: Scene) -> None:
        self._alter_crowns(rng, scene, with_braces=self.braces and not self.impactions)
        if self.impactions:
            impactions.impact_tooth(rng, scene)
        if self.annotations:
            frame = Box.around(_ANNOTATED_FRAME.corners * scene.pixels.shape[::-1])
            annotations.annotate(rng, scene, frame, int(rng.integers(3, 13)))

    def draw_on_crop(
        self, rng: np.random.Generator, scene: Scene, centre: np.ndarray, side: int
    ) -> np.ndarray:
        """Gives the crop's centre, moved so that it shows what was drawn."""
        target = None
        if self.impactions and rng.random() < _IMPACTION_CROPS:
            target = impactions.impact_tooth(rng, scene)
        elif (self.braces or self.overlaps) and scene.objects:
            self._alter_crowns(rng, scene, self.braces)
            target = crown_centre(min(scene.objects, key=lambda o: np.hypot(*(o.centre - centre))))
        if target is not None:
            centre = target + rng.uniform(-0.25, 0.25, 2) * side
        if self.annotations:
            frame = Box.around([centre]).padded(0.4 * side, 0.4 * side)
            annotations.annotate(rng, scene, frame, int(rng.integers(1, 5)))
        return centre

    def _alter_crowns(self, rng: np.random.Generator, scene: Scene, with_braces: bool) -> None:
        if self.overlaps and rng.random() < 0.8:
            overlaps.close_jaws(rng, scene)
        if self.overlaps and rng.random() < 0.5:
            overlaps.crowd_teeth(rng, scene)
        if with_braces:
            braces.draw_braces(rng, scene)


def crown_centre(tooth: LabelledObject) -> np.ndarray:
    axes = ToothAxes.of(tooth)
    return axes.at(axes.length / 5)
