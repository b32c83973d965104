"""Copies of studies as other machines and public sets might give them, for measuring."""

import dataclasses
import io
from collections.abc import Callable, Iterable, Iterator

import cv2
import numpy as np
from PIL import Image

from opg.data.augmentation import machines
from opg.data.study import Study
from opg.geometry import WHOLE, Box
from opg.reading.radiograph import Radiograph, radiograph_from_array, read_radiograph
from opg.resizing import scale_pixels

_ROOM = 0.04, 0.06  # x, y: round the arches, in a tight field of view


def _squeezed(pixels: np.ndarray) -> np.ndarray:
    saved = io.BytesIO()
    Image.fromarray(scale_pixels(pixels, 512, 512)).save(saved, "JPEG", quality=75)
    return np.asarray(Image.open(saved))


def _equalised(pixels: np.ndarray) -> np.ndarray:
    """Evens out all but the local contrast, and then brightens."""
    local = pixels - 0.6 * cv2.GaussianBlur(pixels, (0, 0), len(pixels) / 20)
    low, high = np.percentile(local, [0.5, 99.9])
    return (255 * ((local - low) / (high - low)).clip(0, 1) ** 0.8).astype(np.uint8)


def _grainy(pixels: np.ndarray) -> np.ndarray:
    dark = 255 * (pixels / 255) ** 1.6
    sharp = 2.5 * dark - 1.5 * cv2.GaussianBlur(dark, (0, 0), 2)
    return (
        (sharp + np.random.default_rng(0).normal(0, 8, pixels.shape)).clip(0, 255).astype(np.uint8)
    )


# Each with whether its field of view is tight.
_ALTERATIONS: dict[str, tuple[Callable[[np.ndarray], np.ndarray], bool]] = {
    "squeezed": (_squeezed, False),
    "equalised": (_equalised, True),
    "grainy": (_grainy, False),
}


def altered_copies(studies: Iterable[Study]) -> Iterator[tuple[Study, Radiograph]]:
    """Three of each study. Its labels are moved to match, and its paths no longer hold."""
    for study in studies:
        pixels = read_radiograph(study.image_path).pixels
        size = np.array(pixels.shape[::-1])
        arches = machines.arches_box([p / size for o in study.objects or () for p in o.polygons])
        for name, (alter, tight) in _ALTERATIONS.items():
            shown = arches.padded(*_ROOM).clipped() if tight else WHOLE
            box = Box.around((shown.corners * size).astype(int))
            copy = alter(box.view(pixels))
            scale = copy.shape[::-1] / box.size
            objects = study.objects and tuple(o.moved(scale, box.origin) for o in study.objects)
            changed = dataclasses.replace(study, name=f"{study.name}_{name}", objects=objects)
            yield changed, radiograph_from_array(copy)
