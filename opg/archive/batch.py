"""Charts every input, whatever is wrong with any one of them."""

import dataclasses
import hashlib
import json
import logging
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import tqdm

import opg
from opg.archive import discovery, naming
from opg.archive.journal import Entry
from opg.archive.output_folder import OutputFolder, open_output_folder
from opg.chart import Chart
from opg.errors import OpgError, RefusalError
from opg.inference.model import Model
from opg.radiograph import Radiograph, read_radiograph
from opg.reporting import overlay, records

_Renderer = Callable[[str, Radiograph, Chart], bytes]
_STUDY_FILES: dict[str, _Renderer] = {
    "json": lambda study, _, chart: json.dumps(records.chart_record(study, chart)).encode(),
    "png": lambda _, radiograph, chart: overlay.encode_overlay(
        overlay.draw_overlay(radiograph.pixels, chart)
    ),
}
FORMATS = ("csv", *_STUDY_FILES)

_log = logging.getLogger(__name__)


@dataclasses.dataclass
class Tally:
    """What a run did with its files."""

    charted: int = 0
    already_charted: int = 0
    refused: int = 0
    skipped: int = 0


def chart_files(
    model: Model, paths: Sequence[Path], output_dir: Path, formats: Collection[str] = FORMATS
) -> Tally:
    """Charts files and folders into `output_dir`. Each refusal is logged as an error."""
    found = discovery.find_inputs(paths)
    for failure in found.failures:
        _log.error("%s", failure)
    if not found.inputs:
        raise OpgError(f"no radiograph found in {', '.join(map(str, paths))}")
    tally = Tally(refused=len(found.failures), skipped=found.skipped)
    suffixes = [suffix for suffix in _STUDY_FILES if suffix in formats]
    with open_output_folder(output_dir, [each.path for each in found.inputs]) as folder:
        names = naming.name_studies(found.inputs, _earlier_names(folder, found.inputs))
        try:
            for path, study in tqdm.tqdm(names.items(), "charting", disable=None):
                _chart_file(model, path, study, folder, suffixes, tally)
        finally:
            folder.write_tables("csv" in formats)
    return tally


def _earlier_names(folder: OutputFolder, inputs: Sequence[discovery.Input]) -> dict[Path, str]:
    """The studies already in the folder, by file. One whose file was moved follows it."""
    names, gone = {}, {}
    for entry in folder.journal:
        names[Path(entry.path)] = entry.study
        if entry.file_digest and not Path(entry.path).exists():
            gone[entry.study] = entry.file_digest, Path(entry.path)
    for path, study in naming.name_studies(inputs, {}).items() if gone else ():
        if (
            study in gone
            and path not in names
            and path.is_file()
            and _digest(path) == gone[study][0]
        ):
            names[path] = names.pop(gone[study][1])
            entry = folder.journal.get(study) or entry
            folder.journal.put(dataclasses.replace(entry, path=str(path)))
    return names


def _chart_file(
    model: Model, path: Path, study: str, folder: OutputFolder, suffixes: list[str], tally: Tally
) -> None:
    try:
        entry = Entry(
            study,
            str(path),
            "charted",
            file_digest=_digest(path),
            model=model.description.id,
            recipe=f"{opg.__version__} {model.decoder}",
        )
        if folder.is_current(entry, suffixes):
            tally.already_charted += 1
            return
        radiograph = read_radiograph(path)
        chart = model.chart(radiograph)
        entry = dataclasses.replace(
            entry,
            pixel_digest=hashlib.sha256(radiograph.pixels.tobytes()).hexdigest(),
            findings=[vars(finding) for finding in chart.findings()],
        )
        folder.store(entry, {s: _STUDY_FILES[s](study, radiograph, chart) for s in suffixes})
        tally.charted += 1
    except RefusalError as refusal:
        _log.error("%s: %s", path, refusal.cause)
        tally.refused += 1
        # A file that is out of reach for now, on an unplugged disk say, keeps its chart.
        if path.exists() or not folder.journal.get(study):
            folder.store(Entry(study, str(path), "refused", refusal.cause), {})


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    try:
        if path.exists() and not path.is_file():
            raise RefusalError(path, "not an ordinary file")
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    except OSError as error:
        raise RefusalError(path, str(error.strerror)) from error
    return digest.hexdigest()
