"""The course of one note's pitch: where its centre lies, and whether it has left for another note."""

from collections import deque
from statistics import median

from .frames import HOP

_MEMORY = 60  # hops, over which the centre is taken
# Semitones.
_FLAT = 0.4  # the range of a pitch that is holding still
_AWAY = 0.5  # from the centre
_STEP = 0.7  # on average, for a semitone
_WOBBLES = 3.0  # times the player's usual wobble, past which a step is no vibrato
_FAR = 2.5
_OCTAVE = 11.0  # which may be a slip of the analysis
# Hops.
_STILL = 5  # for which the pitch holds, on arriving
_SETTLED = 8  # and for which it must, to be a note of its own and no scoop
_SWING = 14  # longer than vibrato stays on one side
_OCTAVE_HOPS = 10
_LONGEST_SCOOP = 40


class Contour:
    def __init__(self, pitches: list[float]) -> None:
        self._pitches = deque(pitches, maxlen=_MEMORY)
        self._away: list[float] = []  # since it left the centre
        self._age = 0
        self._recent = deque(pitches, maxlen=_SETTLED)
        self.centre = pitches[-1]
        self.is_settled = False

    def hear(self, pitch: float) -> None:
        self._age += 1
        recent = self._recent
        recent.append(pitch)
        offset = pitch - self.centre
        if self.is_settled and abs(offset) > _AWAY:
            if self._away and offset * (self._away[-1] - self.centre) < 0:
                self._come_back()
            self._away.append(pitch)
            return
        self._come_back()
        self._pitches.append(pitch)
        if self.is_settled:
            self.centre = median(self._pitches) if self._age % 2 else self.centre
            return
        self.centre = median(recent)
        if (len(recent) == _SETTLED and max(recent) - min(recent) < _FLAT) or self._age > _LONGEST_SCOOP:
            self.is_settled = True
            self._pitches = deque(list(self._pitches)[-max(self._age // 2, _SETTLED) :], maxlen=_MEMORY)

    def _come_back(self) -> None:
        self._pitches += self._away
        self._away.clear()

    def arrival(self, wobble: float) -> tuple[list[float], float] | None:
        """If it has moved to another note: that note's pitches, and the seconds since it was half way there."""
        away = self._away
        if len(away) < _STILL:
            return None
        last = away[-_STILL:]
        distance = abs(last[-1] - self.centre)
        is_still = max(last) - min(last) < _FLAT
        if distance > _OCTAVE:
            has_arrived = is_still and len(away) >= _OCTAVE_HOPS
        elif is_still and distance > min(max(_WOBBLES * wobble, _STEP), _FAR):
            has_arrived = True
        else:
            is_clear = abs(median(away) - self.centre) > _STEP
            has_arrived = len(away) >= _SWING * (1 if is_still else 2) and is_clear
        if not has_arrived:
            return None
        there = [pitch for pitch in away if abs(pitch - last[-1]) <= distance / 2]
        return there[-max(len(there) // 2, _STILL) :], len(there) * HOP
