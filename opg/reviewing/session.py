"""One reader's work on a chart folder: which studies, how far each is, and saving."""

import dataclasses
import datetime
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from opg.batch.chart_folder import ChartFolder, Study
from opg.data.reviews import Review, Sample, parse_review, read_review
from opg.errors import OpgError
from opg.reporting.index import least_certain_first
from opg.reviewing import sampling
from opg.reviewing.collection import read_reviews, reader_key
from opg.reviewing.consensus import Consensus, find_consensus
from opg.reviewing.reader_folder import ReaderFolder

_TICK = datetime.timedelta(milliseconds=1)  # the precision of a saved time


@dataclasses.dataclass(frozen=True)
class Task:
    """What `opg review` was asked for."""

    reader: str
    sample: Sample | None = None
    blind: bool = False
    settle: bool = False

    @property
    def hides_model(self) -> bool:
        return self.blind or self.settle


class StaleSaveError(Exception):
    """The page did not start from the reader's last save, which another tab made."""


class Session:
    """The charts and the other readers' reviews are those that were there at its start."""

    def __init__(self, charts: Path, task: Task) -> None:
        self.task, self.charts = task, ChartFolder(charts)
        self.folder = ReaderFolder(self.charts.reviews_dir, task.reader)
        self.overviews = self.charts.overviews()
        self._reviews = read_reviews(self.charts.reviews_dir)
        self._lock = threading.RLock()
        # Each study's repeats, which share its reviews.
        self.repeats: dict[str, list[Study]] = {}
        for study in self.charts.charted():
            if study.repeat_of:
                self.repeats.setdefault(study.repeat_of, []).append(study)
        # By name, in the order of work. Repeats are left out.
        self.studies = {study.name: study for study in self._worklist()}

    def own_review(self, study: Study) -> Review | None:
        """The reader's last save: the settlement if the task is to settle, and else the review."""
        return next(filter(self._is_own, self._saves(study)), None)

    def reread(self, study: Study) -> Review | None:
        """As `own_review`, with what a second `opg review` of this reader may have written."""
        path = self._file(study)
        if path.exists() and (review := read_review(path)):
            if reader_key(review.reader) != reader_key(self.task.reader):
                raise OpgError(f"{path} is by {review.reader!r}; move it to that reader's folder")
            with self._lock:
                self._reviews.add(review)
        return self.own_review(study)

    def consensus_to_settle(self, study: Study) -> Consensus | None:
        """The consensus without this reader's own settlement."""
        return find_consensus([each for each in self._saves(study) if not self._is_own(each)])

    def progress(self, study: Study) -> str:
        """One of "to do", "begun" and "finished"."""
        own = self.own_review(study)
        if self.task.settle:
            consensus = find_consensus(self._saves(study))
            finished = not (consensus and consensus.disputed.any())
        else:
            finished = bool(own and own.finished)
        return "finished" if finished else "begun" if own else "to do"

    def save(self, study: Study, record: Mapping[str, Any], after: str | None) -> Review:
        """Writes what a page sent. `after` is the `saved_at` of the save that it started from."""
        sent = parse_review(record, self._file(study))
        with self._lock, self.folder.locked():
            last = self.reread(study)
            if last and after != last.saved_at_text:
                raise StaleSaveError
            review = self._completed(sent, study, last)
            self.folder.write(review)
            self._reviews.add(review)
        return review

    def _completed(self, sent: Review, study: Study, last: Review | None) -> Review:
        """With all that is not the page's to say."""
        now = datetime.datetime.now(datetime.timezone.utc)
        review = dataclasses.replace(
            sent,
            study=study.name,
            pixel_digest=study.pixel_digest,
            reader=self.task.reader,
            # A save must count as the latest even if an earlier one came from a clock that is fast.
            saved_at=max(now, last.saved_at + _TICK) if last else now,
            blind=self.task.blind and (last is None or last.blind),
            settles=self.task.settle,
            sample=self.task.sample or (last.sample if last else None),
        )
        if last and self.task.blind:  # This page never had the reader's numbers.
            return dataclasses.replace(review, objects=last.oriented(sent.mirrored).objects)
        return review

    def _worklist(self) -> list[Study]:
        distinct = {s.pixel_digest: s for s in self.charts.charted() if not s.repeat_of}
        if self.task.sample:
            studies = [distinct[digest] for digest in sampling.draw(self.task.sample, distinct)]
        elif self.task.hides_model:
            studies = list(distinct.values())
        else:
            studies = least_certain_first(distinct.values(), self.overviews)
        return list(filter(self._has_dispute, studies)) if self.task.settle else studies

    def _has_dispute(self, study: Study) -> bool:
        """Settled disputes stay on the list, where they can be looked at again."""
        consensus = find_consensus(self._saves(study))
        return bool(consensus and (consensus.disputed.any() or consensus.settled_by))

    def _saves(self, study: Study) -> list[Review]:
        mirrored = self.overviews[study.name].mirrored
        digests = study.pixel_digests.union(
            *(each.pixel_digests for each in self.repeats.get(study.name, ()))
        )
        with self._lock:
            return self._reviews.latest(*digests, mirrored=mirrored)

    def _is_own(self, review: Review) -> bool:
        same_reader = reader_key(review.reader) == reader_key(self.task.reader)
        return same_reader and review.settles == self.task.settle

    def _file(self, study: Study) -> Path:
        return self.folder.file(study.name, study.pixel_digest, self.task.settle)
