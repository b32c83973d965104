"""A second copy of a training crop, on which the U-Net should give the same map."""

import cv2
import numpy as np

MAX_SHIFT = 7  # pixels each way; the aliasing of the finest strides repeats within that


def shifted_copy(rng: np.random.Generator, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """uint8 `pixels` moved and saved as a JPEG, and the rows and columns that they moved by."""
    shift = rng.integers(-MAX_SHIFT, MAX_SHIFT + 1, 2)
    (top, left), (height, width) = MAX_SHIFT - shift, pixels.shape
    moved = np.pad(pixels, MAX_SHIFT, "reflect")[top : top + height, left : left + width]
    _, saved = cv2.imencode(".jpg", moved, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 100))])
    return cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE), shift.astype(np.int32)
