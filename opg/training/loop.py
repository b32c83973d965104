"""The one loop that trains every stage."""

import collections
import contextlib
import dataclasses
import logging
import math
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import tensorflow as tf
import tf_keras

from opg.config import Schedule
from opg.errors import OpgError
from opg.training import progress
from opg.training.distribution import feed
from opg.training.distribution.cluster import is_chief
from opg.training.examples import Examples
from opg.training.launch import Launch
from opg.training.run_folder import saved_step

Tensors = dict[str, tf.Tensor]

_log = logging.getLogger(__name__)
_STEPS_A_SUMMARY = 10  # A summary holds the means of these steps.


@dataclasses.dataclass(frozen=True)
class Stage:
    """What the loop needs to know of a stage."""

    name: str
    schedule: Schedule
    network: tf_keras.layers.Layer
    variables: Sequence[tf.Variable]  # those that the stage changes
    frozen_norm_share: float  # the last share of the steps, in which batch norm does not learn
    # From the indices that will be asked for. Called only if there are steps left, as it is slow.
    prepare_examples: Callable[[range], Examples]
    # A replica's batch to its losses. `total_loss` is minimised, and all are logged.
    losses: Callable[[Tensors], Tensors]


def learning_rate(schedule: Schedule, step: int) -> float:
    """The rate of the step that follows `step` finished ones."""
    rate = schedule.learning_rate * min(1, (step + 1) / (schedule.warmup_steps + 1))
    if schedule.cosine_decay:
        rate *= (1 + math.cos(math.pi * step / schedule.steps)) / 2
    return rate


def train_stage(
    stage: Stage, strategy: tf.distribute.Strategy, stage_dir: Path, launch: Launch
) -> None:
    """Trains on from the last checkpoint in `stage_dir`."""
    with strategy.scope():
        optimizer = _optimizer(stage.schedule)
    checkpoint = tf.train.Checkpoint(network=stage.network, optimizer=optimizer)
    first, last = saved_step(stage_dir), launch.last_step(stage.schedule)
    if first:
        checkpoint.restore(tf.train.latest_checkpoint(stage_dir)).expect_partial()
        _log.info("%s: resuming from step %d of %d", stage.name, first, max(first, last))
    if first >= last:
        return
    steps = range(first, last)
    with contextlib.ExitStack() as stack:
        # Saving is a collective step, so every worker saves, but only the chief's copy is kept.
        if not is_chief():
            stage_dir = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        checkpoints = tf.train.CheckpointManager(checkpoint, str(stage_dir), max_to_keep=2)
        summaries = stack.enter_context(
            contextlib.closing(tf.summary.create_file_writer(str(stage_dir)))
        )
        batches = stack.enter_context(
            feed.distributed_batches(
                strategy,
                stage.prepare_examples,
                stage.schedule.batch_size,
                steps,
                launch.input_workers,
            )
        )
        recent = []
        for done, values in _take_steps(stage, strategy, optimizer, batches, steps):
            recent.append(values)
            if done % _STEPS_A_SUMMARY == 0 or done == last:
                with summaries.as_default(step=done):
                    for name in values:
                        tf.summary.scalar(name, statistics.fmean(each[name] for each in recent))
                recent.clear()
            if done % launch.checkpoint_every == 0 or done == last:
                _require_finite(stage, done, stage.network.weights)
                checkpoints.save(done)
                summaries.flush()


def _take_steps(
    stage: Stage,
    strategy: tf.distribute.Strategy,
    optimizer: tf_keras.optimizers.legacy.Optimizer,
    batches: Iterator[Tensors],
    steps: range,
) -> Iterator[tuple[int, dict[str, float]]]:
    """After each step, the steps made so far and the values to log."""
    frozen_from = round(stage.schedule.steps * (1 - stage.frozen_norm_share))
    recent: collections.deque[float] = collections.deque(maxlen=100)

    def status() -> str:
        return f"loss {statistics.fmean(recent):.4g}"

    with contextlib.ExitStack() as stack:
        for step in progress.logged(steps, f"{stage.name}: step", steps.start, status):
            if step == max(steps.start, frozen_from):
                stack.enter_context(frozen_batch_norm(stage.network))
            if step in (steps.start, frozen_from):
                take_step = _step_function(stage, strategy, optimizer)
            optimizer.learning_rate = rate = learning_rate(stage.schedule, step)
            losses = take_step(next(batches))
            _require_finite(stage, step + 1, [losses["total_loss"]])
            values = {name: float(value) for name, value in losses.items()}
            recent.append(values["total_loss"])
            if step == steps.start:
                _log.info("%s: step %d of %d, %s", stage.name, step + 1, steps.stop, status())
            yield step + 1, {**values, "learning_rate": rate}


def _optimizer(schedule: Schedule) -> tf_keras.optimizers.legacy.Optimizer:
    # The legacy optimizers update a weight in one fused kernel, which matters on a CPU.
    if schedule.optimizer == "sgd":
        return tf_keras.optimizers.legacy.SGD(schedule.learning_rate, momentum=0.9)
    return tf_keras.optimizers.legacy.Adam(schedule.learning_rate)


@contextlib.contextmanager
def frozen_batch_norm(network: tf_keras.layers.Layer) -> Iterator[None]:
    """Meanwhile the network normalises by its moving averages, as it does in prediction."""
    norms = [m for m in network.submodules if isinstance(m, tf_keras.layers.BatchNormalization)]
    for norm in norms:
        norm.trainable = False
    yield
    for norm in norms:
        norm.trainable = True


def _step_function(
    stage: Stage, strategy: tf.distribute.Strategy, optimizer: tf_keras.optimizers.legacy.Optimizer
) -> Callable[[Tensors], Tensors]:
    decay = stage.schedule.weight_decay
    kernels = [variable for variable in stage.variables if variable.shape.rank > 1]

    def replica_step(batch: Tensors) -> Tensors:
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(stage.variables)
            losses = stage.losses(batch)
            objective = losses["total_loss"]
            if decay:
                objective += decay * tf.add_n([tf.nn.l2_loss(kernel) for kernel in kernels])
            objective /= strategy.num_replicas_in_sync  # The optimizer sums over replicas.
        gradients = tape.gradient(objective, stage.variables, unconnected_gradients="zero")
        optimizer.apply_gradients(zip(gradients, stage.variables, strict=True))
        return losses

    @tf.function(autograph=False)
    def step(batch: Tensors) -> Tensors:
        losses = strategy.run(replica_step, args=(batch,))
        return {name: strategy.reduce("MEAN", loss, axis=None) for name, loss in losses.items()}

    return step


def _require_finite(stage: Stage, step: int, tensors: Sequence[tf.Tensor]) -> None:
    if not all(tf.reduce_all(tf.math.is_finite(tensor)) for tensor in tensors):
        raise OpgError(
            f"{stage.name}: the loss or a weight is not finite at step {step}; the last good "
            f"checkpoint is kept. Try a lower --{stage.name}.learning_rate in a new --model_dir"
        )
