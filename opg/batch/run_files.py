"""The files that cover every study of a chart folder, whichever run charted it."""

import itertools
import logging
from collections.abc import Callable, Collection
from pathlib import Path

from opg.batch import layout
from opg.batch.chart_folder import ChartFolder
from opg.batch.journal import read_journal
from opg.batch.output_folder import OutputFolder, is_unchanged
from opg.errors import OpgError
from opg.files import file_digest, write_json, write_parts
from opg.reporting import coco, index, records
from opg.tables import write_table

_STATUS_HEADER = ("path", "study", "status", "cause", "repeat_of", "model", "opg_version")

_log = logging.getLogger(__name__)


def check_room(path: Path, formats: Collection[str]) -> None:
    """Refuses a folder in which a run would overwrite a file that opg did not write."""
    if (path / "studies.csv").exists():
        raise OpgError(
            f"{path} is a dataset, whose labels would be overwritten; choose another --output_dir"
        )
    written: Collection[str] = ()
    if (path / layout.JOURNAL_FILE).exists():
        with read_journal(path) as journal:
            written = journal.run_files()
    for name in _asked_for(formats):
        if name not in written and (path / name).exists():
            raise OpgError(
                f"{path / name} would be overwritten; move it, or choose another --output_dir"
            )


def write_run_files(folder: OutputFolder, formats: Collection[str]) -> None:
    """Writes those asked for, and brings up to date any that an earlier run wrote."""
    charts, written = ChartFolder(folder.path), folder.journal.run_files()
    for name, write in _WRITERS.items():
        path = folder.path / name
        is_ours = name in written and is_unchanged(path, written[name])
        if not is_ours and name not in _asked_for(formats):
            continue
        if not is_ours and path.exists():
            _set_aside(path)
        folder.journal.put_run_file(name, "")  # so that a run killed here knows it for its own
        try:
            write(path, charts)
        finally:
            folder.journal.put_run_file(name, file_digest(path) if path.is_file() else "none")


def _asked_for(formats: Collection[str]) -> list[str]:
    return [name for name, asker in layout.RUN_FILES.items() if asker in (None, *formats)]


def _set_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in itertools.count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    _log.warning("%s had been edited, and is now %s", path, kept.name)


def _write_status(path: Path, charts: ChartFolder) -> None:
    rows = (
        [str(s.path or ""), s.name, s.status, s.cause, s.repeat_of, s.model, s.opg_version]
        for s in charts.studies.values()
    )
    write_table(path, _STATUS_HEADER, rows)


def _write_findings(path: Path, charts: ChartFolder) -> None:
    rows = (row for s in charts.charted() for row in records.findings_rows(charts.record(s.name)))
    write_table(path, records.FINDINGS_HEADER, rows)


def _write_marks(path: Path, charts: ChartFolder) -> None:
    rows = (row for s in charts.charted() for row in records.marks_rows(charts.record(s.name)))
    write_table(path, records.MARKS_HEADER, rows)


def _write_coco(path: Path, charts: ChartFolder) -> None:
    # The outlines of a replaced study would be laid on the radiograph that took its place.
    studies = [study for study in charts.charted() if not study.replaced]
    parts = coco.coco_parts(
        lambda: ((s.relative_path or s.name, charts.record(s.name)) for s in studies)
    )
    write_parts(path, parts)


_WRITERS: dict[str, Callable[[Path, ChartFolder], None]] = {
    layout.STATUS_FILE: _write_status,
    layout.FINDINGS_FILE: _write_findings,
    layout.MARKS_FILE: _write_marks,
    layout.INDEX_FILE: lambda path, charts: write_parts(path, index.render_index(charts)),
    layout.COCO_FILE: _write_coco,
    layout.CVAT_LABELS_FILE: lambda path, charts: write_json(path, coco.cvat_labels()),
}
