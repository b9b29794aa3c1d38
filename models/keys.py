"""Hearing the key of a melody as it is played.

A log-linear model scores each key from the last few notes: the degrees that they would be, the moves from
each degree, the lowest and highest, and the first. It starts afresh from where a plain
HMM over the keys finds the last change.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from ..music import Key, Score
from ..music.analysis.tonality import KEY_FIT
from ..music.theory.key import KEYS
from .voices.perceptron import softmax

_WINDOW = 20
_GROUPS = 5 + 25  # each has a weight for each degree: heard, used, lowest, highest, first, and each interval
_OPENING = 12  # notes for which a tune is still stating its key, and has weights of its own
SHAPE = (2, _GROUPS * 12, 2)  # opening or later; feature; major or minor
_TURNS = (np.arange(12)[:, None, None] + np.arange(12)) % 12 + 12 * np.arange(_GROUPS)[:, None]
_CHANGE = 6.0  # nats that a change of key must explain


def _features(pitches: Sequence[int], opening: bool) -> np.ndarray:
    """(tonic, feature)"""
    cells = [p % 12 for p in pitches] + [12 + c for c in {p % 12 for p in pitches}]
    cells += [24 + min(pitches) % 12, 36 + max(pitches) % 12] + [48 + pitches[0] % 12] * opening
    cells += [12 * (17 + min(max(b - a, -12), 12)) + a % 12 for a, b in zip(pitches, pitches[1:])]
    return np.bincount(cells, minlength=SHAPE[1]).astype(np.float32)[_TURNS].reshape(12, -1)


def learn_keys(scores: Sequence[Score]) -> np.ndarray:
    tunes = [([n.pitch for n in score.melody], KEYS.index(score.key.tonal)) for score in scores[:2000]]
    openings = [(_features(line[:n], True), key) for line, key in tunes for n in (5, 8, 11)]
    later = [(_features(line[:n][-_WINDOW:], n <= _WINDOW), key) for line, key in tunes for n in (16, 26, 36, 999)]
    return np.array([_fit(openings), _fit(later)])


def _fit(examples: list[tuple[np.ndarray, int]]) -> np.ndarray:
    features, answers = np.concatenate([f for f, _ in examples]), [answer for _, answer in examples]
    weights, momentum = np.zeros((2, *SHAPE[1:]), np.float32)
    for _ in range(400):
        error = softmax((features @ weights).reshape(-1, 12, 2).transpose(0, 2, 1).reshape(-1, 24))
        error[np.arange(len(answers)), answers] -= 1
        slope = features.T @ error.reshape(-1, 2, 12).transpose(0, 2, 1).reshape(-1, 2) + 2 * weights
        momentum = 0.95 * momentum + slope / len(answers)
        weights = weights - 0.15 * momentum
    return weights


class KeyFinder:
    def __init__(self, weights: np.ndarray) -> None:
        self._weights = weights
        self.restart()

    def restart(self) -> None:
        self._pitches: deque[int] = deque(maxlen=_WINDOW)
        self._belief: np.ndarray | None = np.full(24, 1 / 24)
        # For each key, the best account of the notes that ends in it, and how long it has lasted there.
        self._account, self._lasted = np.zeros(24), np.zeros(24, int)

    def hear(self, pitch: int) -> None:
        self._pitches.append(pitch)
        changed = self._account.max() - _CHANGE
        self._lasted = self._lasted * (self._account >= changed) + 1
        self._account = np.maximum(self._account - changed, 0) + KEY_FIT[:, pitch % 12]
        self._belief = None  # weighed when asked for, so that it never delays a reply

    def _weigh(self) -> np.ndarray:
        if self._belief is None:
            lasted = int(self._lasted[self._account.argmax()])
            features = _features(list(self._pitches)[-lasted:], lasted <= _WINDOW)
            self._belief = softmax((features @ self._weights[int(lasted > _OPENING)]).T.ravel())
        return self._belief

    @property
    def key(self) -> Key | None:
        return KEYS[int(self._weigh().argmax())] if self._pitches else None
