"""The numbering head: the objects of one radiograph attend to each other, and each gets a site.

Mask R-CNN numbers a tooth from its own box. This head also sees which teeth stand beside and
opposite it, and how far away. It gives implants their sites in the same way.
"""

import tensorflow as tf
import tf_keras

from opg import dentition

_WIDTH = 128
_HEADS = 4
_PAIR_WIDTH = 24


def _dense(units: int, activation: str | None = None) -> tf_keras.layers.Dense:
    return tf_keras.layers.Dense(units, activation, dtype="float32")


def _norm() -> tf_keras.layers.LayerNormalization:
    # With so small an epsilon Keras does not take its fused kernel, which LiteRT lacks.
    return tf_keras.layers.LayerNormalization(epsilon=1e-6, dtype="float32")


class _Attention(tf_keras.layers.Layer):
    """A transformer block, in which the geometry of each pair biases the attention."""

    def __init__(self) -> None:
        super().__init__(dtype="float32")
        self._norms = [_norm(), _norm()]
        self._project, self._bias, self._merge = _dense(3 * _WIDTH), _dense(_HEADS), _dense(_WIDTH)
        self._expand, self._contract = _dense(2 * _WIDTH, "relu"), _dense(_WIDTH)

    def call(self, tokens: tf.Tensor, pairs: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
        batch, count, _ = tokens.shape
        projected = tf.reshape(
            self._project(self._norms[0](tokens)), [batch, count, 3 * _HEADS, -1]
        )
        queries, keys, values = tf.split(tf.transpose(projected, [0, 2, 1, 3]), 3, axis=1)
        logits = tf.matmul(queries, keys, transpose_b=True) * (_WIDTH / _HEADS) ** -0.5
        logits += tf.transpose(self._bias(pairs), [0, 3, 1, 2]) + 1e4 * (real[:, None, None] - 1)
        weights = tf.nn.softmax(logits)
        attended = tf.transpose(tf.matmul(weights, values), [0, 2, 1, 3])
        relative_position = tf.matmul(tf.transpose(weights, [0, 2, 1, 3]), pairs)
        tokens += self._merge(
            tf.reshape(tf.concat([attended, relative_position], -1), [batch, count, -1])
        )
        return tokens + self._contract(self._expand(self._norms[1](tokens)))


class NumberingHead(tf_keras.layers.Layer):
    """Logits of the 32 sites for each of K objects."""

    def __init__(self, layers: int) -> None:
        super().__init__(dtype="float32")
        # These attributes' names are the names of the stored weights.
        self._look, self._look_norm = _dense(_WIDTH), _norm()
        self._place = [_dense(_WIDTH, "relu"), _dense(_WIDTH)]
        self._pair = [_dense(_PAIR_WIDTH, "relu"), _dense(_PAIR_WIDTH, "relu")]
        self._blocks = [_Attention() for _ in range(layers)]
        self._last_norm, self._sites = _norm(), _dense(len(dentition.SITES))

    def call(
        self, pooled: tf.Tensor, boxes: tf.Tensor, real: tf.Tensor, visible: tf.Tensor
    ) -> tf.Tensor:
        """Gives [copies, K, 32]. Prediction has one copy; training perturbs each copy differently.

        Args:
            pooled: [1, K, side, side, channels]: the features within each box.
            boxes: [copies, K, 4]: top, left, bottom, right, from 0 to 1.
            real: [copies, K]: 1 for an object, 0 for padding.
            visible: [copies, K]: 0 hides an object's features, leaving only its box.
        """
        appearance = self._look_norm(self._look(tf.reshape(pooled, [1, pooled.shape[1], -1])))
        own, pairs = _geometry(boxes, real)
        tokens = appearance * visible[..., None] + self._place[1](self._place[0](own))
        pairs = self._pair[1](self._pair[0](pairs))
        for block in self._blocks:
            tokens = block(tokens, pairs, real)
        return self._sites(self._last_norm(tokens))


def _geometry(boxes: tf.Tensor, real: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Features of each box and each pair, mostly in units of the mean box, which is scale-free."""
    centres = (boxes[..., :2] + boxes[..., 2:]) / 2
    sizes = tf.maximum(boxes[..., 2:] - boxes[..., :2], 1e-3)
    weights = (real + 1e-6) / tf.reduce_sum(real + 1e-6, axis=1, keepdims=True)
    unit = tf.reduce_sum(sizes * weights[..., None], axis=1, keepdims=True)
    own = tf.concat([6 * (centres - 0.5), 2 * tf.math.log(sizes / unit), 10 * sizes], axis=-1)
    apart = (centres[:, None] - centres[:, :, None]) / unit[:, None]
    gaps = tf.abs(apart) - (sizes[:, None] + sizes[:, :, None]) / (2 * unit[:, None])
    return own, tf.concat([apart / 2, tf.tanh(2 * apart), tf.tanh(gaps)], axis=-1)
