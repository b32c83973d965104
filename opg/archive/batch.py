"""Charts every input, whatever is wrong with any one of them."""

import contextlib
import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path

import tqdm

import opg
from opg.archive import discovery, naming, run_files
from opg.archive.discovery import Input
from opg.archive.journal import JOURNAL_FILE, Entry
from opg.archive.output_folder import OutputFolder, open_output_folder
from opg.archive.reader import Reader
from opg.errors import OpgError, RefusalError
from opg.inference.model import Model
from opg.reporting import study_files

FORMATS = ("csv", *study_files.RENDERERS, "coco")
DEFAULT_FORMATS = FORMATS[:-1]

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Request:
    """How to chart."""

    formats: tuple[str, ...] = DEFAULT_FORMATS
    mirrored: bool = False
    chart_anyway: bool = False
    shard: tuple[int, int] | None = None  # i of n


@dataclasses.dataclass
class Tally:
    """What a run did with its files."""

    charted: int = 0
    already_charted: int = 0
    gathered_from_shards: int = 0
    refused: int = 0
    skipped: int = 0


def chart_files(
    model: Model, paths: Sequence[Path], output_dir: Path, request: Request = Request()
) -> Tally:
    """Charts files and folders into `output_dir`. Each refusal is logged as an error."""
    found = discovery.find_inputs(paths)
    for failure in found.failures:
        _log.error("%s", failure)
    if not found.inputs:
        raise OpgError(f"no radiograph found in {', '.join(map(str, paths))}")
    inputs, every_path = found.inputs, {each.path.resolve() for each in found.inputs}
    if request.shard:
        index, count = request.shard
        inputs = inputs[index % count :: count]
        output_dir /= f"shard-{index}-of-{count}"
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(open_output_folder(output_dir, every_path))
        shards = [
            stack.enter_context(open_output_folder(journal.parent, every_path))
            for journal in sorted(output_dir.glob(f"shard-*-of-*/{JOURNAL_FILE}"))
        ]
        names = naming.name_studies(found.inputs, folder.earlier_names(found.inputs))
        reader = stack.enter_context(contextlib.closing(Reader()))
        tally = Tally(refused=len(found.failures), skipped=found.skipped)
        run = _Run(model, request, folder, shards, reader, tally)
        stack.callback(run_files.write_run_files, folder, request.formats)
        for each in tqdm.tqdm(inputs, "charting", disable=None):
            run.take(each, names[each.path])
    return tally


@dataclasses.dataclass
class _Run:
    model: Model
    request: Request
    folder: OutputFolder
    shards: list[OutputFolder]
    reader: Reader
    tally: Tally

    @property
    def _suffixes(self) -> list[str]:
        return [suffix for suffix in study_files.RENDERERS if suffix in self.request.formats]

    def take(self, file: Input, study: str) -> None:
        try:
            wanted = self._entry(file, study)
            if self._holds(self.folder, wanted):
                self.tally.already_charted += 1
            elif shard := next((each for each in self.shards if self._holds(each, wanted)), None):
                self._gather(shard, wanted)
            else:
                self._chart(file, wanted)
        except RefusalError as refusal:
            _log.error("%s: %s", file.path, refusal.cause)
            self.tally.refused += 1
            # A file that is out of reach for now, on an unplugged disk say, keeps its chart.
            if file.path.exists() or not self.folder.journal.get(study):
                self.folder.store(Entry(study, str(file.path), "refused", refusal.cause), {})

    def _entry(self, file: Input, study: str) -> Entry:
        return Entry(
            study,
            str(file.path),
            "charted",
            relative_path=file.relative_path,
            file_digest=file.digest(),
            model=self.model.description.id,
            recipe=f"{opg.__version__} {self.model.decoder} mirrored={self.request.mirrored}",
        )

    def _holds(self, folder: OutputFolder, wanted: Entry) -> bool:
        entry = folder.current_entry(wanted, self._suffixes)
        return entry is not None and (self.request.chart_anyway or not entry.cause)

    def _gather(self, shard: OutputFolder, wanted: Entry) -> None:
        entry = shard.journal.get(wanted.study)
        assert entry is not None
        contents = {s: shard.file(entry.study, s).read_bytes() for s in self._suffixes}
        self.folder.store(dataclasses.replace(entry, path=wanted.path), contents)
        self.tally.gathered_from_shards += 1

    def _chart(self, file: Input, entry: Entry) -> None:
        radiograph = self.reader.read(file.path)
        chart = self.model.chart(
            radiograph, mirrored=self.request.mirrored, chart_anyway=self.request.chart_anyway
        )
        charted = study_files.ChartedStudy(entry.study, radiograph, chart)
        entry = dataclasses.replace(
            entry,
            cause=f"charted anyway, although {chart.objection}" if chart.objection else "",
            pixel_digest=radiograph.digest,
            record=charted.record,
        )
        self.folder.store(entry, {s: study_files.RENDERERS[s](charted) for s in self._suffixes})
        self.tally.charted += 1
