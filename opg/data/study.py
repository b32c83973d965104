"""A labelled study, and what can be wrong with one."""

import dataclasses
from pathlib import Path

import numpy as np
from PIL import Image

from opg.outlines import outline_centre

SPLITS = ("train", "val", "test", "extra")
# A study with one of these flags must not teach or test numbering.
UNTRUSTED_NUMBERING = frozenset({"mixed", "supernumerary", "numbering", "unoutlined"})
BOXES = "boxes"  # The study's objects are rectangles.
MODEL_OUTLINES = "model_outlines"  # Its outlines are a model's, and its numbers a reader's.
# A study with one of these flags teaches and tests numbering, but must not test masks.
UNTRUSTED_MASKS = frozenset({BOXES, MODEL_OUTLINES})
BRACES = "braces"  # The patient wears fixed braces.
MAX_OBJECTS = 64


@dataclasses.dataclass(frozen=True, eq=False)
class LabelledObject:
    """A tooth or an implant as it was outlined."""

    kind: str  # "tooth" or "implant"
    fdi: int | None  # None for an implant whose site is not given
    polygons: tuple[np.ndarray, ...]  # each float [points, 2]: x, y in the image's pixels

    @property
    def centre(self) -> np.ndarray:
        return outline_centre(np.concatenate(self.polygons))

    def moved(self, scale: np.ndarray, origin: np.ndarray | float = 0) -> "LabelledObject":
        """In an image that is cut at `origin` and then scaled, both as x, y."""
        polygons = tuple((points - origin) * scale for points in self.polygons)
        return dataclasses.replace(self, polygons=polygons)


@dataclasses.dataclass(frozen=True, eq=False)
class Study:
    """One radiograph with its labels. A kind of label that it lacks is None."""

    name: str
    split: str
    flags: frozenset[str]
    image_path: Path
    functional_path: Path | None = None
    objects: tuple[LabelledObject, ...] | None = None
    outlined_size: tuple[int, int] | None = None  # the width and height that the outlines assume
    findings: np.ndarray | None = None  # float [32 sites, 6 findings]: 1, 0, or NaN for unsure
    patient: str | None = None  # Studies without one are taken to be of different patients.
    pontics: np.ndarray | None = None  # float [32 sites], as a column of `findings`

    @property
    def numbering_is_sound(self) -> bool:
        return not self.flags & UNTRUSTED_NUMBERING

    @property
    def masks_are_sound(self) -> bool:
        return not self.flags & UNTRUSTED_MASKS


@dataclasses.dataclass(frozen=True)
class Fault:
    """Something wrong with a dataset. The message names the file."""

    message: str
    is_error: bool = True  # False for an oddity that does not stop training


def read_functional_map(path: Path) -> np.ndarray:
    """uint8 [height, width]: a `Function` a pixel, or `UNSURE`."""
    with Image.open(path) as image:
        return np.asarray(image)
