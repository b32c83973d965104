"""What the pipelines need of a runtime."""

from typing import Any, Protocol

import numpy as np


class Networks(Protocol):
    """The four steps of prediction.

    Pixels are uint8 [height, width], at the network's own size. Boxes are [n, 4]: top, left, bottom
    and right, from 0 to 1 across the pixels that `propose` was given.
    """

    def segment(self, pixels: np.ndarray) -> np.ndarray:
        """The logits of the functional map, [height, width, 7]."""

    def propose(
        self, pixels: np.ndarray, functional: np.ndarray | None
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        """Features for the two steps below, and N candidates' 34 probabilities and boxes.

        `functional` is the result of `segment`, if the detector takes the map.
        """

    def outline(self, features: Any, boxes: np.ndarray) -> np.ndarray:
        """Mask probabilities within each box, [boxes, 28, 28, 34 or 1]."""

    def number(self, features: Any, boxes: np.ndarray, real: np.ndarray) -> np.ndarray:
        """The probabilities of the 32 sites for each box. `real` is False for padding."""
