"""A network's weights as one safetensors file."""

import collections
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import tensorflow as tf
import tf_keras

from opg.errors import OpgError
from opg.modeling import low_rank


def named_weights(network: tf_keras.Model) -> dict[str, tf.Variable]:
    """Each weight by its shortest path of attributes; Keras's own names vary between builds."""
    return _by_path(network, network.weights)


def _by_path(network: tf_keras.Model, members: Sequence[Any]) -> dict[str, Any]:
    wanted = {id(member) for member in members}
    named, seen = {}, {id(network)}
    queue = collections.deque([("", network)])
    while queue:
        path, owner = queue.popleft()
        for name, child in tf.train.TrackableView.children(owner).items():
            if id(child) in wanted:
                wanted.remove(id(child))
                named[path + name] = child
            elif id(child) not in seen:
                seen.add(id(child))
                queue.append((f"{path}{name}/", child))
    assert not wanted, "a member has no path"
    return named


def serialize_weights(network: tf_keras.Model) -> bytes:
    """Kernels are kept in float16, which halves the file; variances could overflow it."""
    arrays = {name: tf.identity(w).numpy() for name, w in named_weights(network).items()}
    return safetensors.numpy.save(
        {name: a.astype(np.float16 if a.ndim > 1 else np.float32) for name, a in arrays.items()}
    )


def average_weights(content: bytes, start: Path, share: float) -> bytes:
    """Serialized weights, moved `share` of the way back to those that they were trained on from.

    That keeps more of what the start knew (Wortsman et al., 2022).
    """
    ours, theirs = safetensors.numpy.load(content), safetensors.numpy.load_file(start)
    if {n: a.shape for n, a in ours.items()} != {n: a.shape for n, a in theirs.items()}:
        raise OpgError(f"{start}: --start_share cannot average a network that the run compressed")
    return safetensors.numpy.save(
        {
            name: np.average([array, theirs[name]], 0, [1 - share, share]).astype(array.dtype)
            for name, array in ours.items()
        }
    )


def load_weights(network: tf_keras.Model, path: Path) -> None:
    """Sets every weight of `network` from a file of `serialize_weights`, compressed or not."""
    try:
        arrays = safetensors.numpy.load_file(path)
    except (OSError, safetensors.SafetensorError) as error:
        raise OpgError(f"{path}: cannot read the weights: {error}") from error
    for name, layer in _by_path(network, low_rank.square_convolutions(network)).items():
        if (first := f"{name}/{low_rank.COLUMNS}") in arrays:
            low_rank.set_factors(layer, arrays[first], arrays[f"{name}/kernel"])
    weights = named_weights(network)
    if {n: a.shape for n, a in arrays.items()} != {n: tuple(w.shape) for n, w in weights.items()}:
        raise OpgError(f"{path}: these weights are of a network with other settings")
    for name, weight in weights.items():
        weight.assign(arrays[name].astype(np.float32))
