"""Seeded random samples of a folder's radiographs."""

import hashlib
import itertools
from collections.abc import Collection, Iterable

from opg.data.reviews import Sample


def draw(sample: Sample, digests: Iterable[str]) -> list[str]:
    """The sample's radiographs, in random order, from the pixel digests of all.

    The order depends on the seed and the pixels alone. It is therefore the same on every computer,
    and a larger sample begins with the smaller one.
    """

    def rank(digest: str) -> bytes:
        return hashlib.sha256(f"{sample.seed} {digest}".encode()).digest()

    return sorted(set(digests), key=rank)[: sample.size]


def randomly_reviewed(
    samples: Iterable[Sample], digests: Collection[str], finished: Collection[str]
) -> set[str]:
    """Those of the `finished` radiographs that are a simple random sample of all `digests`.

    A draw counts up to its first unfinished radiograph. Past that, the reader chose which to read.
    """
    return {
        digest
        for sample in samples
        for digest in itertools.takewhile(finished.__contains__, draw(sample, digests))
    }
