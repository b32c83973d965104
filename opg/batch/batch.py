"""Charts every input, whatever is wrong with any one of them."""

import collections
import contextlib
import dataclasses
import functools
import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import tqdm

import opg
from opg.batch import discovery, naming, run_files
from opg.batch.discovery import Input
from opg.batch.journal import JOURNAL_FILE, Entry
from opg.batch.output_folder import OutputFolder, open_output_folder
from opg.batch.worker_pool import Charted, WorkerPool
from opg.charting.model import Model
from opg.errors import OpgError, RefusalError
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

    @property
    def suffixes(self) -> list[str]:
        """Of each study's own files."""
        return [suffix for suffix in study_files.RENDERERS if suffix in self.formats]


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
        stack.callback(run_files.write_run_files, folder, request.formats)
        workshop = WorkerPool(
            model, len(inputs), request.suffixes, request.mirrored, request.chart_anyway
        )
        stack.callback(workshop.close)
        tally = Tally(refused=len(found.failures), skipped=found.skipped)
        finished = _Run(model, request, folder, shards, workshop, tally).take(inputs, names)
        for _ in tqdm.tqdm(finished, "charting", len(inputs), disable=None):
            pass
    return tally


@dataclasses.dataclass
class _Run:
    model: Model
    request: Request
    folder: OutputFolder
    shards: list[OutputFolder]
    workshop: WorkerPool
    tally: Tally

    def take(self, inputs: Sequence[Input], names: dict[Path, str]) -> Iterator[None]:
        """Finishes the files in order, while the workshop is at the next few."""
        begun: collections.deque[tuple[Input, Callable[[], None]]] = collections.deque()
        for place, file in enumerate(inputs, 1):
            with self._refusing(file, names[file.path]):
                begun.append((file, self._begin(file, names[file.path])))
            while len(begun) > (2 * self.workshop.size if place < len(inputs) else 0):
                earliest, finish = begun.popleft()
                with self._refusing(earliest, names[earliest.path]):
                    finish()
                yield

    @contextlib.contextmanager
    def _refusing(self, file: Input, study: str) -> Iterator[None]:
        try:
            yield
        except RefusalError as refusal:
            _log.error("%s: %s", file.path, refusal.cause)
            self.tally.refused += 1
            # A file that is out of reach for now, on an unplugged disk say, keeps its chart.
            if file.path.exists() or not self.folder.journal.get(study):
                self.folder.store(Entry(study, str(file.path), "refused", refusal.cause), {})

    def _begin(self, file: Input, study: str) -> Callable[[], None]:
        """Gives what is left to do for the file."""
        wanted = self._entry(file, study)
        if self._held(self.folder, wanted):
            self.tally.already_charted += 1
            return lambda: None
        for shard in self.shards:
            if entry := self._held(shard, wanted):
                return functools.partial(self._gather, shard, entry, wanted.path)
        return functools.partial(self._store, self.workshop.submit(file.path, wanted).result)

    def _entry(self, file: Input, study: str) -> Entry:
        way = self.model.decoder, self.model.runtime, f"mirrored={self.request.mirrored}"
        return Entry(
            study,
            str(file.path),
            "charted",
            relative_path=file.relative_path,
            file_digest=file.digest(),
            model=self.model.description.id,
            recipe=" ".join([opg.__version__, *way]),
        )

    def _held(self, folder: OutputFolder, wanted: Entry) -> Entry | None:
        entry = folder.current_entry(wanted, self.request.suffixes)
        return entry if entry and (self.request.chart_anyway or not entry.cause) else None

    def _gather(self, shard: OutputFolder, entry: Entry, path: str) -> None:
        contents = {s: shard.file(entry.study, s).read_bytes() for s in self.request.suffixes}
        self.folder.store(dataclasses.replace(entry, path=path), contents)
        self.tally.gathered_from_shards += 1

    def _store(self, charted: Callable[[], Charted]) -> None:
        self.folder.store(*charted())
        self.tally.charted += 1
