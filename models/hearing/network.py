"""What the last frames say of the note that is sounding: how old it is, and where its pitch will lie.

A small recurrent network reads only how pitch, level and colour have changed, so it knows no one voice.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..recurrent import Recurrent, Size
from ..voices.perceptron import softmax
from .frames import CLARITY, COLUMNS, HIGH, HOP, LEVEL, LOW, PITCH, SILENCE

SHIPPED = Path(__file__).with_name("pretrained.npy")
# The outputs: a class for each age of a note in hops, one for any older, and one for no note. Then the semitones from
# the frame's pitch to the note's, and the logarithm of how far out that may be.
AGES = 26
OLD, NO_NOTE, OFFSET, DOUBT = range(AGES, AGES + 4)
_AGO = np.array([1, 2, 4, 7, 12, 20, 32])  # hops
_COMPARED = [LEVEL, PITCH, PITCH, HIGH, LOW]
_SCALES = np.array([1 / 8, 1, 1 / 6, 5, 4], np.float32)  # so that a telling change is near 1
_USUAL = np.array([-25, 60, 0.8, 0.15, 0.15, 0.3], np.float32)
_SPREADS = np.array([25, 18, 0.25, 0.15, 0.2, 0.3], np.float32)
_PEAK_FALL = 3 * HOP  # decibels
SIZE = Size(COLUMNS + len(_AGO) * len(_COMPARED), 72, DOUBT + 1)


@cache
def shipped_network() -> Recurrent:
    return Recurrent(SIZE, np.load(SHIPPED))


class Features:
    def __init__(self) -> None:
        self._frames = np.zeros((_AGO[-1], COLUMNS), np.float32)
        self._frames[:, LEVEL] = self._peak = SILENCE

    def of(self, frames: np.ndarray) -> np.ndarray:
        """For the frames that follow those that it was last given."""
        count = len(frames)
        known = np.concatenate([self._frames, frames])
        self._frames = known[count:]
        rows = np.arange(count)
        before = known[rows[:, None] + (_AGO[-1] - _AGO)]
        changes = np.tanh((frames[:, None] - before)[:, :, _COMPARED] * _SCALES)
        changes[:, :, 1:3] *= np.minimum(before[:, :, CLARITY, None], frames[:, None, None, CLARITY]) ** 2
        fall = _PEAK_FALL * (rows + 1)
        peaks = np.maximum.accumulate(np.maximum(frames[:, LEVEL] + fall, self._peak)) - fall
        self._peak = peaks[-1]
        now = frames - _USUAL
        now[:, LEVEL] = np.maximum(frames[:, LEVEL] - peaks, -45) * 2 + 20  # a microphone's gain says nothing
        return np.concatenate([now / _SPREADS, changes.reshape(count, -1)], axis=1)


class Opinion(NamedTuple):
    younger: np.ndarray  # for each age, the chance that there is a note that is no older
    has_note: float
    offset: float
    doubt: float


class Ear:
    def __init__(self, net: Recurrent | None = None) -> None:
        self._net = net or shipped_network()
        self._features = Features()
        self._state = np.zeros(SIZE.hidden, np.float32)

    def opinions(self, frames: np.ndarray) -> list[Opinion]:
        net = self._net
        states = np.empty((len(frames), SIZE.hidden), np.float32)
        for n, drive in enumerate(net.drive(self._features.of(frames))):
            states[n] = self._state = net.step(self._state, drive).state
        logits = net.logits(states)
        younger = softmax(logits[:, :OFFSET]).cumsum(axis=1)
        doubts = np.exp(logits[:, DOUBT]).tolist()
        return list(map(Opinion, younger, younger[:, OLD].tolist(), logits[:, OFFSET].tolist(), doubts))
