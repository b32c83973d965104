"""The files that cover every study of an output folder, whichever run charted it."""

from collections.abc import Collection, Iterable, Iterator

from opg.batch.journal import Entry
from opg.batch.output_folder import OutputFolder
from opg.files import write_parts
from opg.reporting import coco, index, records
from opg.tables import write_table

_STATUS_HEADER = ("path", "study", "status", "cause", "repeat_of", "model")


def write_run_files(folder: OutputFolder, formats: Collection[str]) -> None:
    """Writes those asked for, and brings up to date any that an earlier run wrote."""
    journal = folder.journal

    def charted() -> Iterator[Entry]:
        return (entry for entry in journal if entry.status == "charted")

    write_table(folder.path / "status.csv", _STATUS_HEADER, _status_rows(journal))
    if "csv" in formats or (folder.path / "findings.csv").exists():
        rows = (row for entry in charted() for row in records.findings_rows(entry.record))
        write_table(folder.path / "findings.csv", records.FINDINGS_HEADER, rows)
    if "html" in formats or (folder.path / "index.html").exists():
        lines = [index.summarize(entry.record, "html" in entry.suffixes) for entry in charted()]
        refusals = [(entry.study, entry.cause) for entry in journal if entry.status == "refused"]
        write_parts(folder.path / "index.html", index.render_index(lines, refusals))
    if "coco" in formats or (folder.path / "predictions.coco.json").exists():
        parts = coco.coco_parts(lambda: ((e.relative_path, e.record) for e in charted()))
        write_parts(folder.path / "predictions.coco.json", parts)


def _status_rows(entries: Iterable[Entry]) -> Iterator[list[str]]:
    first_with: dict[str, str] = {}
    for entry in entries:
        first = first_with.setdefault(entry.pixel_digest or entry.study, entry.study)
        repeat_of = "" if first == entry.study else first
        yield [entry.path, entry.study, entry.status, entry.cause, repeat_of, entry.model]
