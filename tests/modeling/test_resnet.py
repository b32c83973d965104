import numpy as np
import pytest

from opg.modeling import resnet


@pytest.mark.parametrize("depth", [18, 50])
def test_every_convolution_and_norm_has_a_name_in_timms_layout(depth):
    network = resnet.build_resnet(depth, (64, 64, 1))
    pairs = list(resnet._layer_pairs(network))
    assert sum(len(conv.weights) + len(norm.weights) for conv, norm, _, _ in pairs) == len(
        network.weights
    )
    kernels = {name: conv.kernel.shape for conv, _, name, _ in pairs}
    last, shape = {
        18: ("layer4.1.conv2", (3, 3, 512, 512)),
        50: ("layer4.2.conv3", (1, 1, 512, 2048)),
    }[depth]
    assert np.array_equal(kernels[last], shape)
