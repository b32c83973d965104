"""Outlines: [points, 2] arrays of x, y, whose origin is the first pixel's corner."""

import numpy as np

# Contours run through pixel centres; on a grid this much finer they are all but on the edges.
_FINE = 4


def outline_centre(points: np.ndarray) -> np.ndarray:
    """Where an object is: the middle of the box round its outline."""
    return (points.min(axis=0) + points.max(axis=0)) / 2


def mask_outlines(mask: np.ndarray) -> list[np.ndarray]:
    """The outer edge of each piece of a binary mask, to within a pixel, the largest first."""
    import cv2  # Reading a file needs no OpenCV, which is slow to import.

    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    if not width:
        return []
    patch = mask[top : top + height, left : left + width].astype(np.uint8)
    enlarged = cv2.resize(patch, None, fx=_FINE, fy=_FINE, interpolation=cv2.INTER_NEAREST)
    contours, _ = cv2.findContours(enlarged, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outlines = []
    for contour in sorted(contours, key=cv2.contourArea, reverse=True):
        smoothed = cv2.approxPolyDP(contour, _FINE, closed=True)
        points = (smoothed if len(smoothed) >= 3 else contour)[:, 0]
        outlines.append((points + 0.5) / _FINE + (left, top))
    return outlines
