"""Charts two files at once. The networks and the decoders let go of Python's lock."""

import concurrent.futures
import dataclasses
import queue
from collections.abc import Sequence
from pathlib import Path

from opg.batch.journal import Entry
from opg.batch.reader import Reader
from opg.charting.model import Model
from opg.reporting import study_files

_MOST_AT_ONCE = (
    2  # Each holds a quarter of a gigabyte, so further cores go to the networks' threads.
)

# A study's journal entry, and the contents of its files by suffix.
Charted = tuple[Entry, dict[str, bytes]]


class WorkerPool:
    """A few threads, each with a reader and a share of the model's cores, for `files` files."""

    def __init__(
        self, model: Model, files: int, suffixes: Sequence[str], mirrored: bool, chart_anyway: bool
    ) -> None:
        self.size = (
            max(1, min(files, model.threads, _MOST_AT_ONCE)) if model.runtime == "litert" else 1
        )
        self._model = model.with_threads(model.threads // self.size)
        self._suffixes, self._mirrored, self._chart_anyway = suffixes, mirrored, chart_anyway
        self._pool = concurrent.futures.ThreadPoolExecutor(self.size)
        self._readers: queue.LifoQueue[Reader] = queue.LifoQueue()
        for _ in range(self.size):
            self._readers.put(Reader())

    def submit(self, path: Path, entry: Entry) -> concurrent.futures.Future[Charted]:
        """The result completes `entry`, or is a `RefusalError`."""
        return self._pool.submit(self._chart, path, entry)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        while not self._readers.empty():
            self._readers.get().close()

    def _chart(self, path: Path, entry: Entry) -> Charted:
        reader = self._readers.get()
        try:
            radiograph = reader.read(path)
        finally:
            self._readers.put(reader)
        chart = self._model.chart(
            radiograph, mirrored=self._mirrored, chart_anyway=self._chart_anyway
        )
        charted = study_files.ChartedStudy(entry.study, radiograph, chart)
        entry = dataclasses.replace(
            entry,
            cause=f"charted anyway, although {chart.objection}" if chart.objection else "",
            pixel_digest=radiograph.digest,
            record=charted.record,
        )
        return entry, {suffix: study_files.RENDERERS[suffix](charted) for suffix in self._suffixes}
