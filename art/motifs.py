"""A fuzzy ART over whole motifs, whose reward chooses among variations of one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .fuzzy import FuzzyART
from .layer import reward

_WIDEST = 7  # a larger move counts as this one
# Where each group of a slot's cells starts: the move to its note, that move's direction, and the note's length.
_MOVE = 0
_DIRECTION = 2 * _WIDEST + 1
_LENGTH = _DIRECTION + 3
_LENGTHS = 16  # two to each halving, from the whole time down
_SHORTEST = 2 ** ((1 - _LENGTHS) / 2)
_CELLS = _LENGTH + _LENGTHS
_APART = 6  # cells that differ in a slot where two motifs have nothing in common
_SAME = 0.03  # the change within which two playings are one motif
_ECHO = 0.02  # the change in an exact copy, which another player at another time makes a little new
_CURVE = 1.2  # the first changes to a motif are heard most, so novelty brings them slowly
_CAPACITY = 64


class Shape(NamedTuple):
    """A motif in no key and at no tempo."""

    moves: Sequence[int]  # from each note to the next
    onsets: Sequence[float]  # of each note, as a share of the time that the layer looks at


class MotifLayer:
    """It looks at a motif in so many `slots` of time. Change runs from 0, the same, to 1, nothing in common."""

    def __init__(self, slots: int, near: float, far: float) -> None:
        """`near` and `far` are the changes that it likes best at novelty 0 and 1."""
        self._slots = slots
        self._near = near
        self._far = far
        self._art = FuzzyART(slots * _CELLS, 1 - _SAME * _APART / _CELLS, capacity=_CAPACITY, dtype=np.float32)

    def learn(self, shape: Shape) -> None:
        self._art.learn(self._coded([shape])[0])

    def rewards(self, theme: Shape, variations: Sequence[Shape], novelty: float) -> np.ndarray:
        """For each variation of a theme that it has learnt. Nothing is learnt from them.

        One that wakes another category than the theme's counts as needing a new one. So it is worth less if it
        would be taken for another of the player's motifs, or for a variation that has been played already.
        """
        coded = self._coded([theme, *variations])
        trial = self._art.attempt(np.zeros_like(coded[0]), coded)
        change = trial.change[1:] / (_APART * self._slots) + _ECHO
        is_related = trial.category[1:] == trial.category[0]
        # A short motif may have no variation as near as is wanted.
        nearest = float(change[is_related].min()) if is_related.any() else 0.0
        ideal = self._near + novelty**_CURVE * (self._far - self._near)
        return reward(change, is_related, max(ideal, nearest))

    def _coded(self, shapes: Sequence[Shape]) -> np.ndarray:
        """(shapes, slots * cells), each 0 or 1."""
        moves = np.zeros((len(shapes), self._slots), int)
        lengths = np.zeros_like(moves)
        for row, shape in enumerate(shapes):
            for move, onset, end in zip((0, *shape.moves), shape.onsets, (*shape.onsets[1:], shape.onsets[-1] + 1)):
                slot = min(round(onset * self._slots), self._slots - 1)
                moves[row, slot:] = move
                lengths[row, slot:] = round(-2 * math.log2(min(max(end - onset, _SHORTEST), 1)))
        groups = (_MOVE + _WIDEST + moves.clip(-_WIDEST, _WIDEST), _DIRECTION + 1 + np.sign(moves), _LENGTH + lengths)
        cells = np.zeros((*moves.shape, _CELLS), np.float32)
        np.put_along_axis(cells, np.stack(groups, axis=-1), 1, axis=-1)
        return cells.reshape(len(shapes), -1)
