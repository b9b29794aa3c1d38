"""Playing an answer's line, whose notes have their own lengths and loudness, and need not fall on steps."""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from ...music.score import SOPRANO
from ..events import Out
from ..stages import Stages


class Cue(NamedTuple):
    at: float  # in steps since the start if the line is in time, and otherwise in seconds
    pitch: int
    velocity: int  # 0 releases


class Speaker:
    def __init__(self, stages: Stages) -> None:
        self._stages = stages
        self._pulse = stages.pulse
        self._cues: deque[Cue] = deque()
        self._in_time = False
        self._is_alone = True

    @property
    def active(self) -> bool:
        return bool(self._cues)

    def start(self, cues: Iterable[Cue], *, in_time: bool, is_alone: bool) -> None:
        self._cues = deque(cues)
        self._in_time = in_time
        self._is_alone = is_alone

    def stop(self) -> None:
        """A note that is sounding is left for the next release to end."""
        self._cues.clear()
        self._stages.performer.lent = None

    def due(self) -> float:
        """Of the next cue. Under swing a release may not outlast the note after it."""
        cues = self._cues
        return min(self._time_of(cues[n].at) for n in range(min(len(cues), 2)))

    def play(self, now: float) -> list[Out]:
        stages = self._stages
        time = self.due()
        cue = self._cues.popleft()
        position = cue.at if self._in_time else self._pulse.count + (time - self._pulse.at) / self._pulse.step
        out = stages.speak(time, position, SOPRANO, cue.pitch, cue.velocity)
        if not self._cues:
            self.stop()
            out += [stages.announcer.end_phrase(time, True)] if self._is_alone else []
        return out

    def _time_of(self, at: float) -> float:
        if not self._in_time:
            return at
        step = math.floor(at)
        return self._pulse.time_of(step - self._pulse.count) + (at - step) * self._pulse.step
