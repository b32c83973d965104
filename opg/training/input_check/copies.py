"""Altered copies of real studies, of each kind that the screen tells apart."""

import functools
from collections.abc import Sequence

import cv2
import numpy as np

from opg import dentition
from opg.charting.input_check import HEIGHT, WIDTH, Kind
from opg.config import Augmentation
from opg.data import numbering
from opg.data.augmentation import machines
from opg.data.augmentation.augmenter import Augmenter
from opg.data.augmentation.dental_work import Scene
from opg.data.study import LabelledObject, Study
from opg.reading.radiograph import read_radiograph, scale_pixels
from opg.training.examples import Example
from opg.training.input_check.non_radiographs import impostor, write_text

_SEED = 0
_SHARES = (0.48, 0.16, 0.07, 0.06, 0.13, 0.1)  # of each `Kind`
_LEAST_ARCHES = np.array([[0.27, 0.33], [0.73, 0.72]])  # A frame may end at a shortened arch.
_JAW_MARGIN = np.array([[-0.12, -0.25], [0.12, 0.14]])
_WORK = np.array([768, 384])


class AlteredCopies:
    """Examples for the screen. Each is a function of its index."""

    def __init__(self, studies: Sequence[Study]) -> None:
        # A primary tooth over its successor shows as a repeated number. A flagged study without
        # one is of a youth or an adult, and would teach the screen to refuse those.
        flagged = (study for study in studies if "mixed" in study.flags)
        self._children = [s for s in flagged if numbering.repeated_numbers(s.objects or ())]
        adults = [study for study in studies if study.objects and study.numbering_is_sound]
        # An adolescent's unerupted wisdom teeth are the nearest thing to a mixed dentition.
        self._adults = adults + 3 * [study for study in adults if _impacted_teeth(study) >= 3]
        self._augmenter = Augmenter(Augmentation(mirror=True, other_machines=True))

    def __call__(self, index: int) -> Example:
        rng = np.random.default_rng([_SEED, index])
        kind = Kind(rng.choice(len(Kind), p=_SHARES))
        return {"image": self.copy(rng, kind)[..., None], "kind": np.array(kind, np.int32)}

    def copy(self, rng: np.random.Generator, kind: Kind) -> np.ndarray:
        """uint8 pixels of the screen's size."""
        if kind == Kind.NOT_PANORAMIC and rng.random() < 0.6:
            return self._augmenter.tones(rng, scale_pixels(impostor(rng), HEIGHT, WIDTH))
        studies = self._children if kind == Kind.MIXED_DENTITION else self._adults
        pixels, arches = _prepared(rng, studies[rng.integers(len(studies))])
        pixels = _framed(rng, pixels, _frame(rng, kind, arches))
        pixels = self._augmenter.tones(rng, _with_bright_margins(rng, pixels))
        for _ in range(rng.integers(3)):
            write_text(rng, pixels, int(rng.choice([12, 26, HEIGHT - 20, HEIGHT - 5])), 255)
        if kind == Kind.UPSIDE_DOWN:
            return np.ascontiguousarray(pixels[::-1])
        return 255 - pixels if kind == Kind.NEGATIVE else pixels


def _prepared(rng: np.random.Generator, study: Study) -> tuple[np.ndarray, np.ndarray]:
    """The study's pixels, at times after dental work, and the frame round its arches."""
    pixels, objects = _scaled(study)
    places = [polygon / _WORK for each in objects for polygon in each.polygons]
    arches = machines.arches_frame(places, _LEAST_ARCHES)
    if "mixed" not in study.flags:
        scene, choice = Scene(pixels, np.ones_like(pixels), objects), rng.random()
        if choice < 0.1:
            scene.empty_jaws(rng)
        elif choice < 0.45:
            scene.treat_mouth(rng)
        pixels = scene.pixels
        if choice > 0.78:
            jaws = [*dentition.ARCHES, dentition.SITES, dentition.SITES][rng.integers(4)]
            pixels = _without(rng, pixels, [each for each in objects if each.fdi in jaws])
    return _with_other_surroundings(rng, pixels, arches) if rng.random() < 0.4 else pixels, arches


