"""Works on files in a process of their own, so that one that crashes a decoder is only refused."""

import concurrent.futures
import os
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from opg.errors import RefusalError
from opg.stderr import silence_stderr
from opg.workers import worker_pool

_SECONDS_A_FILE = 120  # The largest image that we accept takes a few.

_Result = TypeVar("_Result")


class IsolatedProcess:
    """Starts at the first file, and again after a crash."""

    def __init__(self) -> None:
        self._pool: concurrent.futures.Executor | None = None
        self.pid = 0

    def call(self, function: Callable[..., _Result], path: Path, *arguments: Any) -> _Result:
        """`function(path, *arguments)`, or a `RefusalError` if that crashes or hangs."""
        if self._pool is None:
            # Decoders written in C print their own complaints, which a refusal makes needless.
            self._pool = worker_pool(1, silence_stderr)
            self.pid = self._pool.submit(os.getpid).result()
        try:
            return self._pool.submit(function, path, *arguments).result(_SECONDS_A_FILE)
        except concurrent.futures.TimeoutError:
            os.kill(self.pid, signal.SIGTERM)
            cause = f"its decoder did not finish in {_SECONDS_A_FILE} seconds"
        except (concurrent.futures.BrokenExecutor, MemoryError):
            cause = "it crashed its decoder: it is damaged, or memory ran out"
        self.close()
        raise RefusalError(path, cause)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None
