"""A chart folder's distinct radiographs, with the model's and the readers' findings for each."""

import collections
import dataclasses
import functools
import re
from collections.abc import Iterable

import numpy as np

from opg import dentition
from opg.batch.chart_folder import ChartFolder, Overview, Study
from opg.data.reviews import Review
from opg.errors import OpgError
from opg.reviewing.collection import ReviewCollection
from opg.reviewing.consensus import Consensus, find_consensus
from opg.reviewing.sampling import draw, randomly_reviewed
from opg.summary.omissions import Omission


@dataclasses.dataclass(frozen=True, eq=False)
class ChartedRadiograph:
    """One radiograph, under the name of the first study that has it."""

    study: Study
    overview: Overview
    consensus: Consensus | None  # None until a reader has finished it

    @functools.cached_property
    def model(self) -> np.ndarray:
        """float [32 sites, 6 findings]: 1 or 0."""
        cells = np.zeros((len(dentition.SITES), len(dentition.FINDINGS)), np.float32)
        for finding, sites in self.overview.positive.items():
            rows = [dentition.SITE_INDEX[fdi] for fdi in sites]
            cells[rows, dentition.FINDING_INDEX[finding]] = 1
        return cells

    @functools.cached_property
    def final(self) -> np.ndarray:
        """As `model`, with NaN where the readers are unsure, and throughout a disputed site."""
        if self.consensus is None:
            return self.model
        disputed = self.consensus.disputed.any(axis=1, keepdims=True)
        return np.where(disputed, np.nan, self.consensus.findings)

    @functools.cached_property
    def disputed_sites(self) -> list[int]:
        return self.consensus.disputed_sites if self.consensus else []

    @functools.cached_property
    def unsure_sites(self) -> list[int]:
        """Those that are not disputed, and have a finding of which the readers are unsure."""
        blank = [dentition.SITES[site] for site in np.flatnonzero(np.isnan(self.final).any(axis=1))]
        return [fdi for fdi in blank if fdi not in self.disputed_sites]

    def source(self, fdi: int | None = None) -> str:
        """Who gave the findings, at one site or for the whole radiograph."""
        if fdi in self.disputed_sites if fdi else self.disputed_sites:
            return "disputed"
        return "reader" if self.consensus else "model"

    def dispute(self, fdi: int) -> str:
        """Who says what, such as "restoration: ana yes, bo no"."""
        if self.consensus is None or fdi not in self.disputed_sites:
            return ""
        site = dentition.SITE_INDEX[fdi]
        return "; ".join(
            f"{finding}: {_votes(self.consensus.reviews, site, column)}"
            for column, finding in enumerate(dentition.FINDINGS)
            if self.consensus.disputed[site, column]
        )


@dataclasses.dataclass(frozen=True, eq=False)
class Cohort:
    """All that a summary takes from the charts and the reviews."""

    radiographs: list[ChartedRadiograph]  # by name
    sampled: np.ndarray  # bool [radiographs]: those that are a reviewed random sample
    models: dict[str, str]  # the name of each model that charted, by id
    omissions: list[Omission]


def gather(folder: ChartFolder, reviews: ReviewCollection) -> Cohort:
    """Repeats count once, and only finished reviews count at all."""
    overviews, radiographs, unfinished = folder.overviews(), [], []
    for study, digests in _distinct(folder):
        saves = reviews.latest(*digests, mirrored=overviews[study.name].mirrored)
        radiographs.append(ChartedRadiograph(study, overviews[study.name], find_consensus(saves)))
        unfinished += [f"{study.name} ({each.reader})" for each in saves if not each.finished]
    if not radiographs:
        raise OpgError(f"{folder.path}: no radiograph is charted there")

    digests = [each.study.pixel_digest for each in radiographs]
    finished = {each.study.pixel_digest for each in radiographs if each.consensus}
    sample = randomly_reviewed(reviews.samples, digests, finished)
    drawn = {digest for each in reviews.samples for digest in draw(each, digests)}
    unread = drawn - finished
    omissions = [
        *_without_chart(folder),
        Omission(
            "repeats of another radiograph", [s.name for s in folder.charted() if s.repeat_of]
        ),
        Omission("unfinished reviews", unfinished),
        Omission("reviews that match no chart", _strays(folder, reviews), folder.keyed),
        Omission(
            "radiographs of the random sample that no reader has finished",
            [each.study.name for each in radiographs if each.study.pixel_digest in unread],
        ),
    ]
    examples = {each.study.model: each.study.name for each in radiographs}
    models = {model: folder.record(name)["model"]["name"] for model, name in examples.items()}
    return Cohort(radiographs, np.array([d in sample for d in digests]), models, omissions)


def _distinct(folder: ChartFolder) -> list[tuple[Study, list[str]]]:
    """Each study that is no repeat, with every digest by which a review may name its pixels."""
    digests: dict[str, set[str]] = collections.defaultdict(set)
    for study in folder.charted():
        digests[study.repeat_of or study.name] |= study.pixel_digests
    return [(s, sorted(digests[s.name])) for s in folder.charted() if not s.repeat_of]


def _without_chart(folder: ChartFolder) -> list[Omission]:
    names = collections.defaultdict(list)
    for study in folder.studies.values():
        if study.status == "unfinished":
            names["files whose charting was interrupted"].append(study.name)
        elif study.status != "charted":
            names[f"files {study.status} ({_kind_of(study.cause)})"].append(study.name)
    return [Omission(what, names[what]) for what in sorted(names)]


def _kind_of(cause: str) -> str:
    """Without the advice, and without the details that differ from file to file."""
    cause = re.sub(r" \(.*\)|;.*", "", cause, flags=re.DOTALL)
    cause = re.sub(r"(?<=overwrite ).*", "another file", cause)
    return re.sub(r"\d+ x \d+( pixels)?", "the image", cause)


def _strays(folder: ChartFolder, reviews: ReviewCollection) -> list[str]:
    known = {digest for study in folder.charted() for digest in study.pixel_digests}
    strays = (digest for digest in reviews.digests if digest not in known)
    return sorted(str(each.path) for digest in strays for each in reviews.latest(digest))


def _votes(reviews: Iterable[Review], site: int, column: int) -> str:
    answers = {each.reader: each.findings[site, column] for each in reviews}
    return ", ".join(
        f"{reader} {'unsure' if np.isnan(answer) else 'yes' if answer else 'no'}"
        for reader, answer in sorted(answers.items())
    )
