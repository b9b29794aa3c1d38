"""Hearing the key of a melody as it is played: an HMM over the 24 keys, with a model of scale degrees."""

from collections.abc import Sequence

import numpy as np

from ..music import Key, Score
from ..music.key import KEYS

_NOTHING = 12  # stands for the notes before the first
_CHANGE = 0.004  # the chance of a new key, at each note
_TONICS, _MODES = np.arange(24) % 12, np.arange(24) // 12
SHAPE = (2, 13, 13, 12)  # mode, the two degrees before, the degree


def count_degrees(scores: Sequence[Score]) -> np.ndarray:
    counts = np.zeros(SHAPE, np.float32)
    for score in scores:
        degrees = [_NOTHING, _NOTHING, *((n.pitch - score.key.tonic) % 12 for n in score.melody)]
        # Tunes state their key as they open, and wander later.
        weight = 0.35 + 0.65 * (np.arange(len(degrees) - 2) < 16)
        np.add.at(counts[int(score.key.minor)], (degrees[:-2], degrees[1:-1], degrees[2:]), weight)
    return counts


class KeyFinder:
    def __init__(self, counts: np.ndarray) -> None:
        def blend(counts: np.ndarray, prior: np.ndarray, strength: float) -> np.ndarray:
            return (counts + strength * prior) / (counts.sum(axis=-1, keepdims=True) + strength)

        self._alone = blend(counts.sum(axis=(1, 2)), np.full(12, 1 / 12), 20)
        after_one = blend(counts.sum(axis=1), self._alone[:, None], 6)
        self._after_two = blend(counts, after_one[:, None], 10)
        self.restart()

    def restart(self) -> None:
        self.belief = np.full(24, 1 / 24)
        self._before = [np.full(24, _NOTHING)] * 2

    def hear(self, pitch: int) -> None:
        degree = (pitch - _TONICS) % 12
        stay = self.belief * self._after_two[_MODES, *self._before, degree]
        belief = stay + _CHANGE / 24 * self._alone[_MODES, degree]
        self.belief, self._before = belief / belief.sum(), [self._before[1], degree]

    @property
    def key(self) -> Key:
        return KEYS[int(self.belief.argmax())]

    @property
    def sure(self) -> bool:
        return bool(self.belief.max() > 0.7)
