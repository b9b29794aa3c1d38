"""What the tune has been doing, whoever plays it: how busy it is, where it leaves room, and its last few notes."""

import math
from collections import deque
from statistics import median
from typing import NamedTuple

from ...music import STEPS
from ...music.score import TINY, TOGETHER
from ..values import Moment

_KEPT = 32  # notes
_PACE_NOTES = 12
_LOW_NOTES = 8  # that the accompaniment stays under
_BUSY = 0.24  # seconds between notes
_LONG = 1.9  # times the usual gap, after which a note is a long one
_GONE_BARS = 2  # after which there is no tune to leave room for


class Sung(NamedTuple):
    pitch: int
    position: float
    time: float


class Melody:
    def __init__(self) -> None:
        self.notes: deque[Sung] = deque(maxlen=_KEPT)
        self._gaps: list[float] = []
        self.gap = math.inf  # seconds between its notes lately, at the median

    def forget(self) -> None:
        self.notes.clear()
        self._gaps = []
        self.gap = math.inf

    def hear(self, pitch: int, position: float, time: float) -> None:
        if self.notes and abs(position - self.notes[-1].position) < TINY and time - self.notes[-1].time < TOGETHER:
            self.notes.pop()  # the top of a rolled chord
        elif self.notes:
            self._gaps = [*self._gaps[-_KEPT:], time - self.notes[-1].time]
            self.gap = median(self.gaps(_PACE_NOTES))
        self.notes.append(Sung(pitch, position, time))

    def retract(self) -> None:
        """Its last note was misheard, and will be told again."""
        if self.notes:
            self.notes.pop()
            del self._gaps[-1:]

    def gaps(self, count: int) -> list[float]:
        """In seconds, between its last notes."""
        return self._gaps[-count:]

    @property
    def is_busy(self) -> bool:
        return self.gap < _BUSY

    @property
    def lowest(self) -> int | None:
        return min((note.pitch for note in list(self.notes)[-_LOW_NOTES:]), default=None)

    def is_gone(self, moment: Moment) -> bool:
        return not self.notes or moment.position - self.notes[-1].position > _GONE_BARS * moment.metre.crotchets

    def leaves_room(self, moment: Moment, until: float | None) -> bool:
        """Whether it is resting or holding. `until` is the position of its next note, if that is known."""
        if self.is_gone(moment):
            return False
        beat = moment.metre.beat / STEPS
        waited = moment.position - self.notes[-1].position
        if waited < beat - TINY:
            return False
        if until is not None:
            return until - self.notes[-1].position > min(2 * beat + TINY, max(moment.metre.crotchets, 2 * beat) - TINY)
        return moment.time - self.notes[-1].time > _LONG * self.gap
