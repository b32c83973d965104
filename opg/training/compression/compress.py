"""Low-rank compression: each convolution becomes two thin ones, and the network trains on."""

import contextlib
import dataclasses
import hashlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras

from opg.config import NetworkSettings
from opg.files import write_whole
from opg.modeling import low_rank, weights
from opg.training import loop
from opg.training.compression import ranks
from opg.training.distribution import feed
from opg.training.launch import Launch

_MEASURED_STEPS = 80
_RECOVERY_STEPS, _RECOVERY_RATE = 1 / 4, 1 / 3  # as shares of the stage's own
_MAX_MEASURED_PIXELS = 8000  # Of a larger map, every fourth pixel is measured.

_log = logging.getLogger(__name__)


def compress_network(
    stage: loop.Stage, settings: NetworkSettings, steps: int, stage_dir: Path, launch: Launch
) -> None:
    """Changes a network that is under no strategy, and has made `steps` steps of `stage`."""
    # The stage may be taken further, so these checkpoints go by the weights that they began with.
    digest = hashlib.sha256(weights.serialize_weights(stage.network)).hexdigest()
    folder = stage_dir / f"factored-{digest[:8]}"
    start = folder / "start.safetensors"
    _log.info("%s: compressing its convolutions, and training on", stage.name)
    if not start.exists():
        layers = low_rank.square_convolutions(stage.network)
        usages = _measure(stage, layers, range(min(steps, _MEASURED_STEPS)))
        chosen = ranks.choose_factors(usages, settings.kept_work)
        for layer, pair in zip(layers, chosen, strict=True):
            if pair:
                low_rank.set_factors(layer, *pair)
        write_whole(start, weights.serialize_weights(stage.network))
    weights.load_weights(stage.network, start)
    schedule = dataclasses.replace(
        settings,
        steps=round(steps * _RECOVERY_STEPS),
        learning_rate=settings.learning_rate * _RECOVERY_RATE,
        cosine_decay=True,
    )
    recovery = dataclasses.replace(
        stage,
        schedule=schedule,
        variables=stage.network.trainable_variables,
        frozen_norm_share=1,
    )
    unlimited = dataclasses.replace(launch, max_steps=None)  # `steps` has that limit in it.
    loop.train_stage(recovery, tf.distribute.get_strategy(), folder, unlimited)


def _measure(
    stage: loop.Stage, layers: Sequence[tf_keras.layers.Conv2D], steps: range
) -> list[ranks.Usage]:
    pixels = [0] * len(layers)

    @tf.function(autograph=False)
    def moments(batch: loop.Tensors) -> tuple[list[tf.Tensor], list[tf.Tensor]]:
        with _recording_calls(layers) as calls, tf.GradientTape() as tape:
            loss = stage.losses(batch)["total_loss"]
        gradients = tape.gradient(loss, [y for *_, y in calls], unconnected_gradients="zero")
        columns, rows = [0] * len(layers), [0] * len(layers)
        for (n, x, y), gradient in zip(calls, gradients, strict=True):  # The RPN has several.
            side, count = layers[n].kernel_size[0], y.shape[:3].num_elements()
            pixels[n] += count
            columns[n] += count * _second_moments(x, side, 1)
            # A column's first product goes to the output pixel on its right.
            rows[n] += count * _second_moments(gradient[:, :, ::-1], 1, side)
        # Each batch counts alike, or the few with wrong labels would decide.
        norm = sum(tf.linalg.trace(each) for each in rows) + 1e-30
        return [c / n for c, n in zip(columns, pixels, strict=True)], [r / norm for r in rows]

    sums = [np.zeros((), np.float32)] * len(layers), [np.zeros((), np.float32)] * len(layers)
    source = stage.prepare_examples, stage.schedule.batch_size, steps
    with (
        feed.distributed_batches(tf.distribute.get_strategy(), *source, workers=0) as batches,
        loop.frozen_batch_norm(stage.network),
    ):
        for batch in batches:
            sums = tf.nest.map_structure(np.add, sums, moments(batch))
    return [
        ranks.Usage(layer.kernel.numpy(), layer.strides[0], count, columns, rows)
        for layer, count, columns, rows in zip(layers, pixels, *sums, strict=True)
    ]


@contextlib.contextmanager
def _recording_calls(
    layers: Sequence[tf_keras.layers.Conv2D],
) -> Iterator[list[tuple[int, tf.Tensor, tf.Tensor]]]:
    """Gathers the index, input and output of each call of one of `layers`."""
    calls = []

    def watch(index: int) -> None:
        convolve = layers[index].convolution_op

        def noted(features: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
            calls.append((index, features, convolve(features, kernel)))
            return calls[-1][-1]

        layers[index].convolution_op = noted

    for index in range(len(layers)):
        watch(index)
    yield calls
    for layer in layers:
        del layer.convolution_op


def _second_moments(features: tf.Tensor, height: int, width: int) -> tf.Tensor:
    step = 2 if features.shape[:3].num_elements() > _MAX_MEASURED_PIXELS else 1
    patches = tf.image.extract_patches(
        tf.cast(features, tf.float32), [1, height, width, 1], [1, step, step, 1], [1] * 4, "SAME"
    )
    patches = tf.reshape(patches, [-1, patches.shape[-1]])
    return tf.matmul(patches, patches, transpose_a=True) / patches.shape[0]
