import numpy as np
import pytest
import tensorflow as tf
import tf_keras

from opg.errors import OpgError
from opg.modeling import low_rank, weights

RNG = np.random.default_rng(0)
IMAGE = RNG.normal(size=(1, 12, 15, 4)).astype(np.float32)
COLUMNS, ROWS = RNG.normal(size=(3, 1, 4, 2)), RNG.normal(size=(1, 3, 2, 5))


def network(stride=1, dtype="float32"):
    layer = tf_keras.layers.Conv2D(5, 3, stride, "same", dtype=dtype)
    return tf_keras.Sequential([tf_keras.Input(IMAGE.shape[1:]), layer])


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("dtype, error", [("float32", 1e-4), ("mixed_bfloat16", 0.3)])
def test_factors_convolve_as_their_product_does(stride, dtype, error):
    compressed = network(stride, dtype)
    low_rank.set_factors(compressed.layers[0], COLUMNS, ROWS)
    product = np.einsum("yik,xko->yxio", COLUMNS[:, 0], ROWS[0])
    expected = tf.nn.conv2d(IMAGE, product, stride, "SAME").numpy()
    assert tf.cast(compressed(IMAGE), tf.float32).numpy() == pytest.approx(expected, abs=error)
    assert compressed.count_params() == COLUMNS.size + ROWS.size + 5


def test_a_weight_file_brings_its_factors(tmp_path):
    compressed, fresh = network(), network()
    low_rank.set_factors(compressed.layers[0], COLUMNS, ROWS)
    (tmp_path / "weights").write_bytes(weights.serialize_weights(compressed))
    assert not low_rank.is_compressed(fresh)
    weights.load_weights(fresh, tmp_path / "weights")
    assert low_rank.is_compressed(fresh)
    assert fresh(IMAGE).numpy() == pytest.approx(compressed(IMAGE).numpy(), abs=0.03)


def test_balancing_keeps_the_function_and_lessens_the_error_of_rounding():
    def rounding_error(layer):
        narrowed = tf.nn.conv2d(IMAGE, layer.columns, 1, "SAME").numpy()
        step = np.abs(narrowed).max() / 127
        noise = np.round(narrowed / step) * step - narrowed
        return np.std(tf.nn.conv2d(noise, layer.kernel, 1, "SAME"))

    rng, compressed = np.random.default_rng(1), network()
    layer, sizes = compressed.layers[0], np.r_[np.geomspace(1, 0.01, 7), 0]
    rows = rng.normal(size=(1, 3, 8, 5)) * sizes[:, None]
    # The channels that count least are the loudest.
    columns = rng.normal(size=(3, 1, 4, 8)) * np.linspace(1, 4, 8)
    low_rank.set_factors(layer, columns, rows)
    outputs, error = compressed(IMAGE).numpy(), rounding_error(layer)
    with low_rank.balanced_for_int8(compressed):
        assert compressed(IMAGE).numpy() == pytest.approx(outputs, abs=1e-4)
        assert rounding_error(layer) < 0.7 * error
    assert np.array_equal(layer.kernel, rows.astype(np.float32))


def test_averaged_weights_lie_between_the_trained_ones_and_their_start(tmp_path):
    start, trained, path = network(), network(), tmp_path / "weights"
    low_rank.set_factors(trained.layers[0], COLUMNS, ROWS)
    path.write_bytes(weights.serialize_weights(start))
    with pytest.raises(OpgError, match="compressed"):
        weights.average_weights(weights.serialize_weights(trained), path, 0.25)
    low_rank.set_factors(start.layers[0], COLUMNS + 4, ROWS)
    path.write_bytes(weights.serialize_weights(start))
    path.write_bytes(weights.average_weights(weights.serialize_weights(trained), path, 0.25))
    weights.load_weights(trained, path)
    assert trained.layers[0].columns.numpy() == pytest.approx(COLUMNS + 1, abs=0.01)
