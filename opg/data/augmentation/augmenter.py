"""The paper's five augmentations, drawn by imgaug, and mirroring.

The affine and elastic steps are drawn on three points and a coarse grid, then joined into one
`Warp`. Pixels are so interpolated once, and the cost does not grow with the number of outlines.
"""

import dataclasses
import functools

import cv2
import numpy as np
from imgaug import KeypointsOnImage
from imgaug import augmenters as iaa

from opg.config import Augmentation
from opg.data.augmentation import machines
from opg.dentition import Function
from opg.geometry import Box

_GRID_STEP = 16  # pixels between the nodes of the elastic grid


@dataclasses.dataclass(frozen=True, eq=False)
class Warp:
    """Where each pixel of an augmented image comes from."""

    affine: np.ndarray  # [2, 3]: source (x, y) to target, before the elastic step
    displacement: np.ndarray  # float32 [height, width, 2]: the elastic step, in target pixels
    mirrored: bool

    @functools.cached_property
    def _sources(self) -> np.ndarray:
        grid = _pixel_grid(*self.displacement.shape[:2])
        return cv2.transform(grid + self.displacement, cv2.invertAffineTransform(self.affine))

    def image(self, pixels: np.ndarray, outside: int = 0) -> np.ndarray:
        """Interpolates `pixels`, [height, width] or [height, width, channels]."""
        return self._remap(pixels, cv2.INTER_LINEAR, outside)

    def labels(self, classes: np.ndarray) -> np.ndarray:
        """Moves a map of classes; what comes from beyond its edge is background."""
        return self._remap(classes, cv2.INTER_NEAREST, Function.BACKGROUND)

    def points(self, points: np.ndarray) -> np.ndarray:
        """Moves [n, 2] points, whose origin is the first pixel's corner."""
        goal = (points - 0.5) @ self.affine[:, :2].T + self.affine[:, 2]
        last = np.array(self.displacement.shape[1::-1]) - 1
        moved = goal
        for _ in range(3):  # The field is smooth, so its inverse is a quick fixed point.
            x, y = np.clip(np.rint(moved), 0, last).astype(int).T
            moved = goal - self.displacement[y, x]
        return moved + 0.5

    def _remap(self, pixels: np.ndarray, interpolation: int, outside: int) -> np.ndarray:
        x, y = cv2.split(self._sources)
        return cv2.remap(pixels, x, y, interpolation, borderValue=(int(outside),) * 4)


@functools.lru_cache(maxsize=8)
def _pixel_grid(height: int, width: int) -> np.ndarray:
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)


