"""Whether a sound is the player's, and not the room's or the band's own from a loudspeaker."""

import math
from collections import deque

from .frames import HOP, SILENCE

# Decibels.
_QUIETEST = -72.0
_LOUDEST_ROOM = -45.0  # that is believed before anything else has been heard
_OVER_NOISE = 8.0
_UNDER_PLAYER = 24.0  # by which a note may be softer than their usual
_OVER_ECHO = 2.0
_PLAYER_OVER_ECHO = 7.5  # that is taken for granted, while they are playing
_NOISE_RISE = 10 * HOP
_NOISE_FALL = 0.1  # of the way, in a hop
_ECHO_FALL = 1.5 * HOP
_PLAYER_FALL = 1.0 * HOP  # while they are silent
_PLAYER_RATE = 0.3  # for each note
# Seconds.
_SETTLING = 0.035  # after which the first level means something
_RINGING = 0.6  # for which an own note may still be heard
_FAINT = 0.3  # of which it is too faint to confuse a pitch
_DYING = 0.2  # and the player's
_STILL_THERE = 3.0  # after a note that was surely theirs
_ATTACK = 12  # hops before a note is known, which may already be of it
_LEARNT = 25  # hops of the band alone, after which its level is known
_PITCHED = 0.6  # clarities
_PLAIN = 0.88
# Semitones from a pitch that is heard to an own note that could make it.
_RELATED = (-24, -19, -12, 0, 12, 19, 24, 28, 31, 36)


class Gate:
    def __init__(self) -> None:
        self._noise = math.inf
        self.player = SILENCE  # their usual level
        self._surely_heard = self._last_heard = -math.inf
        self._own: dict[int, float] = {}  # pitches, each with when it can no longer be heard
        self._own_counts: dict[int, int] = {}
        self._own_until = -math.inf
        self._coming: deque[tuple[float, int, int]] = deque()
        self._echo = SILENCE
        self._echo_hops = 0
        self._unclaimed: deque[float] = deque()

    @property
    def level(self) -> float:
        """Under which nothing is a note."""
        return max(self._noise + _OVER_NOISE, self.player - _UNDER_PLAYER, _QUIETEST)

    def hear_own(self, time: float, pitch: int, velocity: int) -> None:
        self._coming.append((time, pitch, velocity))

    def _take_own(self, now: float) -> None:
        while self._coming and self._coming[0][0] <= now:
            time, pitch, velocity = self._coming.popleft()
            count = self._own_counts[pitch] = max(self._own_counts.get(pitch, 0) + (1 if velocity else -1), 0)
            self._own[pitch] = math.inf if count else time + _RINGING
            self._own_until = max(self._own.values())

    def own_at(self, time: float) -> set[int]:
        """The band's pitches that may be heard, if it can be heard at all."""
        is_audible = self._echo_hops <= _LEARNT or self._echo > self.player - _UNDER_PLAYER
        if time > self._own_until or not is_audible:
            return set()
        return {pitch for pitch, until in self._own.items() if until - _FAINT > time}

    def _may_be_own(self, time: float, pitch: float) -> bool:
        note = round(pitch)
        return time < self._own_until and any(self._own.get(note + away, 0) > time for away in _RELATED)

    def watch(self, time: float, level: float, pitch: float, clarity: float, *, has_note: bool) -> None:
        """Learn the levels of the room and of the band."""
        if self._coming:
            self._take_own(time)
        if level < self._noise < math.inf:
            self._noise += _NOISE_FALL * (level - self._noise)
        elif self._noise == math.inf and time > _SETTLING:
            self._noise = min(level, _LOUDEST_ROOM)
        if has_note:
            self._last_heard = time
            self._unclaimed.clear()
            return
        self.player = max(self.player - _PLAYER_FALL, SILENCE)
        if time > self._own_until:
            self._noise += _NOISE_RISE * (clarity < _PITCHED)
        elif time > self._last_heard + _DYING and (clarity < _PLAIN or self._may_be_own(time, pitch)):
            self._unclaimed.append(level)
            if len(self._unclaimed) > _ATTACK:
                self._echo = max(self._echo - _ECHO_FALL, self._unclaimed.popleft())
                self._echo_hops += 1

    def passes(self, time: float, level: float, pitch: float, clarity: float) -> bool:
        if level < self.level:
            return False
        if time > self._own_until or (clarity > _PLAIN and not self._may_be_own(time, pitch)):
            return True
        least = self._echo + _OVER_ECHO if self._echo_hops > _LEARNT else math.inf
        if time < max(self._surely_heard + _STILL_THERE, self._last_heard + _DYING):
            least = min(least, self.player - _PLAYER_OVER_ECHO)
        return level > least

    def learn_player(self, time: float, pitch: float, level: float) -> None:
        """From one of their notes. One that may be the band's cannot lower the mark, or the band would be let in."""
        is_sure = not self._may_be_own(time, pitch)
        if is_sure:
            self._surely_heard = time
        if level > self.player + _UNDER_PLAYER:
            self.player = level
        elif is_sure or level > self.player:
            self.player += _PLAYER_RATE * (level - self.player)
