"""What the last frames say of the note that is sounding: how old it is, and where its pitch will lie.

A small recurrent network reads only how pitch, level and colour have changed, so it knows no one voice.
"""

from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..recurrent import Recurrent, Size
from .frames import CLARITY, COLUMNS, HIGH, HOP, LEVEL, LOW, PITCH, SILENCE, Analyser

SHIPPED = Path(__file__).with_name("pretrained.npy")
# The outputs: a class for each age of a note in hops, one for any older, and one for no note. Then the semitones from
# the frame's pitch to the note's, and the logarithm of how far out that may be.
AGES = 26
OLD, NO_NOTE, OFFSET, DOUBT = range(AGES, AGES + 4)
_AGO = np.array([1, 2, 4, 7, 12, 20, 32])  # hops
_COMPARED = [LEVEL, PITCH, PITCH, HIGH, LOW]
_IS_PITCH = np.tile(np.equal(_COMPARED, PITCH), len(_AGO))  # whose change means as much as both frames are clear
_SCALES = np.tile(np.array([1 / 8, 1, 1 / 6, 5, 4], np.float32), len(_AGO))  # so that a telling change is near 1
_USUAL = np.array([-25, 60, 0.8, 0.15, 0.15, 0.3], np.float32)
_SPREADS = np.array([25, 18, 0.25, 0.15, 0.2, 0.3], np.float32)
_PEAK_FALL = 3 * HOP  # decibels
_RATE = 8000
_SURE = 0.15  # semitones of doubt
_FAINTEST = -45
SIZE = Size(COLUMNS + len(_AGO) * len(_COMPARED), 72, DOUBT + 1)


@cache
def shipped_network() -> Recurrent:
    return Recurrent(SIZE, np.load(SHIPPED))


@lru_cache(8)
def _cells(count: int) -> np.ndarray:
    """(frames, 4, changes): where to find each value now and before, and then the clarity now and before."""
    ago = np.repeat(_AGO, len(_COMPARED))
    columns = np.tile(_COMPARED, len(_AGO))
    cells = np.array([columns, columns - ago * COLUMNS, CLARITY + 0 * ago, CLARITY - ago * COLUMNS])
    return cells + (np.arange(count)[:, None, None] + _AGO[-1]) * COLUMNS


class Features:
    def __init__(self) -> None:
        self._frames = np.zeros((_AGO[-1], COLUMNS), np.float32)
        self._frames[:, LEVEL] = self._peak = SILENCE

    def of(self, frames: np.ndarray) -> np.ndarray:
        """For the frames that follow those that it was last given."""
        count = len(frames)
        known = np.concatenate([self._frames, frames])
        self._frames = known[count:]
        cells = known.take(_cells(count))
        changes = np.tanh((cells[:, 0] - cells[:, 1]) * _SCALES)
        changes *= np.where(_IS_PITCH, np.minimum(cells[:, 2], cells[:, 3]) ** 2, 1)
        now = frames - _USUAL
        for n, level in enumerate(frames[:, LEVEL].tolist()):
            self._peak = max(self._peak - _PEAK_FALL, level)
            now[n, LEVEL] = max(level - self._peak, _FAINTEST) * 2 + 20  # a microphone's gain says nothing
        return np.concatenate([now / _SPREADS, changes], axis=1)


class Opinion(NamedTuple):
    younger: list[float]  # for each age, the chance that there is a note that is no older
    has_note: float
    offset: float
    doubt: float

    @classmethod
    def of_a_held_note(cls, age: int) -> Opinion:
        return cls([float(each >= min(age, OLD)) for each in range(OFFSET)], 1.0, 0.0, _SURE)


class Ear:
    def __init__(self) -> None:
        self._net = shipped_network()
        self._features = Features()
        self._state = np.zeros(SIZE.hidden, np.float32)
        self.opinions(Analyser(_RATE).frames(np.zeros(_RATE // 4, np.float32)))  # it starts from silence

    def opinions(self, frames: np.ndarray) -> list[Opinion]:
        net = self._net
        states = np.empty((len(frames), SIZE.hidden), np.float32)
        for n, drive in enumerate(net.drive(self._features.of(frames))):
            states[n] = self._state = net.step(self._state, drive).state
        logits = net.logits(states)
        odds = np.exp(logits)
        sums = odds[:, :OFFSET].cumsum(axis=1)
        rows = zip((sums / sums[:, -1:]).tolist(), logits[:, OFFSET].tolist(), odds[:, DOUBT].tolist())
        return [Opinion(younger, younger[OLD], offset, doubt) for younger, offset, doubt in rows]
