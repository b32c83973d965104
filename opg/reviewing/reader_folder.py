"""`CHARTS/reviews/NAME`: the files that `opg review` writes for one reader."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import filelock

from opg import dentition
from opg.data.reviews import Review, review_record
from opg.errors import UsageError
from opg.files import write_json, write_whole
from opg.reviewing.collection import MODEL_NAME, reader_key

NOTATIONS = tuple(dentition.notations(dentition.SITES[0]))
_NOTATION_FILE = ".notation"
_MAX_NAME = 60  # characters, of a reader and of the study in a file's name
# What a folder's name may not be, or hold, on Windows.
_UNFIT_NAME = re.compile(
    r'[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE
)


class ReaderFolder:
    """It is made at the first save."""

    def __init__(self, reviews_dir: Path, reader: str) -> None:
        if reader_key(reader) == MODEL_NAME:
            raise UsageError(f"--reader cannot be {reader!r}, which the tables call the model")
        if _UNFIT_NAME.search(reader) or not reader.isprintable() or len(reader) > _MAX_NAME:
            raise UsageError(f"--reader must be a short name that a folder can have: {reader!r}")
        self.path = reviews_dir / reader

    def file(self, study: str, pixel_digest: str, settles: bool) -> Path:
        """The digest keeps apart studies whose names differ only in what is left out here."""
        stem = re.sub(r"[^\w-]+", "_", study).encode()[-_MAX_NAME:].decode(errors="ignore")
        kind = "settlement" if settles else "review"
        return self.path / f"{stem}_{pixel_digest[:12]}.{kind}.json"

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps out any other `opg review` of this reader."""
        self.path.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self.path / ".lock", timeout=30):
            yield

    def write(self, review: Review) -> None:
        write_json(review.path, review_record(review), indent=None, durable=True)

    def notation(self) -> str:
        file = self.path / _NOTATION_FILE
        chosen = file.read_text(encoding="utf-8", errors="replace") if file.is_file() else None
        return chosen if chosen in NOTATIONS else NOTATIONS[0]

    def set_notation(self, notation: str) -> None:
        with self.locked():
            write_whole(self.path / _NOTATION_FILE, notation)
