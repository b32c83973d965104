"""Runs a model folder's networks. TensorFlow is imported here, at the first call."""

from pathlib import Path

import numpy as np

from opg.config import Config
from opg.inference.candidates import Candidates, NetworkOutputs, Networks
from opg.radiograph import scale_pixels


def load_networks(folder: Path, config: Config) -> Networks:
    """The networks of a run or of an export."""
    from opg.modeling import serving

    signature = serving.load_signature(folder, config)
    height = max(config.segmentation.height, config.localization.height)
    width = max(config.segmentation.width, config.localization.width)

    def run(pixels: np.ndarray) -> NetworkOutputs:
        # The signature takes any size, but Pillow shrinks a large image in less memory.
        outputs = signature(image=scale_pixels(pixels, height, width)[None, :, :, None])
        probabilities, boxes, masks, functional = (
            outputs[name].numpy()[0]
            for name in ("class_probabilities", "boxes", "masks", "functional_map")
        )
        return NetworkOutputs(Candidates(probabilities, boxes, masks), functional)

    return run
