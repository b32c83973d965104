"""Silences libraries in C and C++, which write to stderr whatever Python's log level is."""

import contextlib
import os
import sys
from collections.abc import Iterator


def silence_stderr() -> None:
    """Discards all that this process writes to stderr from now on."""
    sys.stderr.flush()
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    os.close(nowhere)


@contextlib.contextmanager
def silenced_stderr() -> Iterator[None]:
    """As `silence_stderr`, until the block ends."""
    kept = os.dup(2)
    try:
        silence_stderr()
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
