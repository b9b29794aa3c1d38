"""From sound to notes, as it comes. A note is told at once, and corrected if its pitch settles elsewhere."""

import math
from bisect import bisect_left
from enum import Enum
from typing import NamedTuple

import numpy as np

from .frames import CLARITY, HIGHEST, LEVEL, LOWEST, PITCH, SILENCE, Analyser
from .gate import Gate
from .held import Held
from .network import AGES, Ear, Opinion
from .tuning import Tuning

# Chances.
_BEGUN = 0.6
_SURELY_BEGUN = 0.8  # for the pitch that was sounding
_GONE = 0.3
# Semitones.
_DOUBT = 0.45  # under which a pitch is told at once
_PATIENCE = 0.055  # more of that for each hop that it has waited
_ARRIVED = 0.4
_FIRST_DOUBT = 0.15  # and the same for a note after a silence, which has no beat to be late for but sets the key
_FIRST_PATIENCE = 0.02
_STEADY = 0.2
_SAME = 0.7
_MISTAKEN = 0.3  # from the note, under which no other is thought of
# Hops.
_SHORTEST = 8
_FRESH_START = 500
_PLAIN = 8
_LOST = 5
_CORRECTING = 4  # between second thoughts
_SWELLING = 20
_SETTLED = 20
_ELSEWHERE = 14  # for which a pitch must stay away, to be a new note though the network has seen none
_SCOOP = 30  # and within which of the start that is the same note
_GLIDE = 6
# Decibels.
_PEAK_FALL = 0.1  # in a hop
_AS_LOUD = 4.0
_SWELL = 3.0
_FORTE = -16.0
_FORTE_VELOCITY = 96
_VELOCITY_SLOPE = 1.5
_CLEAR = 0.9
_CLIPPED = 0.999
_CLIPPING = 1.0  # seconds


class Change(Enum):
    START = "start"
    CORRECT = "correct"
    SWELL = "swell"
    END = "end"


class Sung(NamedTuple):
    change: Change
    time: float  # when it was known
    pitch: int
    velocity: int
    began: float
    was: int  # the pitch before a correction
    ended: float = math.inf


def _velocity(level: float) -> int:
    return min(max(round(_FORTE_VELOCITY + _VELOCITY_SLOPE * (level - _FORTE)), 20), 127)


