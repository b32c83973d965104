"""Saved reviews become studies with findings."""

import logging
from collections.abc import Iterator
from pathlib import Path

from opg.data.importing.annotations import files_under
from opg.data.importing.images import ImageIndex
from opg.data.importing.writer import Imported
from opg.data.reviews import Review, read_review
from opg.errors import OpgError, RefusalError
from opg.reading.radiograph import read_radiograph

_log = logging.getLogger(__name__)


class ReviewImport:
    """Of each radiograph's reviews the last saved counts, and only if it is marked as reviewed."""

    def __init__(self, annotations: Path) -> None:
        reviews = filter(None, map(read_review, files_under(annotations, ".json")))
        latest = {each.pixel_digest: each for each in sorted(reviews, key=lambda r: r.saved_at)}
        self._waiting: dict[str, Review] = {d: r for d, r in latest.items() if r.finished}
        self.failures = 0
        if not self._waiting:
            raise OpgError(f"{annotations}: no saved review there is marked as reviewed")
        if unfinished := len(latest) - len(self._waiting):
            _log.info("left out %d studies whose last review is not marked as reviewed", unfinished)

    def studies(self, images: ImageIndex) -> Iterator[Imported]:
        """A review belongs to the pixels that the reader saw, whatever their file is called now."""
        named = [path for each in self._waiting.values() for path in images.find([each.study])]
        for path in dict.fromkeys([*named, *images.studies]):
            if not self._waiting:
                break
            try:
                radiograph = read_radiograph(path)
            except RefusalError:
                continue  # If it was reviewed, that is reported below.
            if review := self._waiting.pop(radiograph.digest, None):
                seen = radiograph.assuming_mirrored() if review.mirrored else radiograph
                yield Imported(images.studies[path], seen, [], None, review.findings)
        for review in self._waiting.values():
            _log.error("%s: the radiograph of %s is not in --images", review.path, review.study)
            self.failures += 1
