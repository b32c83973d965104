"""Altered copies of real studies, of each kind that the input check tells apart."""

import functools
from collections.abc import Sequence

import cv2
import numpy as np

from opg import dentition
from opg.charting.input_check import HEIGHT, WIDTH, Kind
from opg.config import Augmentation
from opg.data import numbering
from opg.data.augmentation import machines, painting
from opg.data.augmentation.augmenter import Augmenter
from opg.data.augmentation.dental_work import Scene
from opg.data.study import LabelledObject, Study
from opg.geometry import WHOLE, Box
from opg.reading.radiograph import read_radiograph
from opg.resizing import scale_pixels
from opg.training.examples import Example
from opg.training.input_check.non_radiographs import non_radiograph, write_text

_SEED = 0
_SHARES = (0.48, 0.16, 0.07, 0.06, 0.13, 0.1)  # of each `Kind`
_SMALLEST_ARCHES = Box(0.33, 0.27, 0.72, 0.73)  # A view may end at a shortened arch.
_JAW_MARGIN = np.array([[-0.12, -0.25], [0.12, 0.14]])  # for the two corners
_WORKING_SIZE = np.array([768, 384])


class AlteredCopies:
    """Examples for the input check. Each is a function of its index."""

    def __init__(self, studies: Sequence[Study]) -> None:
        # A primary tooth over its successor shows as a repeated number. A flagged study without
        # one is of a youth or an adult, and would teach the network to refuse those.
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
        """uint8 pixels of the network's size."""
        if kind == Kind.NOT_PANORAMIC and rng.random() < 0.6:
            return self._augmenter.tones(rng, scale_pixels(non_radiograph(rng), HEIGHT, WIDTH))
        studies = self._children if kind == Kind.MIXED_DENTITION else self._adults
        pixels, arches = _prepared(rng, studies[rng.integers(len(studies))])
        pixels = _cropped(rng, pixels, _field_of_view(rng, kind, arches))
        pixels = self._augmenter.tones(rng, _with_bright_margins(rng, pixels))
        for _ in range(rng.integers(3)):
            write_text(rng, pixels, int(rng.choice([12, 26, HEIGHT - 20, HEIGHT - 5])), 255)
        if kind == Kind.UPSIDE_DOWN:
            return np.ascontiguousarray(pixels[::-1])
        return 255 - pixels if kind == Kind.NEGATIVE else pixels


def _prepared(rng: np.random.Generator, study: Study) -> tuple[np.ndarray, Box]:
    """The study's pixels, at times after dental work, and the box round its arches."""
    pixels, objects = _scaled(study)
    places = [polygon / _WORKING_SIZE for each in objects for polygon in each.polygons]
    arches = machines.arches_box(places, _SMALLEST_ARCHES)
    if "mixed" not in study.flags:
        scene, choice = Scene(pixels, np.ones_like(pixels), objects), rng.random()
        if choice < 0.1:
            scene.empty_jaws(rng)
        elif choice < 0.45:
            scene.treat_mouth(rng)
        pixels = scene.pixels
        if choice > 0.78:
            jaws = [*dentition.ARCHES, dentition.SITES, dentition.SITES][rng.integers(4)]
            pixels = _toothless(rng, pixels, [each for each in objects if each.fdi in jaws])
    return _with_other_surroundings(rng, pixels, arches) if rng.random() < 0.4 else pixels, arches


def _toothless(
    rng: np.random.Generator, pixels: np.ndarray, teeth: list[LabelledObject]
) -> np.ndarray:
    """Leaves no trace of where the teeth stood, as in a jaw that has long been toothless."""
    rounded = [tooth.moved(np.ones(2), -0.5) for tooth in teeth]  # `filled` rounds down.
    drawn = painting.filled(rounded, Box(0, 0, pixels.shape[0], pixels.shape[1]))
    gone = cv2.dilate(drawn, np.ones((11, 11), np.uint8)).astype(np.float32)
    reach = (2 * int(rng.integers(20, 50)) + 1,) * 2
    painted = pixels.copy()
    painting.paint_out(
        painted,
        opacity=cv2.blur(gone, (7, 7)),
        weights=1 - gone,
        blur=functools.partial(cv2.stackBlur, ksize=reach),
        add_texture=lambda tones: tones + rng.normal(0, 2, tones.shape),
        black_weight=1e-3,
    )
    return painted


@functools.lru_cache(maxsize=512)
def _scaled(study: Study) -> tuple[np.ndarray, list[LabelledObject]]:
    pixels = read_radiograph(study.image_path).pixels
    objects = [each.moved(_WORKING_SIZE / pixels.shape[::-1]) for each in study.objects or ()]
    return scale_pixels(pixels, *_WORKING_SIZE[::-1]), objects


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
    rng: np.random.Generator, pixels: np.ndarray, arches: Box
) -> np.ndarray:
    """Machines show more or less of the spine and the neck, so the margins must tell nothing."""
    (left, top), (right, bottom) = (
        (arches.corners + _JAW_MARGIN).clip(0, 1) * _WORKING_SIZE
    ).astype(int)
    margins = np.full(pixels.shape, rng.uniform(0.4, 1), np.float32)
    margins[top:bottom, left:right] = 0
    share = cv2.blur(margins, (41, 41))
    skull = np.rot90(pixels[: len(pixels) // 4], rng.integers(4))
    return (pixels * (1 - share) + cv2.resize(skull, _WORKING_SIZE.tolist()) * share).astype(
        np.uint8
    )


def _field_of_view(rng: np.random.Generator, kind: Kind, arches: Box) -> Box:
    """The part of the study that the copy shows."""
    first, last = arches.corners
    if kind == Kind.NOT_PANORAMIC:  # a bitewing or a periapical view
        half = rng.uniform((0.04, 0.1), (0.14, 0.22))
        centre = rng.uniform(first + arches.size / 6, last - arches.size / 6)
        return Box.around([centre]).padded(*half)
    tightest, widest = arches.padded(0.03, 0.04).clipped().corners, WHOLE.padded(0.04, 0.06).corners
    closeness = np.clip(rng.random() ** 1.5 + rng.normal(0, 0.15, (2, 2)), 0, 1)
    corners = widest + (tightest - widest) * closeness
    if kind == Kind.CUT_OFF:
        axis = int(rng.random() < 0.35)
        ends = [[0], [1], [0, 1]][rng.integers(3)]
        for end in ends:
            lost = rng.uniform((0.13, 0.25)[axis], 0.55 if len(ends) == 1 else 0.3)
            inwards = (1 - 2 * end) * lost * arches.size[axis]
            corners[end, axis] = arches.corners[end, axis] + inwards
    return Box.around(corners)


def _cropped(rng: np.random.Generator, pixels: np.ndarray, box: Box) -> np.ndarray:
    """What `box` shows, slightly tilted, at times mirrored, and at the network's size."""
    (left, top), (right, bottom) = box.corners * _WORKING_SIZE
    tilt = rng.normal(0, 0.015) * (right - left)
    corners = np.array([[left, top - tilt], [right, top + tilt], [left, bottom - tilt]], np.float32)
    target = np.array([[0, 0], [WIDTH, 0], [0, HEIGHT]], np.float32)
    edge = int(rng.choice([cv2.BORDER_CONSTANT, cv2.BORDER_REFLECT]))
    cropped = cv2.warpAffine(
        pixels, cv2.getAffineTransform(corners, target), (WIDTH, HEIGHT), borderMode=edge
    )
    return np.ascontiguousarray(cropped[:, :: rng.choice([1, -1])])
