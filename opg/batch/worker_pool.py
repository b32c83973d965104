"""Charts several files at once."""

import concurrent.futures
import contextlib
import dataclasses
import functools
import os
import queue
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import psutil
import tqdm

from opg.batch.decoding import read_with_digests
from opg.batch.discovery import Input
from opg.batch.entry import Entry
from opg.batch.isolation import IsolatedProcess
from opg.batch.output_folder import Charted
from opg.charting.model import Model
from opg.errors import RefusalError
from opg.reading.radiograph import Radiograph
from opg.reporting import study_files
from opg.workers import usable_cores

# Threads start at once, and the networks release Python's lock. But the rest of charting holds it,
# so beyond this many workers or files, each worker is a process.
_MAX_THREAD_WORKERS, _MAX_THREAD_FILES = 2, 50
_MIN_FILES_A_PROCESS = 4  # Starting one costs about as much as charting these.
_WORKER_BYTES = 600_000_000
_MEMORY_SHARE = 0.75  # of what is free
_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM")

_Result = TypeVar("_Result")


def default_workers(files: int, cores: int, free_bytes: int) -> int:
    """One a core, as far as there are files and memory for them."""
    worthwhile = max(_MAX_THREAD_WORKERS, files // _MIN_FILES_A_PROCESS)
    return max(1, min(cores, worthwhile, int(_MEMORY_SHARE * free_bytes / _WORKER_BYTES)))


class WorkerPool:
    """Workers for so many `files`. Each is a thread that drives an isolated process."""

    def __init__(self, model: Model, files: int, workers: int | None = None) -> None:
        cores = usable_cores()
        # TensorFlow spreads one chart over the cores, or over a GPU, by itself.
        usual = default_workers(files, cores, psutil.virtual_memory().available)
        self.size = max(1, min(files, workers or (usual if model.runtime == "litert" else 1)))
        self._model = model.with_threads(max(1, min(model.threads, cores // self.size)))
        is_long = self.size > 1 and files > _MAX_THREAD_FILES and model.runtime == "litert"
        self._charts_in_processes = is_long or self.size > _MAX_THREAD_WORKERS
        if self._charts_in_processes:
            # These libraries would start a thread for every core in each worker process.
            for variable in _THREAD_VARIABLES:
                os.environ.setdefault(variable, str(self._model.threads))
        self._threads = concurrent.futures.ThreadPoolExecutor(self.size)
        self._idle: queue.LifoQueue[IsolatedProcess] = queue.LifoQueue()
        for _ in range(self.size):
            self._idle.put(IsolatedProcess())

    def submit(self, entry: Entry, chart_anyway: bool) -> concurrent.futures.Future[Charted]:
        """The result completes `entry`, with the files that it lists, or is a `RefusalError`."""
        return self._threads.submit(self._chart, entry, chart_anyway)

    def read_each(
        self, read: Callable[[Path], _Result], files: Sequence[Input], default: _Result, title: str
    ) -> list[_Result]:
        """What `read` gives for each file, or `default` for a file that is refused."""

        def attempt(file: Input) -> _Result:
            with contextlib.suppress(RefusalError), self._process() as process:
                return default if file.fault else process.call(read, file.path)
            return default

        return self._map(attempt, files, title)

    def hash_each(self, files: Sequence[Input]) -> list[str]:
        """Each file's digest, which the file then keeps."""
        return self._map(lambda file: file.digest, files, "hashing")

    def _map(
        self, function: Callable[[Input], _Result], files: Sequence[Input], title: str
    ) -> list[_Result]:
        results = self._threads.map(function, files)
        return list(tqdm.tqdm(results, title, len(files), leave=False, disable=None, delay=1))

    def close(self) -> None:
        """Waits for the files that are under way, and drops the rest."""
        self._threads.shutdown(cancel_futures=True)
        while not self._idle.empty():
            self._idle.get().close()

    def _chart(self, entry: Entry, chart_anyway: bool) -> Charted:
        model, path = self._model, Path(entry.path)
        with self._process() as process:
            if self._charts_in_processes:
                settings = model.folder, model.decoder, model.runtime, model.threads
                return process.call(_read_and_chart, path, settings, entry, chart_anyway)
            radiograph, digests = process.call(read_with_digests, path)
        return _chart(model, radiograph, digests, entry, chart_anyway)

    @contextlib.contextmanager
    def _process(self) -> Iterator[IsolatedProcess]:
        process = self._idle.get()
        try:
            yield process
        finally:
            self._idle.put(process)


_load_model = functools.cache(Model)  # once in each worker process


def _read_and_chart(
    path: Path, model_settings: tuple[Any, ...], entry: Entry, chart_anyway: bool
) -> Charted:
    return _chart(_load_model(*model_settings), *read_with_digests(path), entry, chart_anyway)


def _chart(
    model: Model, radiograph: Radiograph, digests: list[str], entry: Entry, chart_anyway: bool
) -> Charted:
    chart = model.chart(radiograph, mirrored=entry.mirrored, chart_anyway=chart_anyway)
    study = study_files.ChartedStudy(entry.study, radiograph, chart, digests[1:])
    cause = f"charted anyway, although {chart.objection}" if chart.objection else ""
    return Charted(
        dataclasses.replace(entry, cause=cause, pixel_digests=digests),
        study.record,
        {suffix: study_files.RENDERERS[suffix](study) for suffix in entry.files},
    )
