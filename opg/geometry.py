"""Points and boxes.

A point is x, y. A box is top, left, bottom, right, as in Model Garden, both as a `Box` and as a row
of an [n, 4] array. A point is relative to a box when it runs from 0 to 1 across it.
"""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike


@dataclasses.dataclass(frozen=True)
class Box:
    """A part of an image, in pixels or from 0 to 1 across the image."""

    top: float
    left: float
    bottom: float
    right: float
    mirrored: bool = False  # whether the part is shown with its left and right swapped

    @classmethod
    def around(cls, points: ArrayLike) -> "Box":
        """The smallest box that holds points [n, 2]."""
        left, top = np.min(points, axis=0).tolist()
        right, bottom = np.max(points, axis=0).tolist()
        return cls(top, left, bottom, right)

    @property
    def corners(self) -> np.ndarray:
        """[2, 2]: the top left and the bottom right point."""
        return np.array([[self.left, self.top], [self.right, self.bottom]])

    @property
    def vertices(self) -> np.ndarray:
        """[4, 2]: clockwise from the top left."""
        return self.origin + self.size * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])

    @property
    def origin(self) -> np.ndarray:
        """The top left point."""
        return self.corners[0]

    @property
    def size(self) -> np.ndarray:
        """The width and the height."""
        return self.corners[1] - self.corners[0]

    def padded(self, x: float, y: float) -> "Box":
        """With a margin of `x` at either side, and of `y` above and below."""
        return Box(self.top - y, self.left - x, self.bottom + y, self.right + x, self.mirrored)

    def clipped(self) -> "Box":
        """The part that lies between 0 and 1."""
        return dataclasses.replace(Box.around(self.corners.clip(0, 1)), mirrored=self.mirrored)

    def mirror(self) -> "Box":
        """The same part, shown the other way round."""
        return dataclasses.replace(self, mirrored=not self.mirrored)

    def view(self, image: np.ndarray) -> np.ndarray:
        """What a box in pixels shows of `image`. It shares its memory with `image`."""
        (left, top), (right, bottom) = self.corners.astype(int)
        return image[top:bottom, left:right][:, :: -1 if self.mirrored else 1]

    def to_absolute(self, points: np.ndarray) -> np.ndarray:
        """Points [..., 2] that are relative to this box, in the units of its image."""
        return self._flipped(points) * self.size + self.origin

    def to_relative(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `to_absolute`."""
        return self._flipped((points - self.origin) / self.size)

    def boxes_to_absolute(self, boxes: np.ndarray) -> np.ndarray:
        """As `to_absolute`, for boxes [n, 4]."""
        return _between(self.to_absolute(box_corners(boxes)))

    def boxes_to_relative(self, boxes: np.ndarray) -> np.ndarray:
        """As `to_relative`, for boxes [n, 4], which are cut off at this box's edges."""
        return _between(self.to_relative(box_corners(boxes))).clip(0, 1)

    def _flipped(self, points: np.ndarray) -> np.ndarray:
        return points * (-1, 1) + (1, 0) if self.mirrored else points


WHOLE = Box(0, 0, 1, 1)


def box_corners(boxes: np.ndarray) -> np.ndarray:
    """[n, 2, 2]: the top left and the bottom right point of each of boxes [n, 4]."""
    return boxes.reshape(-1, 2, 2)[..., ::-1]


def box_iou(boxes: np.ndarray) -> np.ndarray:
    """[n, n], between all pairs of boxes [n, 4]. A box without area has 0 even with itself."""
    top, left, bottom, right = boxes.T
    tall = np.minimum.outer(bottom, bottom) - np.maximum.outer(top, top)
    wide = np.minimum.outer(right, right) - np.maximum.outer(left, left)
    shared = tall.clip(0) * wide.clip(0)
    areas = shared.diagonal()
    return shared / np.maximum(areas[:, None] + areas - shared, 1e-9)


def _between(corners: np.ndarray) -> np.ndarray:
    return np.sort(corners, axis=1)[..., ::-1].reshape(-1, 4)
