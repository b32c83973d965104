"""Images and label maps at another size."""

import numpy as np
from PIL import Image

from opg.geometry import WHOLE, Box


def scale_pixels(pixels: np.ndarray, height: int, width: int, box: Box = WHOLE) -> np.ndarray:
    """Grey pixels at another size, or the part of them in `box`, which runs from 0 to 1."""
    (left, top), (right, bottom) = box.corners * pixels.shape[::-1]
    scaled = Image.fromarray(pixels).resize(
        (width, height), Image.Resampling.BICUBIC, (left, top, right, bottom), reducing_gap=1.5
    )
    return np.asarray(scaled)[:, :: -1 if box.mirrored else 1]


def scale_labels(labels: np.ndarray, height: int, width: int) -> np.ndarray:
    """A uint8 map of classes at another size. Each pixel takes the class of the nearest one."""
    return np.asarray(Image.fromarray(labels).resize((width, height), Image.Resampling.NEAREST))
