"""A pool of the frozen layers' outputs on disk, which runs of the third stage can share."""

import dataclasses
import io
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from opg.files import write_whole
from opg.training import progress
from opg.training.distribution import cluster
from opg.training.examples import Example, Examples, shuffled_index
from opg.training.loop import Tensors


@dataclasses.dataclass(frozen=True)
class Pool:
    """`Examples` that go through the pool's entries once an epoch, in an order of their own."""

    folder: Path
    size: int
    seed: int

    def __call__(self, index: int) -> Example:
        with np.load(self._path(shuffled_index(self.seed, index, self.size))) as arrays:
            return dict(arrays)

    def fill(
        self,
        indices: range,
        prepare_examples: Callable[[Sequence[int]], Examples],
        build_layers: Callable[[], Callable[[Tensors], Tensors]],
    ) -> None:
        """Computes the entries that `indices` need and that no earlier run has left."""
        # Any two epochs' worth of indices span a whole one.
        needed = {shuffled_index(self.seed, index, self.size) for index in indices[: 2 * self.size]}
        lacking = sorted(entry for entry in needed if not self._path(entry).exists())
        if lacking and not cluster.is_chief():
            cluster.wait_for(self._path(lacking[-1]))
        elif lacking:
            examples = prepare_examples(lacking)
            layers = tf.function(build_layers(), autograph=False)
            for entry in progress.logged(lacking, "weak_supervision: pooled example"):
                outputs = layers({name: array[None] for name, array in examples(entry).items()})
                content = io.BytesIO()
                np.savez(content, **{name: batch[0] for name, batch in outputs.items()})
                write_whole(self._path(entry), content.getvalue())

    def _path(self, entry: int) -> Path:
        return self.folder / f"{entry}.npz"
