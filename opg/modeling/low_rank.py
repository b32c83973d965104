"""Low-rank compression: a square convolution becomes the product of two thin factors.

The first is vertical and gives `rank` channels, and the second is horizontal. Layers are changed in
place, so Model Garden's networks need no change.
"""

import contextlib
import functools
from collections.abc import Iterator

import numpy as np
import tensorflow as tf
import tf_keras

COLUMNS = "columns"  # the first factor's name in a layer; the second takes the place of `kernel`
# The share of the rows' spread of sizes that moves to the columns. Rounding errs least near here.
_MIGRATION = 2 / 3


def square_convolutions(network: tf_keras.Model) -> list[tf_keras.layers.Conv2D]:
    """Those that can be compressed: none that is transposed, or of one pixel."""
    return [
        layer
        for layer in network.submodules
        if type(layer) is tf_keras.layers.Conv2D and layer.kernel_size[0] > 1
    ]


def is_compressed(network: tf_keras.Model) -> bool:
    return any(hasattr(layer, COLUMNS) for layer in square_convolutions(network))


def set_factors(layer: tf_keras.layers.Conv2D, columns: np.ndarray, rows: np.ndarray) -> None:
    """Gives `layer` the kernels `columns` [side, 1, inputs, rank] and `rows` [1, side, rank, n]."""
    for name, values in (COLUMNS, columns), ("kernel", rows):
        setattr(layer, name, None)  # Keras then forgets the weight that had this name.
        setattr(layer, name, layer.add_weight(name, values.shape, initializer="zeros"))
        getattr(layer, name).assign(values.astype(np.float32))
    layer.convolution_op = functools.partial(_convolve, layer)


@contextlib.contextmanager
def balanced_for_int8(network: tf_keras.Model) -> Iterator[None]:
    """Meanwhile the network computes the same, with factors that lose less by rounding.

    The channels between two factors share one int8 scale, although the rows give a few of them far
    more weight than the rest. Those are enlarged, and their rows shrunk, as in SmoothQuant (Xiao
    et al., 2023).
    """
    with contextlib.ExitStack() as stack:
        for layer in square_convolutions(network):
            if hasattr(layer, COLUMNS):
                columns, rows = getattr(layer, COLUMNS), layer.kernel
                for factor in columns, rows:
                    stack.callback(factor.assign, factor.numpy())
                sizes = np.sqrt(np.square(rows.numpy()).sum(axis=(0, 1, 3)))
                scales = np.maximum(sizes / sizes.max(initial=1e-30), 1e-3) ** _MIGRATION
                columns.assign(columns.numpy() * scales)
                rows.assign(rows.numpy() / scales[:, None])
        yield


def _convolve(layer: tf_keras.layers.Conv2D, features: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    (down, across), padding = layer.strides, layer.padding.upper()
    narrowed = tf.nn.conv2d(features, getattr(layer, COLUMNS), [down, 1], padding)
    return tf.nn.conv2d(narrowed, rows, [1, across], padding)
