"""Draws examples in several processes, since imgaug holds Python's lock."""

import collections
import concurrent.futures
import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator

import cv2

from opg.training.examples import Example, Examples
from opg.workers import worker_pool

_worker_examples: Examples


@contextlib.contextmanager
def example_stream(
    examples: Examples, workers: int
) -> Iterator[Callable[[Iterable[int]], Iterator[Example]]]:
    """A function from indices to their examples, in order. With 0 workers they are drawn here."""
    if not workers:
        yield functools.partial(map, examples)
        return
    with worker_pool(workers, _adopt, examples) as pool:
        yield functools.partial(_in_order, pool, 2 * workers)


def _in_order(
    pool: concurrent.futures.Executor, ahead: int, indices: Iterable[int]
) -> Iterator[Example]:
    pending: collections.deque[concurrent.futures.Future[Example]] = collections.deque()
    for index in indices:
        pending.append(pool.submit(_draw, index))
        if len(pending) > ahead:
            yield pending.popleft().result()
    yield from (future.result() for future in pending)


def _adopt(examples: Examples) -> None:
    global _worker_examples
    _worker_examples = examples
    cv2.setNumThreads(1)


def _draw(index: int) -> Example:
    return _worker_examples(index)
