"""Model Garden's ResNet, and ImageNet weights for it."""

import os
from collections.abc import Iterator

import numpy as np
import safetensors.numpy
import tf_keras
from official.vision.modeling.backbones import resnet
from official.vision.modeling.layers import nn_blocks

from opg.errors import OpgError

NORM_MOMENTUM = 0.98
NORM_EPSILON = 1e-5  # as the ImageNet weights were trained


def build_resnet(depth: int, shape: tuple[int | None, int | None, int]) -> tf_keras.Model:
    """A ResNet for inputs of `shape`, with outputs named "2" to "5" by the log of their stride."""
    return resnet.ResNet(
        model_id=depth,
        input_specs=tf_keras.layers.InputSpec(shape=[None, *shape]),
        norm_momentum=NORM_MOMENTUM,
        norm_epsilon=NORM_EPSILON,
    )


def load_imagenet(network: tf_keras.Model, depth: int) -> None:
    """Sets a ResNet whose first input channel is the grey image to timm's ImageNet weights."""
    tensors = _download(f"timm/resnet{depth}.a1_in1k")
    for conv, norm, conv_name, norm_name in _layer_pairs(network):
        if f"{conv_name}.weight" not in tensors:
            # Garden's ResNet-18 projects in its first block, where the original passes through.
            conv.set_weights([np.eye(conv.filters)[None, None]])
            continue
        kernel = tensors[f"{conv_name}.weight"].transpose(2, 3, 1, 0)
        if conv_name == "conv1":
            further = [(0, 0), (0, 0), (0, conv.kernel.shape[2] - 1), (0, 0)]
            kernel = np.pad(kernel.sum(axis=2, keepdims=True), further)
        conv.set_weights([kernel])
        parts = "weight", "bias", "running_mean", "running_var"
        norm.set_weights([tensors[f"{norm_name}.{part}"] for part in parts])


def _download(repository: str) -> dict[str, np.ndarray]:
    # Read at import. The client would otherwise describe this machine in its requests.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub

    try:
        path = huggingface_hub.hf_hub_download(repository, "model.safetensors")
    except Exception as error:  # Each version of the client lets its HTTP library's errors out.
        raise OpgError(
            f"cannot get the ImageNet weights {repository} from huggingface.co "
            f"(--noimagenet trains without them): {error}"
        ) from error
    return safetensors.numpy.load_file(path)


def _layer_pairs(
    network: tf_keras.Model,
) -> Iterator[tuple[tf_keras.layers.Conv2D, tf_keras.layers.BatchNormalization, str, str]]:
    """Each convolution and its batch norm, with timm's names for them."""
    yield network.layers[1], network.layers[2], "conv1", "bn1"
    group, place = 1, 0
    for layer in network.layers:
        if layer.name.startswith("block_group"):
            group, place = group + 1, 0
        elif isinstance(layer, nn_blocks.ResidualBlock | nn_blocks.BottleneckBlock):
            name = f"layer{group}.{place}"
            place += 1
            if hasattr(layer, "_shortcut"):
                yield layer._shortcut, layer._norm0, f"{name}.downsample.0", f"{name}.downsample.1"
            for n in (1, 2, 3):
                if conv := getattr(layer, f"_conv{n}", None):
                    yield conv, getattr(layer, f"_norm{n}"), f"{name}.conv{n}", f"{name}.bn{n}"
