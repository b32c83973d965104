"""Gives each piece of dental work to one tooth, unless it clearly spans two.

Masks overlap and overshoot, so the edge of a filling often lies in the neighbour's mask too. A
piece is a connected component of one class of the functional map, and its owner is the tooth whose
mask holds most of it.
"""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from opg.charting.candidates import Mask
from opg.charting.findings import SMALLEST_FILLING, measure_shares
from opg.charting.outputs import NetworkOutputs
from opg.dentition import Function
from opg.morphology import grown

_DENTAL_WORK = [Function.CROWN_BRIDGE, Function.RESTORATION, Function.ROOT_FILLING]
_EDGE = 2  # pixels of the map: how far the edge of a mask or of a piece may be out
_CONTESTED_SHARE = 0.5  # of the owner's part: with so much, the other tooth might be the owner


@dataclasses.dataclass(frozen=True, eq=False)
class Ownership:
    """What the map shows within K objects, once each piece has its owner."""

    shares: np.ndarray  # [K, 7 classes, mean or peak]
    contested: np.ndarray  # bool [K]: the object has or lacks a piece that lies well within two


class _LostPiece(NamedTuple):
    tooth: int
    owner: int
    pixels: np.ndarray  # bool, over the patch of the tooth's mask
    contested: bool


def assign_dental_work(outputs: NetworkOutputs, teeth: Mapping[int, Mask]) -> Ownership:
    """`teeth` are the masks of the charted teeth, by candidate."""
    shares, contested = outputs.shares.copy(), np.zeros(len(outputs.shares), bool)
    foreign: dict[int, np.ndarray] = {}
    for function in _DENTAL_WORK if teeth else ():
        for lost in _lost_pieces(outputs.labels == int(function), teeth):
            foreign[lost.tooth] = foreign.get(lost.tooth, False) | lost.pixels
            contested[[lost.tooth, lost.owner]] |= lost.contested
    for tooth, pixels in foreign.items():
        mask = teeth[tooth]
        logits = mask.select(outputs.functional)
        hidden = grown(pixels, _EDGE)[mask.pixels]
        logits[np.ix_(hidden, _DENTAL_WORK)] = -np.inf
        own = measure_shares(logits)
        shares[tooth, _DENTAL_WORK] = np.column_stack([own.mean, own.peak])[_DENTAL_WORK]
    return Ownership(shares, contested)


def _lost_pieces(work: np.ndarray, teeth: Mapping[int, Mask]) -> Iterator[_LostPiece]:
    """Each piece in a tooth's mask that is another's, and reaches hardly beyond that owner."""
    count, pieces = cv2.connectedComponents(work.view(np.uint8))
    candidates = list(teeth)
    held = np.array([np.bincount(mask.select(pieces), minlength=count) for mask in teeth.values()])
    held[:, 0] = 0  # the background
    owners = held.argmax(axis=0)
    for row, piece in np.argwhere(held):
        if row == owners[piece]:
            continue
        tooth, owner = candidates[row], candidates[owners[piece]]
        mask = teeth[tooth]
        pixels = mask.patch(pieces) == piece
        near_owner = mask.patch(grown(teeth[owner].on_grid(work.shape), _EDGE))
        if (pixels & mask.pixels & ~near_owner).sum() < SMALLEST_FILLING:
            rival = max(_CONTESTED_SHARE * held[:, piece].max(), SMALLEST_FILLING)
            yield _LostPiece(tooth, owner, pixels, held[row, piece] >= rival)
