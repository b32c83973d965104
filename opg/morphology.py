"""Morphological operations on masks and grey images."""

import cv2
import numpy as np


def grown(pixels: np.ndarray, margin: int) -> np.ndarray:
    """A bool or uint8 image, dilated by `margin` pixels."""
    square = np.ones((2 * margin + 1,) * 2, np.uint8)
    return cv2.dilate(pixels.view(np.uint8), square).view(pixels.dtype)
