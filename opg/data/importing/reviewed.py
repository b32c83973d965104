"""Saved reviews become studies with findings, and with outlines under the readers' numbers."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from opg import dentition
from opg.batch.key import is_pseudonym
from opg.data.importing.images import ImageIndex
from opg.data.importing.writer import Imported
from opg.data.reviews import NumberedOutline, Review
from opg.data.study import MODEL_OUTLINES, LabelledObject
from opg.errors import OpgError, RefusalError
from opg.outlines import outline_centre
from opg.reading import dicom
from opg.reading.legacy import legacy_digest
from opg.reading.radiograph import Radiograph, read_head, read_radiograph
from opg.reviewing.collection import read_reviews
from opg.reviewing.consensus import Consensus, find_consensus

_MISSING, _IMPLANT = (dentition.FINDING_INDEX[name] for name in ("missing", "implant"))

_log = logging.getLogger(__name__)


class ReviewImport:
    """Imports the consensus on each radiograph that a reader has finished."""

    def __init__(self, annotations: Path) -> None:
        self._reviews = read_reviews(annotations)
        by_digest = {d: find_consensus(self._reviews.latest(d)) for d in self._reviews.digests}
        # One finished review of each radiograph that is still to be found, by its digest.
        self._waiting = {digest: each.reviews[-1] for digest, each in by_digest.items() if each}
        self.failures = 0
        if not self._waiting:
            raise OpgError(f"{annotations}: no saved review there is marked as finished")
        if unfinished := len(by_digest) - len(self._waiting):
            _log.info("left out %d studies that no reader has marked as finished", unfinished)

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
            # One reader may have seen a DICOM file as an earlier opg decoded it, and one as now.
            former = legacy_digest(path) if dicom.is_dicom(read_head(path)) else None
            digests = {radiograph.digest, former or radiograph.digest}
            found = [self._waiting.pop(digest) for digest in digests & self._waiting.keys()]
            if found and (study := self._imported(images.studies[path], radiograph, digests)):
                yield study
        for review in self._waiting.values():
            _log.error("%s: the radiograph of %s is not in --images", review.path, review.study)
            self.failures += 1

    def _imported(self, name: str, radiograph: Radiograph, digests: set[str]) -> Imported | None:
        saves = self._reviews.latest(*digests)
        # A study that was charted under a key keeps its pseudonym: its path may name the patient.
        name = next((each.study for each in reversed(saves) if is_pseudonym(each.study)), name)
        if saves[-1].mirrored:
            radiograph = radiograph.assuming_mirrored()
        consensus = find_consensus(
            self._reviews.latest(*digests, mirrored=radiograph.framing.mirrored)
        )
        if not consensus:
            return None
        if consensus.disputed.any():
            readers, cells = ", ".join(consensus.readers), _name_cells(consensus.disputed)
            _log.warning("%s: left blank, since the readers (%s) differ: %s", name, readers, cells)
        objects = _agreed_objects(consensus)
        if objects is None and any(review.objects for review in consensus.reviews):
            _log.info("%s: findings only, since not every tooth has one agreed outline", name)
        flags = [MODEL_OUTLINES] if objects else []
        return Imported(name, radiograph, flags, objects or None, consensus.findings)


def _name_cells(cells: np.ndarray) -> str:
    return ", ".join(f"{dentition.SITES[s]} {dentition.FINDINGS[f]}" for s, f in np.argwhere(cells))


def _agreed_objects(consensus: Consensus) -> tuple[LabelledObject, ...] | None:
    """The outlines, if they are exactly the consensus's teeth and implants.

    A tooth without an outline would be learnt as background, so it is all of them or none.
    """
    if np.isnan(consensus.findings[:, [_MISSING, _IMPLANT]]).any():
        return None
    sites = np.array(dentition.SITES)
    teeth, implants = (
        sites[consensus.findings[:, _MISSING] == 0],
        sites[consensus.findings[:, _IMPLANT] == 1],
    )
    wanted = [("implant", fdi) for fdi in implants] + [("tooth", fdi) for fdi in teeth]
    numberings = [_numbered(review) for review in consensus.reviews if review.objects is not None]
    fitting = [each for each in numberings if [(o.kind, o.fdi) for o in each] == wanted]
    if not fitting or not all(_same_places(fitting[-1], each) for each in fitting):
        return None
    return tuple(LabelledObject(each.kind, each.fdi, (each.outline,)) for each in fitting[-1])


def _numbered(review: Review) -> list[NumberedOutline]:
    kept = (each for each in review.objects or () if each.fdi)
    return sorted(kept, key=lambda each: (each.kind, each.fdi))


def _same_places(ours: Sequence[NumberedOutline], theirs: Sequence[NumberedOutline]) -> bool:
    """Whether each number is on the same tooth. The readers may have seen different models."""

    def is_within(inner: np.ndarray, outer: np.ndarray) -> bool:
        centre = outline_centre(inner)
        return bool((outer.min(axis=0) <= centre).all() and (centre <= outer.max(axis=0)).all())

    return all(
        is_within(a.outline, b.outline) and is_within(b.outline, a.outline)
        for a, b in zip(ours, theirs, strict=True)
    )
