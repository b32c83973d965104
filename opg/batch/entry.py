"""What the journal keeps of one study."""

import dataclasses
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from opg import dentition
from opg.marks import texts_by_site

CHARTED, REFUSED, NOT_READ = "charted", "refused", "not read"
UNFINISHED = "unfinished"  # until a run has charted or refused the file

FILE_GONE = "its file is gone"
FILE_REPLACED = "its file now holds another radiograph"


@dataclasses.dataclass(frozen=True)
class Entry:
    """A study: one radiograph, the file that it was last seen in, and what became of it."""

    study: str
    path: str  # absolute; stored as "" in a folder with a key
    depth: int  # how many of the path's last parts lie below the input folder
    status: str
    cause: str = ""  # why there is no chart, or the input check's objection to one
    remark: str = ""  # why the last run could not bring the chart up to date
    mirrored: bool = False  # what the user last said of the file
    file_digest: str = ""
    pixel_digests: list[str] = dataclasses.field(default_factory=list)  # the current one first
    model: str = ""
    opg_version: str = ""
    recipe: str = ""  # the decoder and the runtime; "" while a chart waits to be replaced
    # The digest of each of the study's files, by suffix: "" if it is not known, and the old and
    # the new with a space between them while the file is being replaced.
    files: dict[str, str] = dataclasses.field(default_factory=dict)

    @property
    def has_chart(self) -> bool:
        return self.status == CHARTED

    @property
    def charted_anyway(self) -> bool:
        return self.status in (CHARTED, UNFINISHED) and bool(self.cause)

    @property
    def relative_path(self) -> str:
        return relative_path(PurePath(self.path), self.depth)

    @property
    def made_from(self) -> tuple[object, ...]:
        """All that decides the chart."""
        return self.file_digest, self.mirrored, self.model, self.opg_version, self.recipe

    @property
    def pixel_digest(self) -> str:
        """Only this one tells radiographs apart: an earlier decoding may have left two blank."""
        return self.pixel_digests[0] if self.pixel_digests else ""


@dataclasses.dataclass(frozen=True)
class Overview:
    """A chart without its scores and outlines."""

    positive: dict[str, list[int]]  # FDI numbers, by finding
    doubtful: list[int]
    mirrored: bool
    charted_despite: str | None
    # Why each of `doubtful` is marked. The keys are FDI numbers as text, as JSON's must be.
    marked_because: dict[str, str] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> "Overview":
        """From the content of `<study>.json`."""
        positive: dict[str, list[int]] = {finding: [] for finding in dentition.FINDINGS}
        for each in record["findings"]:
            if each["positive"]:
                positive[each["finding"]].append(each["fdi"])
        mirrored = record["orientation"]["mirrored"]
        because = {str(fdi): text for fdi, text in texts_by_site(record).items()}
        return cls(positive, record["doubtful"], mirrored, record["charted_despite"], because)


def relative_path(path: PurePath, depth: int) -> str:
    """The part below the input folder, which reads the same whichever system stored the path."""
    return "/".join(str(path).replace("\\", "/").split("/")[-depth:])
