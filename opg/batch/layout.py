"""The names in a chart folder that belong to no single study."""

from pathlib import Path

JOURNAL_FILE = ".opg-journal.sqlite"
REVIEWS_DIR = "reviews"

STATUS_FILE = "status.csv"
FINDINGS_FILE = "findings.csv"
MARKS_FILE = "marks.csv"
INDEX_FILE = "index.html"
COCO_FILE = "predictions.coco.json"
CVAT_LABELS_FILE = "predictions.labels.json"
# The files that cover the whole folder, each with the format that asks for it. None is always.
RUN_FILES = {
    STATUS_FILE: None,
    FINDINGS_FILE: "csv",
    MARKS_FILE: "csv",
    INDEX_FILE: "html",
    COCO_FILE: "coco",
    CVAT_LABELS_FILE: "coco",
}

SHARD_DIRS = "shard-*-of-*"


def shard_dir(folder: Path, index: int, count: int) -> Path:
    return folder / f"shard-{index}-of-{count}"


def journal_dirs(folder: Path) -> list[Path]:
    """The folder's shards and the folder itself, as far as a run has written to them."""
    candidates = [*sorted(folder.glob(SHARD_DIRS)), folder]
    return [path for path in candidates if (path / JOURNAL_FILE).is_file()]


def study_file(folder: Path, study: str, suffix: str) -> Path:
    return folder / f"{study}.{suffix}"
