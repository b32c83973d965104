import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opg.training.compression.ranks import Usage, choose_factors


def usage(channels=128, used=slice(None), weight=1.0, seed=0):
    """A random 3 x 3 layer, of whose input channels only `used` are ever other than 0."""
    kernel = np.random.default_rng(seed).normal(size=(3, 3, channels, channels))
    variances = np.zeros((3, channels))
    variances[:, used] = 1
    return Usage(kernel, 1, 100, np.diag(variances.ravel()), weight * np.eye(3 * channels))


def product(columns, rows):
    return np.tensordot(columns[:, 0], rows[0], (2, 1)).transpose(0, 2, 1, 3)


def test_the_factors_serve_the_inputs_that_occur():
    layer = usage(used=slice(10))
    (pair,) = choose_factors([layer], 0.2)
    assert product(*pair)[:, :, :10] == pytest.approx(layer.kernel[:, :, :10], abs=0.01)


def test_a_layer_that_the_loss_ignores_pays_for_one_that_it_needs():
    needed, ignored = choose_factors([usage(), usage(weight=0)], 0.6)
    assert needed is None and ignored[0].shape == (3, 1, 128, 32)


def test_a_stem_of_one_channel_is_compressed_exactly():
    kernel = np.random.default_rng(0).normal(size=(7, 7, 1, 64))
    (pair,) = choose_factors([Usage(kernel, 2, 100, np.eye(7), np.eye(7 * 64))], 0.9)
    assert product(*pair) == pytest.approx(kernel)


@settings(max_examples=10)
@given(st.floats(0.35, 1), st.floats(1e-3, 1e3))
def test_the_work_is_within_its_share(share, weight):
    layers = [usage(64, weight=weight), usage(64, used=slice(30), seed=1)]
    work = [
        sum(f.size for f in pair) if pair else 9 * 64**2 for pair in choose_factors(layers, share)
    ]
    assert sum(work) <= share * 2 * 9 * 64**2
