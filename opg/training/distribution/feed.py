"""Feeds a stage's examples to its replicas."""

import contextlib
import os
from collections.abc import Callable, Iterator

import tensorflow as tf

from opg.training.distribution.parallel import example_stream
from opg.training.examples import Examples

_WORKERS_A_GPU = 4


@contextlib.contextmanager
def distributed_batches(
    strategy: tf.distribute.Strategy,
    prepare_examples: Callable[[range], Examples],
    batch_size: int,
    steps: range,
    workers: int | None,
) -> Iterator[Iterator[dict[str, tf.Tensor]]]:
    """One batch for each of `steps`, of which each replica gets its own share."""
    replicas = strategy.num_replicas_in_sync
    share = -(-batch_size // replicas)
    first = steps.start * share * replicas
    examples = prepare_examples(range(first, steps.stop * share * replicas))
    signature = {name: tf.TensorSpec(a.shape, a.dtype) for name, a in examples(first).items()}

    def indices(context: tf.distribute.InputContext) -> Iterator[int]:
        ours = share * replicas // context.num_input_pipelines
        for step in steps:
            start = step * share * replicas + context.input_pipeline_id * ours
            yield from range(start, start + ours)

    with example_stream(examples, _default_workers() if workers is None else workers) as draw:

        def dataset(context: tf.distribute.InputContext) -> tf.data.Dataset:
            stream = tf.data.Dataset.from_generator(
                lambda: draw(indices(context)), output_signature=signature
            )
            return stream.batch(share, drop_remainder=True).prefetch(2 * replicas)

        yield iter(strategy.distribute_datasets_from_function(dataset))


def _default_workers() -> int:
    """None on a CPU, whose cores the networks need."""
    gpus = len(tf.config.list_physical_devices("GPU"))
    return min(_WORKERS_A_GPU * gpus, (os.cpu_count() or 1) - 1)
