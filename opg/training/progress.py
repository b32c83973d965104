"""Progress for a terminal and for a log file, in which a progress bar does not show."""

import datetime
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import tqdm

SECONDS_A_LINE = 120

_Item = TypeVar("_Item")
_log = logging.getLogger(__name__)


def logged(
    items: Sequence[_Item], name: str, done_before: int = 0, status: Callable[[], str] = str
) -> Iterator[_Item]:
    """Gives `items`, and logs every few minutes how many are done, `status` and the time left."""
    total, start = done_before + len(items), time.monotonic()
    last_line = start
    bar = tqdm.tqdm(items, name, total=total, initial=done_before, disable=None, leave=False)
    for done, item in enumerate(bar, 1):
        yield item
        bar.set_postfix_str(status(), refresh=False)
        if (now := time.monotonic()) - last_line >= SECONDS_A_LINE:
            left = datetime.timedelta(seconds=round((now - start) / done * (len(items) - done)))
            parts = f"{name} {done_before + done} of {total}", status(), f"{left} left"
            _log.info("%s", ", ".join(filter(None, parts)))
            last_line = now
