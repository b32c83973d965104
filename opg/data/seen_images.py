"""Which images a model learned from, so that a test on the same images is noticed."""

import dataclasses
import functools
import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from opg.data.folds import Fold
from opg.data.study import Study
from opg.errors import OpgError
from opg.files import read_versioned, write_json
from opg.reading.radiograph import Radiograph, read_radiograph

FILE = "seen_images.json"
FORMAT_VERSION = 1

_DIGITS = 12  # of a radiograph's digest


@dataclasses.dataclass(frozen=True)
class SeenImages:
    """The content of a model folder's `seen_images.json`. Images are digests of their pixels."""

    fold: Fold | None
    train: frozenset[str]
    val: frozenset[str]

    @property
    def digest(self) -> str:
        """The same for two runs that had the same images in the same splits."""
        content = repr([sorted(self.train), sorted(self.val)])
        return hashlib.sha256(content.encode()).hexdigest()[:_DIGITS]

    def split_of(self, radiograph: Radiograph) -> str | None:
        """Where the model met this image: "train", "val" or nowhere."""
        key = radiograph.digest[:_DIGITS]
        return "train" if key in self.train else "val" if key in self.val else None


def record(
    model_dir: Path, studies: Sequence[Study], fold: Fold | None, origins: Iterable[Path] = ()
) -> None:
    """Notes `train` and `val` of `studies`, and all that the models in `origins` had seen."""
    inherited = [seen for origin in origins if (seen := read(origin))]
    content: dict[str, object] = {"format_version": FORMAT_VERSION, "fold": fold and str(fold)}
    for split in "train", "val":
        paths = (study.image_path for study in studies if study.split == split)
        own = {_image_key(path, path.stat().st_mtime_ns) for path in paths}
        content[split] = sorted(own.union(*(getattr(seen, split) for seen in inherited)))
    write_json(model_dir / FILE, content, indent=None)


@functools.cache
def _image_key(path: Path, modified: int) -> str:
    """Cached until the file is modified, since `opg reproduce` records many runs of one dataset."""
    return read_radiograph(path).digest[:_DIGITS]


def read(model_dir: Path) -> SeenImages | None:
    """None for a model that has no such record."""
    path = model_dir / FILE
    if not path.exists():
        return None
    content = read_versioned(path, FORMAT_VERSION)
    try:
        fold = Fold.parse(content["fold"]) if content["fold"] else None
        return SeenImages(fold, frozenset(content["train"]), frozenset(content["val"]))
    except (KeyError, TypeError, OpgError) as error:
        raise OpgError(f"{path}: damaged: {error!r}") from error