class Tracker:
    """Times are seconds from its first sample."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._analyser = Analyser(rate)
        self._hop = self._analyser.hop
        self._ear = Ear()
        self._gate = Gate()
        self._tuning = Tuning()
        self._shunned: set[int] = set()
        self._samples = 0
        self._now = 0  # in hops
        self._clipped = -math.inf
        self._note: Held | None = None
        self._last = Held(-AGES - _SHORTEST, -AGES, 0.0, 0, SILENCE)  # that began, even if it has ended
        self._pitch = 0.0  # of the last frame
        self._plain = 0  # hops for which it has been steady and loud
        self._waited = 0  # hops, for a new note's pitch
        self._out: list[Sung] = []
        self.level = SILENCE

    @property
    def time(self) -> float:
        return self._samples / self._rate

    @property
    def gate(self) -> float:
        return min(self._gate.level, 0.0)

    @property
    def pitch(self) -> float | None:
        return self._note and self._note.centre

    @property
    def is_clipping(self) -> bool:
        return self.time < self._clipped + _CLIPPING

    def hear_own(self, time: float, pitch: int, velocity: int) -> None:
        """A note of the band's, which may come back from a loudspeaker. Velocity 0 ends it."""
        self._gate.hear_own(time, pitch, velocity)

    def expect(self, scale: int, coming: int) -> None:
        """Masks of pitch classes, which settle a doubtful note: the key's, and those that a song has next."""
        self._tuning.scale = scale
        self._tuning.coming = coming

    def hear(self, samples: np.ndarray) -> list[Sung]:
        """One channel, from -1 to 1."""
        self._samples += len(samples)
        if len(samples) and not np.abs(samples).max() < _CLIPPED:
            samples = np.nan_to_num(samples).clip(-1, 1)
            self._clipped = self.time
        self._out = []
        if (own := self._gate.own_at(self._now * self._hop)) != self._shunned:
            self._shunned = own
            self._analyser.shun(own)
        frames = self._analyser.frames(samples)
        for frame, opinion in zip(frames.tolist(), self._ear.opinions(frames) if len(frames) else ()):
            self._now += 1
            self._step(frame, opinion)
        return self._out

    def finish(self) -> list[Sung]:
        self._out = []
        self._end(self._now)
        return self._out

    def _step(self, frame: list[float], opinion: Opinion) -> None:
        time = self._now * self._hop
        self.level = frame[LEVEL]
        if self._is_plain(frame) and opinion.has_note < _BEGUN:
            opinion = Opinion.of_a_held_note(AGES if self._note else self._plain + _GLIDE // 2)
        pitch = min(max(frame[PITCH] + opinion.offset, LOWEST), HIGHEST)
        self._gate.watch(time, self.level, pitch, frame[CLARITY], has_note=self._note is not None)
        is_there = opinion.has_note > _GONE and self._gate.passes(time, self.level, pitch, frame[CLARITY])
        if is_there and (began := self._start_of(pitch, opinion)) is not None:
            self._end(began)
            told = self._tuning.note_for(pitch, opinion.doubt)
            self._note = self._last = Held(began, self._now, pitch, told, self.level)
            self._tell(Change.START, max(self.level, (self.level + self._gate.player) / 2))
        if self._note and is_there:
            self._go_on(self._note, pitch, opinion)
        elif self._note and self._now > self._note.heard + _LOST:
            self._end(self._note.heard)

    def _is_plain(self, frame: list[float]) -> bool:
        """A steady tone that is as loud as the player is a note, though the network may take a low one for a band's."""
        is_steady = frame[CLARITY] > _CLEAR and abs(frame[PITCH] - self._pitch) < _STEADY
        is_recent = self._now < self._last.heard + _FRESH_START
        is_loud = self.level > (self._last.peak if is_recent else self._gate.player) - _AS_LOUD
        self._plain = self._plain + 1 if is_steady and is_loud else 0
        self._pitch = frame[PITCH]
        return self._plain > (0 if self._note else _PLAIN)

    def _start_of(self, pitch: float, opinion: Opinion) -> int | None:
        """The hop at which a note began, once that is sure enough, and its pitch too."""
        last = self._last
        oldest = min(self._now - last.began - _SHORTEST, AGES - 1)
        is_same = abs(pitch - last.centre) < _SAME
        chance = opinion.younger[oldest] if oldest >= 0 else 0.0
        if self._note and len(last.away) >= _ELSEWHERE and opinion.doubt < _ARRIVED:
            return self._now - min(len(last.away) + _GLIDE, AGES)
        if not self._note and self._now > last.heard + _SHORTEST:
            chance = opinion.has_note
        if chance < (_SURELY_BEGUN if is_same and self._note else _BEGUN):
            self._waited = 0
            return None
        self._waited += 1
        is_first = self._now > last.heard + _FRESH_START or not last.pitch
        least, patience = (_FIRST_DOUBT, _FIRST_PATIENCE) if is_first else (_DOUBT, _PATIENCE)
        if opinion.doubt > least + patience * self._waited:
            return None
        self._waited = 0
        age = min(bisect_left(opinion.younger, chance / 2), oldest)
        return max(self._now - age, 0 if self._note else last.heard - _LOST, 0)

    def _go_on(self, note: Held, pitch: float, opinion: Opinion) -> None:
        now = note.heard = self._now
        note.peak = max(note.peak - _PEAK_FALL, self.level)
        note.hear(pitch, opinion.doubt)
        if len(note.away) >= _ELSEWHERE and now - len(note.away) < note.began + _SCOOP:
            note.go_away()
        was = note.pitch
        if now >= note.corrected + _CORRECTING and abs(note.centre - self._tuning.offset - was) > _MISTAKEN:
            note.corrected = now
            note.pitch = self._tuning.note_for(note.centre, note.doubt * (now < note.began + _SHORTEST), was)
        if note.pitch != was:
            self._tell(Change.CORRECT, note.peak, was)
        elif abs(note.peak - note.told_level) > _SWELL and now > note.swelled + _SWELLING:
            note.swelled = now
            note.told_level = note.peak
            self._tell(Change.SWELL, note.peak)

    def _end(self, ended: int) -> None:
        if not (note := self._note):
            return
        time = self._now * self._hop
        if ended > note.began + _SETTLED:
            self._tuning.learn(note.centre)
        self._gate.learn_player(time, note.centre, note.peak)
        span = (note.began * self._hop, max(ended, note.began + 1) * self._hop)
        self._out.append(Sung(Change.END, time, note.pitch, 0, span[0], note.pitch, span[1]))
        self._note = None

    def _tell(self, change: Change, level: float, was: int | None = None) -> None:
        note = self._last
        hop = self._hop
        self._out.append(
            Sung(change, self._now * hop, note.pitch, _velocity(level), note.began * hop, was or note.pitch)
        )