def _without(
    rng: np.random.Generator, pixels: np.ndarray, teeth: list[LabelledObject]
) -> np.ndarray:
    """Leaves no trace of where the teeth stood, as in a jaw that has long been toothless."""
    drawn = np.zeros(pixels.shape, np.float32)
    for polygon in (polygon for tooth in teeth for polygon in tooth.polygons):
        cv2.fillPoly(drawn, [np.rint(polygon).astype(np.int32)], (1,))
    gone = cv2.dilate(drawn, np.ones((11, 11), np.uint8))
    reach = (2 * int(rng.integers(20, 50)) + 1,) * 2
    around = cv2.stackBlur(pixels * (1 - gone), reach) / (cv2.stackBlur(1 - gone, reach) + 1e-3)
    share = cv2.blur(gone, (7, 7))
    painted = pixels * (1 - share) + (around + rng.normal(0, 2, pixels.shape)) * share
    return painted.clip(0, 255).astype(np.uint8)


@functools.lru_cache(maxsize=512)
def _scaled(study: Study) -> tuple[np.ndarray, list[LabelledObject]]:
    pixels = read_radiograph(study.image_path).pixels
    objects = [each.moved(_WORK / pixels.shape[::-1]) for each in study.objects or ()]
    return scale_pixels(pixels, *_WORK[::-1]), objects


def _impacted_teeth(study: Study) -> float:
    column = dentition.FINDING_INDEX["impacted"]
    return 0 if study.findings is None else np.nansum(study.findings[:, column])


def _with_bright_margins(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """As some machines show the spine and the chin, so that the exposure's layout tells nothing."""
    if rng.random() < 0.5:
        return pixels
    light = np.zeros((4, 7), np.float32)
    light[:, [0, -1]] += rng.uniform(0, 110)
    light[-1] += rng.uniform(0, 60)
    field = cv2.resize(light, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return cv2.addWeighted(pixels, rng.uniform(0.75, 1), field, 1, 0, dtype=cv2.CV_8U)


def _with_other_surroundings(
    rng: np.random.Generator, pixels: np.ndarray, arches: np.ndarray
) -> np.ndarray:
    """Machines show more or less of the spine and the neck, so the margins must tell nothing."""
    (left, top), (right, bottom) = ((arches + _JAW_MARGIN).clip(0, 1) * _WORK).astype(int)
    margins = np.full(pixels.shape, rng.uniform(0.4, 1), np.float32)
    margins[top:bottom, left:right] = 0
    share = cv2.blur(margins, (41, 41))
    skull = np.rot90(pixels[: len(pixels) // 4], rng.integers(4))
    return (pixels * (1 - share) + cv2.resize(skull, _WORK.tolist()) * share).astype(np.uint8)


def _frame(rng: np.random.Generator, kind: Kind, arches: np.ndarray) -> np.ndarray:
    """The top left and bottom right places of the copy."""
    extent = arches[1] - arches[0]
    if kind == Kind.NOT_PANORAMIC:  # a bitewing or a periapical view
        half = rng.uniform((0.04, 0.1), (0.14, 0.22))
        return rng.uniform(arches[0] + extent / 6, arches[1] - extent / 6) + np.array([-half, half])
    tightest = np.clip(arches + np.array([[-0.03, -0.04], [0.03, 0.04]]), 0, 1)
    widest = np.array([[-0.04, -0.06], [1.04, 1.06]])
    closeness = np.clip(rng.random() ** 1.5 + rng.normal(0, 0.15, (2, 2)), 0, 1)
    frame = widest + (tightest - widest) * closeness
    if kind == Kind.CUT_OFF:
        axis = int(rng.random() < 0.35)
        ends = [[0], [1], [0, 1]][rng.integers(3)]
        for end in ends:
            lost = rng.uniform((0.13, 0.25)[axis], 0.55 if len(ends) == 1 else 0.3)
            frame[end, axis] = arches[end, axis] + (1 - 2 * end) * lost * extent[axis]
    return frame


def _framed(rng: np.random.Generator, pixels: np.ndarray, frame: np.ndarray) -> np.ndarray:
    (left, top), (right, bottom) = frame * _WORK
    tilt = rng.normal(0, 0.015) * (right - left)
    corners = np.array([[left, top - tilt], [right, top + tilt], [left, bottom - tilt]], np.float32)
    target = np.array([[0, 0], [WIDTH, 0], [0, HEIGHT]], np.float32)
    edge = int(rng.choice([cv2.BORDER_CONSTANT, cv2.BORDER_REFLECT]))
    framed = cv2.warpAffine(
        pixels, cv2.getAffineTransform(corners, target), (WIDTH, HEIGHT), borderMode=edge
    )
    return np.ascontiguousarray(framed[:, :: rng.choice([1, -1])])
