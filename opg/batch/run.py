"""One run of `opg predict`: charts every input, whatever is wrong with any one of them."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import tqdm

import opg
from opg.batch import layout, run_files
from opg.batch.discovery import Found, Input, find_inputs
from opg.batch.entry import CHARTED, NOT_READ, Entry
from opg.batch.journal import read_journal
from opg.batch.key import Key, check_key
from opg.batch.output_folder import Charted, OutputFolder, open_output_folder
from opg.batch.registration import Registrar
from opg.batch.worker_pool import WorkerPool
from opg.charting.model import Model
from opg.errors import OpgError, RefusalError
from opg.reporting import study_files

FORMATS = ("csv", "json", "png", "html", "coco")
DEFAULT_FORMATS = FORMATS[:-1]

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Request:
    """How to chart."""

    formats: tuple[str, ...] = DEFAULT_FORMATS
    mirrored: bool | None = None  # None keeps what was said of each file before.
    chart_anyway: bool = False
    shard: tuple[int, int] | None = None  # i of n
    key: Path | None = None
    workers: int | None = None

    @property
    def suffixes(self) -> list[str]:
        """Of each study's own files."""
        return study_files.suffixes_for(self.formats)


@dataclasses.dataclass
class Tally:
    """What a run did with its files."""

    charted: int = 0
    already_charted: int = 0
    gathered_from_shards: int = 0
    refused: int = 0
    not_read: int = 0
    skipped: int = 0


def chart_files(
    model: Model, paths: Sequence[Path], output_dir: Path, request: Request = Request()
) -> Tally:
    """Charts files and folders into `output_dir`. Each refusal is logged as an error."""
    key = Key(request.key, output_dir) if request.key else None
    found = find_inputs(paths)
    for failure in found.failures:
        _log.error("%s", failure)
    tally = Tally(refused=len(found.failures), skipped=found.skipped)
    # Even without a radiograph there may be an archive to list, or a chart that has lost its file.
    if found.inputs or found.containers or (output_dir / layout.JOURNAL_FILE).exists():
        _chart_found(model, found, output_dir, request, key, tally)
    if not found.inputs:
        raise OpgError(f"no radiograph found in {', '.join(map(str, paths))}")
    return tally


def _chart_found(
    model: Model, found: Found, output_dir: Path, request: Request, key: Key | None, tally: Tally
) -> None:
    share, own_dir = found.inputs + found.containers, output_dir
    if request.shard:
        index, count = request.shard
        share = found.inputs[index % count :: count]
        own_dir = layout.shard_dir(output_dir, index, count)
    run_files.check_room(own_dir, request.formats)
    known = {path: _entries(path) for path in layout.journal_dirs(output_dir)}
    check_key(output_dir, itertools.chain(*known.values()), key)
    shard_dirs = [] if request.shard else [path for path in known if path != output_dir]
    # A shard ignores the other shards, so that its names do not depend on which started first.
    related = [known.get(output_dir, [])] if request.shard else [known[d] for d in shard_dirs]
    with contextlib.ExitStack() as stack:
        folder, *shards = (
            stack.enter_context(open_output_folder(d)) for d in [own_dir, *shard_dirs]
        )
        pool = WorkerPool(model, len(share), request.workers)
        registrar = Registrar(folder, itertools.chain(*related), key, pool)
        stack.callback(run_files.write_run_files, folder, request.formats)
        stack.callback(pool.close)
        names = registrar.register(found, share, request.mirrored)
        finished = _Run(model, request, folder, shards, pool, tally).take(share, names)
        for _ in tqdm.tqdm(finished, "charting", len(share), disable=None):
            pass


def _entries(folder: Path) -> list[Entry]:
    with read_journal(folder) as journal:
        return journal.entries()


@dataclasses.dataclass
class _Run:
    model: Model
    request: Request
    folder: OutputFolder
    shards: list[OutputFolder]
    pool: WorkerPool
    tally: Tally

    def take(self, files: Sequence[Input], names: Mapping[Path, str]) -> Iterator[None]:
        """Finishes the files in order, while the workers are at the next few."""
        begun: collections.deque[tuple[Input, Callable[[], None]]] = collections.deque()
        for place, file in enumerate(files, 1):
            begun.append((file, self._begin(file, self.folder.entries[names[file.path]])))
            while len(begun) > (2 * self.pool.size if place < len(files) else 0):
                earliest, finish = begun.popleft()
                try:
                    finish()
                except RefusalError as refusal:
                    self._refuse(earliest, names[earliest.path], refusal.cause)
                yield

    def _begin(self, file: Input, entry: Entry) -> Callable[[], None]:
        """Gives what is left to do for the file."""
        if file.fault:
            return functools.partial(self._refuse, file, entry.study, file.fault)
        wanted = self._wanted(file, entry)
        if self.folder.holds(_with_files(wanted, self.request.suffixes)):
            self.tally.already_charted += 1
            return lambda: None
        chart_anyway = self.request.chart_anyway or entry.charted_anyway
        for shard in self.shards:
            charted = shard.load(wanted) if shard.holds(wanted) else None
            if charted and (chart_anyway or not charted.entry.charted_anyway):
                return functools.partial(self._gather, charted)
        return functools.partial(self._store, self.pool.submit(wanted, chart_anyway).result)

    def _wanted(self, file: Input, entry: Entry) -> Entry:
        """The entry of the chart to be made. Files of earlier formats are brought up to date."""
        wanted = dataclasses.replace(
            entry,
            status=CHARTED,
            file_digest=file.digest,
            model=self.model.description.id,
            opg_version=opg.__version__,
            recipe=f"{self.model.decoder} {self.model.runtime}",
        )
        return _with_files(wanted, [*self.request.suffixes, *entry.files])

    def _gather(self, charted: Charted) -> None:
        self.folder.store(charted)
        self.tally.gathered_from_shards += 1

    def _store(self, charted: Callable[[], Charted]) -> None:
        self.folder.store(charted())
        self.tally.charted += 1

    def _refuse(self, file: Input, study: str, cause: str) -> None:
        source = study if self.request.key else file.path
        cause = _without_path(cause, file.path) if self.request.key else cause
        if file.is_container:
            _log.warning("%s: not read: %s", source, cause)
            self.tally.not_read += 1
            self.folder.refuse(study, cause, file.digest, NOT_READ)
            return
        kept = "; its earlier chart is kept" if self.folder.entries[study].has_chart else ""
        _log.error("%s: %s%s", source, cause, kept)
        self.tally.refused += 1
        self.folder.refuse(study, cause, file.digest)


def _with_files(entry: Entry, suffixes: Sequence[str]) -> Entry:
    return dataclasses.replace(entry, files=dict.fromkeys(suffixes, ""))


def _without_path(cause: str, path: Path) -> str:
    """A decoder's own message may quote the path, plainly or as Python prints it."""
    for spelling in str(path), repr(str(path))[1:-1], path.as_posix():
        cause = cause.replace(spelling, "the file")
    return cause
