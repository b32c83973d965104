"""Chooses the factors of each convolution, for the least loss at a number of multiplications.

A kernel is a matrix from a column of input pixels to a row of output pixels. Its error is weighed
on one side by the inputs that occur, and on the other by the loss's gradients, as in K-FAC (Martens
and Grosse, 2015). The best matrix of each rank is then a truncated SVD.
"""

import bisect
import dataclasses
from collections.abc import Sequence

import numpy as np

_LANES = 8  # LiteRT multiplies channels in eights, however few there are.
_MIN_RANK = 32  # The loss undervalues small layers, such as those that draw the masks.
# These keep some weight on directions that the examples hardly showed.
_INPUT_DAMPING, _GRADIENT_DAMPING = 0.003, 0.01


@dataclasses.dataclass(frozen=True, eq=False)
class Usage:
    """A convolution, and what passes through it."""

    kernel: np.ndarray  # [side, side, inputs, outputs]
    stride: int
    pixels: int  # of its output
    inputs: np.ndarray  # [side * inputs] squared: the second moments of columns of its input
    gradients: np.ndarray  # [side * outputs] squared: those of rows of its output's gradient


@dataclasses.dataclass(frozen=True, eq=False)
class _Choices:
    """The ranks that a convolution may have. The last, 0, leaves it whole."""

    left: np.ndarray  # [side, 1, inputs, components], the largest component first
    right: np.ndarray  # [1, side, components, outputs]
    ranks: np.ndarray
    losses: np.ndarray
    multiplications: np.ndarray

    def best_at(self, price: float) -> int:
        """The index of the best choice, if a multiplication costs `price` of loss."""
        return int(np.argmin(self.losses + price * self.multiplications))

    def factors(self, rank: int) -> tuple[np.ndarray, np.ndarray]:
        """Of equal norms, so that one learning rate suits both."""
        columns, rows = self.left[..., :rank], self.right[:, :, :rank]
        scale = np.sqrt(np.linalg.norm(rows) / np.linalg.norm(columns))
        return columns * scale, rows / scale


def choose_factors(
    usages: Sequence[Usage], kept_share: float
) -> list[tuple[np.ndarray, np.ndarray] | None]:
    """The two kernels of each convolution, or None where it is better left whole."""
    layers = [_choices(usage) for usage in usages]
    budget = kept_share * sum(layer.multiplications[-1] for layer in layers)
    prices = np.geomspace(1e-40, 1e10, 10_000)

    def fits(price: float) -> bool:
        return sum(layer.multiplications[layer.best_at(price)] for layer in layers) <= budget

    price = prices[bisect.bisect_left(prices[:-1], True, key=fits)]
    chosen = [(layer, layer.best_at(price)) for layer in layers]
    return [layer.factors(rank) if (rank := layer.ranks[n]) else None for layer, n in chosen]


def _choices(usage: Usage) -> _Choices:
    side, _, inputs, outputs = usage.kernel.shape
    before, after = _root(usage.inputs, _INPUT_DAMPING), _root(usage.gradients, _GRADIENT_DAMPING)
    matrix = usage.kernel.transpose(0, 2, 1, 3).reshape(side * inputs, side * outputs)
    u, s, vt = np.linalg.svd(before.T @ matrix @ after, full_matrices=False)
    # The channels between the factors all have a variance of about 1, which suits int8.
    left = np.linalg.solve(before.T, u).reshape(side, 1, inputs, -1)
    right = np.linalg.solve(after.T, vt.T * s).reshape(1, side, outputs, -1).swapaxes(2, 3)

    min_rank = _padded(min(_MIN_RANK, min(inputs, outputs) / 2))
    ranks = np.arange(min_rank, _padded(len(s)) + 1, _LANES)
    costs = ranks * side * (_padded(inputs) * usage.stride + outputs)
    whole = side * side * _padded(inputs) * outputs
    ranks, costs = ranks[costs < whole], costs[costs < whole]
    losses = [np.sum(s[rank:] ** 2) for rank in ranks]
    costs = np.r_[costs, whole] * usage.pixels
    return _Choices(left, right, np.r_[ranks, 0], np.r_[losses, 0], costs)


def _root(moments: np.ndarray, damping: float) -> np.ndarray:
    floor = damping * moments.diagonal().mean() + 1e-30  # A layer may have had no gradient at all.
    return np.linalg.cholesky(moments.astype(float) + floor * np.eye(len(moments)))


def _padded(channels: float) -> int:
    return _LANES * int(np.ceil(channels / _LANES))
