"""All the reviews under a folder, and which of them count."""

import collections
import dataclasses
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from opg.data.reviews import Review, Sample, read_review
from opg.errors import OpgError

MODEL_NAME = "model"  # Tables list the model among the readers under this name.


class ReviewCollection:
    """Saves by radiograph. Of each reader's, the latest review and the latest settlement count."""

    def __init__(self, reviews: Iterable[Review] = ()) -> None:
        self._saves: dict[str, dict[Path, Review]] = {}
        self._spellings: dict[str, str] = {}
        self.samples: set[Sample] = set()  # every draw that a reader has worked on
        for review in reviews:
            self.add(review)

    @property
    def digests(self) -> list[str]:
        """Of the radiographs that have any save."""
        return list(self._saves)

    def add(self, review: Review) -> None:
        """Takes the place of what was read from the same file."""
        reader = self._spellings.setdefault(reader_key(review.reader), review.reader)
        saves = self._saves.setdefault(review.pixel_digest, {})
        saves[review.path] = dataclasses.replace(review, reader=reader)
        if review.sample:
            self.samples.add(review.sample)

    def latest(self, *digests: str | None, mirrored: bool | None = None) -> list[Review]:
        """The saves that count for one radiograph, finished or not, the oldest first.

        `digests` are those that it has and has had. All are numbered for a chart that is
        `mirrored` or is not; by default, as the last save is.
        """
        saves = [each for d in digests if d for each in self._saves.get(d, {}).values()]
        last = {(each.reader, each.settles): each for each in sorted(saves, key=_save_order)}
        counted = sorted(last.values(), key=_save_order)
        return [
            each.oriented(counted[-1].mirrored if mirrored is None else mirrored)
            for each in counted
        ]


def read_reviews(path: Path) -> ReviewCollection:
    """From one file, or from a folder with its subfolders. An absent folder holds none."""
    files = [path] if path.is_file() else sorted(filter(_may_be_review, path.rglob("*")))
    reviews = list(filter(None, map(read_review, files)))
    names = _folder_names({each.path.parent for each in reviews if not each.reader}, path)
    named = [dataclasses.replace(r, reader=r.reader or names[r.path.parent]) for r in reviews]
    for review in named:
        if reader_key(review.reader) == MODEL_NAME:
            raise OpgError(f"{review.path}: a reader cannot be called {MODEL_NAME!r}")
    return ReviewCollection(named)


def reader_key(name: str) -> str:
    """Names that differ only in case are one reader, as they are one folder on most laptops."""
    return unicodedata.normalize("NFC", name).casefold()


def _save_order(review: Review) -> tuple[object, ...]:
    return review.saved_at, review.finished, review.path


def _may_be_review(path: Path) -> bool:
    # macOS keeps a file's attributes under its name with "._" before it.
    return path.suffix.lower() == ".json" and not path.name.startswith("._") and path.is_file()


def _folder_names(folders: set[Path], root: Path) -> dict[Path, str]:
    """Folders of one name, such as a/week1 and b/week1, must not become one reader."""
    names = {folder: folder.resolve().name for folder in folders}
    uses = collections.Counter(map(reader_key, names.values()))
    return {
        folder: name
        if uses[reader_key(name)] == 1 or folder == root
        else folder.relative_to(root).as_posix()
        for folder, name in names.items()
    }