class Augmenter:
    """Draws augmentations. The same generator state gives the same result."""

    def __init__(self, settings: Augmentation) -> None:
        self._mirror, self._other_machines = settings.mirror, settings.other_machines
        self._tilt = iaa.Affine(rotate=(-4, 4), shear=(-3, 3))
        self._affine = iaa.Sequential(
            [
                iaa.Affine(scale=(0.88, 1.22), rotate=(-4, 4)),
                iaa.Affine(
                    scale={"x": (0.92, 1.1), "y": (0.92, 1.1)},
                    translate_percent={"x": (-0.04, 0.04), "y": (-0.08, 0.08)},
                ),
            ]
        )
        self._elastic = iaa.ElasticTransformation(alpha=(0, 4), sigma=3, order=1, mode="nearest")
        tones = [
            iaa.Multiply((0.8, 1.2)),
            iaa.LinearContrast((0.75, 1.25)),
            iaa.Sometimes(0.3, iaa.GaussianBlur((0.3, 1.3))),
        ]
        if settings.other_machines:
            tones += [
                iaa.GammaContrast((0.65, 1.5)),
                iaa.Sometimes(0.35, iaa.Sharpen(alpha=(0.05, 0.4), lightness=1)),
                iaa.Sometimes(0.4, iaa.AdditiveGaussianNoise(scale=(1, 7))),
            ]
        self._tones = iaa.Sequential(tones)

    def warp(self, rng: np.random.Generator, shape: tuple[int, ...], centre: np.ndarray) -> Warp:
        """A warp to an image of `shape`, whose middle is near the source's `centre` (x, y)."""
        return self._warp(rng, self._affine, shape, centre, np.ones(2))

    def whole_warp(
        self, rng: np.random.Generator, shape: tuple[int, ...], size: np.ndarray, arches: Box
    ) -> Warp:
        """A warp of a radiograph of `size` (x, y) to `shape`, which shows all of `arches`."""
        if not self._other_machines:
            return self._warp(rng, self._affine, shape, size / 2, size / shape[1::-1])
        low, high = machines.field_of_view(rng, arches).corners * size
        return self._warp(rng, self._tilt, shape, (low + high) / 2, (high - low) / shape[1::-1])

    def tones(self, rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
        """Changes the brightness, contrast and sharpness of uint8 [height, width] pixels."""
        if not self._other_machines:
            return _seeded(self._tones, rng).augment_image(pixels)
        toned = _seeded(self._tones, rng).augment_image(machines.processed(rng, pixels))
        return machines.coarsened(rng, toned)

    def _warp(
        self,
        rng: np.random.Generator,
        move: iaa.Augmenter,
        shape: tuple[int, ...],
        centre: np.ndarray,
        step: np.ndarray,
    ) -> Warp:
        """Before the `move`, a pixel of the target spans `step` (x, y) of the source's."""
        height, width = shape[:2]
        mirrored = self._mirror and bool(rng.integers(2))
        corners = np.array([[0, 0], [width, 0], [0, height]], np.float32)
        moved = _seeded(move, rng).augment_keypoints(_keypoints(corners, shape))
        offsets = (corners - [width / 2, height / 2]) * step * [-1 if mirrored else 1, 1]
        affine = cv2.getAffineTransform((centre + offsets).astype(np.float32), moved.to_xy_array())
        return Warp(affine, self._displacement(rng, height, width), mirrored)

    def _displacement(self, rng: np.random.Generator, height: int, width: int) -> np.ndarray:
        grid = _pixel_grid(height // _GRID_STEP + 1, width // _GRID_STEP + 1)
        shifts = _seeded(self._elastic, rng).augment_image(grid) - grid
        return cv2.resize(shifts * _GRID_STEP, (width, height))


def _keypoints(points: np.ndarray, shape: tuple[int, ...]) -> KeypointsOnImage:
    return KeypointsOnImage.from_xy_array(points, shape=shape[:2])


def _seeded(augmenter: iaa.Augmenter, rng: np.random.Generator) -> iaa.Augmenter:
    augmenter.seed_(int(rng.integers(2**31)))
    return augmenter


def degrade_map(rng: np.random.Generator, functional: np.ndarray) -> np.ndarray:
    """Gives a uint8 [height, width, 7] map the faults that the U-Net has on unseen studies."""
    height, width = functional.shape[:2]
    degraded = np.roll(functional, rng.integers(-2, 3, size=2), axis=(0, 1))
    for _ in range(rng.integers(8)):
        top, left = (rng.uniform(0.15, 0.75, size=2) * (height, width)).astype(int)
        tall, wide = (rng.uniform(0.03, 0.2, size=2) * height).astype(int)
        patch = degraded[top : top + tall, left : left + wide]
        kept = rng.uniform(0, 0.6)
        mistaken_for = rng.choice(len(Function), p=[0.5, 0.3, 0.04, 0.04, 0.04, 0.04, 0.04])
        lost = patch[..., 1:].sum(axis=-1) * (1 - kept)
        patch[..., 1:] = patch[..., 1:] * kept
        patch[..., mistaken_for] = np.minimum(patch[..., mistaken_for] + lost, 255)
    return cv2.blur(degraded, (int(rng.choice([1, 3, 5])),) * 2)
