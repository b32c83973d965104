"""Silences libraries in C and C++, which write to stderr whatever Python's log level is."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator

_SWAPPING = threading.RLock()  # Two threads' swaps could leave stderr silenced for good.


def silence_stderr() -> None:
    """Discards all that this process writes to stderr from now on."""
    sys.stderr.flush()
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    os.close(nowhere)


@contextlib.contextmanager
def silenced_stderr() -> Iterator[None]:
    """As `silence_stderr`, until the block ends."""
    if sys.__stderr__ is None:  # as under Windows's pythonw
        yield
        return
    with _SWAPPING:
        kept = os.dup(2)
        try:
            silence_stderr()
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)
