"""The devices that a run trains on, and the precision that suits them."""

import functools
import logging
import os

import cpuinfo
import tensorflow as tf

from opg.errors import UsageError

_log = logging.getLogger(__name__)


def make_strategy(num_replicas: int | None) -> tf.distribute.Strategy:
    """Mirrors across GPUs (all, unless told), or logical CPUs where there is none.

    With `TF_CONFIG` set, it mirrors across that cluster's workers, each with all its GPUs or one
    CPU. That, and several CPUs, can only be asked for before TensorFlow has run anything.
    """
    in_cluster = bool(os.environ.get("TF_CONFIG"))
    strategy = _cluster_strategy(num_replicas) if in_cluster else _local_strategy(num_replicas)
    count, has_gpus = strategy.num_replicas_in_sync, tf.config.list_physical_devices("GPU")
    device = "GPU" if has_gpus else "CPU" if count == 1 or in_cluster else "logical CPU"
    _log.info(
        "training on %d %s in %s%s",
        count,
        device + "s" * (count > 1),
        precision_policy().removeprefix("mixed_"),
        "" if has_gpus else "; TensorFlow finds no GPU, or lacks CUDA's libraries",
    )
    return strategy


def _local_strategy(num_replicas: int | None) -> tf.distribute.Strategy:
    if gpus := tf.config.list_physical_devices("GPU"):
        if num_replicas and num_replicas > len(gpus):
            raise UsageError(f"--num_replicas={num_replicas}, but there are {len(gpus)} GPUs")
        return tf.distribute.MirroredStrategy(
            [f"GPU:{n}" for n in range(num_replicas or len(gpus))]
        )
    count = num_replicas or 1
    if count > 1:
        tf.config.set_logical_device_configuration(
            tf.config.list_physical_devices("CPU")[0],
            [tf.config.LogicalDeviceConfiguration()] * count,
        )
    return tf.distribute.MirroredStrategy(
        [f"CPU:{n}" for n in range(count)], cross_device_ops=tf.distribute.ReductionToOneDevice()
    )


def _cluster_strategy(num_replicas: int | None) -> tf.distribute.Strategy:
    try:
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
    except (ValueError, KeyError) as error:
        raise UsageError(f"TF_CONFIG does not describe a cluster: {error}") from error
    if num_replicas not in (None, strategy.num_replicas_in_sync):
        raise UsageError(
            f"--num_replicas={num_replicas}, but the cluster of TF_CONFIG has "
            f"{strategy.num_replicas_in_sync}"
        )
    return strategy


@functools.cache
def precision_policy() -> str:
    """Keras's name for bfloat16 where the hardware has it, and for float32 elsewhere."""
    if gpus := tf.config.list_physical_devices("GPU"):
        details = tf.config.experimental.get_device_details(gpus[0])
        has_bfloat16 = details.get("compute_capability", (0, 0)) >= (8, 0)
    else:
        has_bfloat16 = bool(
            {"avx512_bf16", "amx_bf16"} & {*cpuinfo.get_cpu_info().get("flags", ())}
        )
    return "mixed_bfloat16" if has_bfloat16 else "float32"
