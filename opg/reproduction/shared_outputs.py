"""Runs the frozen layers once on each image, for all the rows that differ in the class layer."""

import functools
import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.special

from opg.config import Config
from opg.files import file_digest
from opg.modeling import class_layer, networks
from opg.runtimes.tensorflow import TensorFlowNetworks

# The key of one pass of the detector, and a function that gives its feature pyramid.
_Features = tuple[str, Callable[[], Any]]


class SharedNetworks:
    """The `Networks` of a model on TensorFlow, whose frozen outputs are kept in `cache_dir`."""

    def __init__(self, folder: Path, config: Config, cache_dir: Path) -> None:
        self._folder, self._config, self._cache_dir = folder, config, cache_dir
        unet, detector = (folder / name for name in networks.WEIGHT_FILES.values())
        self._layer = class_layer.read_class_layer(detector)
        self._unet = file_digest(unet)
        self._detector = self._unet + class_layer.frozen_layers_digest(detector)

    def segment(self, pixels: np.ndarray) -> np.ndarray:
        key = _key(self._unet, pixels)
        return self._cached(key, lambda: [self._frozen.segment(pixels)], count=1)[0]

    def propose(
        self, pixels: np.ndarray, functional: np.ndarray | None
    ) -> tuple[_Features, np.ndarray, np.ndarray]:
        key = _key(self._detector, pixels)  # `functional` is the U-Net's map of the same image.
        run = functools.cache(lambda: self._frozen.propose_logits(pixels, functional))
        features, boxes = self._cached(key, lambda: run()[1:], count=2)
        probabilities = scipy.special.softmax(self._layer.logits(features), axis=-1)
        return (key, lambda: run()[0]), probabilities, boxes

    def outline(self, features: _Features, boxes: np.ndarray) -> np.ndarray:
        key, pyramid = _key(features[0], boxes), features[1]
        return self._cached(key, lambda: [self._frozen.outline(pyramid(), boxes)], count=1)[0]

    def number(self, features: _Features, boxes: np.ndarray, real: np.ndarray) -> np.ndarray:
        return self._frozen.number(features[1](), boxes, real)

    @functools.cached_property
    def _frozen(self) -> TensorFlowNetworks:
        unet, detector = networks.restore_networks(self._config, self._folder)
        class_layer.remove_class_layer(detector)
        return TensorFlowNetworks(unet, detector, self._config)

    def _cached(
        self, key: str, compute: Callable[[], Sequence[np.ndarray]], count: int
    ) -> list[np.ndarray]:
        paths = [self._cache_dir / f"{key}-{n}.npy" for n in range(count)]
        if not paths[-1].exists():
            for path, array in zip(paths, compute(), strict=True):
                np.save(path, array)
        return [np.asarray(np.load(path, mmap_mode="r")) for path in paths]


def _key(prefix: str, array: np.ndarray) -> str:
    return hashlib.sha256(f"{prefix}{array.shape}".encode() + array.tobytes()).hexdigest()
