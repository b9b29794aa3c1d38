"""From sound to notes, as it comes.

A note starts with an attack, or when a slur arrives. It is told at once, and corrected if a scoop ends elsewhere.
"""

import math
from collections import deque
from enum import Enum
from typing import NamedTuple

import numpy as np

from .contour import Contour
from .frames import SILENCE, Analyser, Frame
from .gate import Gate
from .tuning import Tuning

_PITCHED = 0.6  # clarities
_CLEAR = 0.75
_PURE = 0.9
_ATTACK = 0.3  # novelties
_CALM = 0.2
_AGREEING = 0.6  # semitones from one hop to the next
_SAME = 0.8  # semitones, within which a pitch may be the last note's
_WOBBLE_RATE = 0.01
_USUAL_WOBBLE = 0.2
# Hops.
_RUN = 3  # of agreeing pitches, that make a note
_SAME_RUN = 4
_UNANNOUNCED_RUN = 8  # with no attack
_DIP_HOPS = 14
_LOST = 8
# Decibels.
_REATTACK = 3.0  # of rise, for the same pitch to be a new note
_TAIL = 10.0  # under the last note, which is only its reverberation or a consonant
_FADED = 12.0
_SLUR_FADED = 8.0
_PEAK_FALL = 0.1  # in a hop
_SWELL = 3.0
# Seconds.
_ARMED = 0.1  # for which an attack waits for a pitch
_SHORTEST = 0.09
_ATTACK_LAG = 0.012  # from a sound to its showing in a frame
_PITCH_LAG = 0.022
_LONGEST_LEAD = 0.06  # of an attack before its pitch
_CORRECTING = 0.06  # between corrections
_SWELLING = 0.15
_CLIPPED = 0.999
_CLIPPING = 1.0
_FORTE = (-16.0, 96)  # dBFS, and its velocity
_VELOCITY_SLOPE = 1.5  # to a decibel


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


class _Note:
    def __init__(self, began: float, now: float, pitch: int, level: float, contour: Contour) -> None:
        self.began = began
        self.pitch = pitch
        self.contour = contour
        self.peak = self.told_level = level
        self.corrected = self.swelled = self.heard = now


def _velocity(level: float) -> int:
    return min(max(round(_FORTE[1] + _VELOCITY_SLOPE * (level - _FORTE[0])), 20), 127)


class Tracker:
    """Times are seconds from its first sample."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._analyser = Analyser(rate)
        self._gate = Gate()
        self._tuning = Tuning()
        self._samples = 0
        self._hops = 0
        self._clipped = -math.inf
        self._note: _Note | None = None
        self._last: _Note | None = None
        self._levels: deque[float] = deque([SILENCE], maxlen=_DIP_HOPS)
        self._run: list[float] = []
        self._novelty = 0.0
        self._stirred = 0.0  # when the novelty began to rise
        self._attack = self._attack_heard = -math.inf
        self._is_spent = False  # whether this rise has made a note already
        self._wobble = _USUAL_WOBBLE
        self._out: list[Sung] = []

    @property
    def time(self) -> float:
        return self._samples / self._rate

    @property
    def level(self) -> float:
        return self._levels[-1]

    @property
    def gate(self) -> float:
        return min(self._gate.level, 0.0)

    @property
    def pitch(self) -> float | None:
        return self._note and self._note.contour.centre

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
        for frame in self._analyser.frames(samples):
            self._hops += 1
            self._step(self._hops * self._analyser.hop, frame)
        return self._out

    def finish(self) -> list[Sung]:
        self._out = []
        self._end(self.time, self.time)
        return self._out

    def _step(self, time: float, frame: Frame) -> None:
        self._gate.watch(time, frame, has_note=self._note is not None)
        self._levels.append(frame.level)
        self._watch_for_attack(time, frame.novelty)
        is_pitched = frame.clarity > _PITCHED and self._gate.passes(time, frame)
        if not is_pitched or (self._run and abs(frame.pitch - self._run[-1]) > _AGREEING):
            self._run = []
        if is_pitched:
            self._run = [*self._run[-_UNANNOUNCED_RUN:], frame.pitch]
        if is_pitched and (began := self._start_of(time, frame)) is not None:
            self._is_spent = True
            self._attack_heard = -math.inf
            self._start(time, began, self._run[-_RUN:])
        elif self._note:
            self._go_on(time, frame, self._note, is_pitched)

    def _watch_for_attack(self, time: float, novelty: float) -> None:
        if novelty < _CALM:
            self._is_spent = False
            self._stirred = time
        elif novelty > _ATTACK and not self._is_spent:
            self._attack = self._stirred
            self._attack_heard = time
        self._novelty = novelty

    def _start_of(self, time: float, frame: Frame) -> float | None:
        """When a note began, if this frame shows that one has."""
        run = len(self._run)
        last = self._note or self._last
        is_tail = last is not None and frame.level < last.peak - _TAIL - 60 * (time - last.heard)
        if frame.clarity < _CLEAR or is_tail:
            return None
        is_same = last is not None and time < last.heard + 0.5 and abs(frame.pitch - last.contour.centre) < _SAME
        rise = frame.level - min(self._levels)
        pitched = time - run * self._analyser.hop - _PITCH_LAG
        if time < self._attack_heard + _ARMED:
            needed = _SAME_RUN if is_same else _RUN - (frame.clarity > _PURE)
            if run >= needed and (rise > _REATTACK or not is_same):
                return max(self._attack - _ATTACK_LAG, min(pitched, time - _LONGEST_LEAD), 0.0)
        elif not self._note and run >= _UNANNOUNCED_RUN and (rise > _REATTACK / 2 or not is_same):
            return max(pitched, 0.0)
        return None

    def _start(self, time: float, began: float, pitches: list[float]) -> None:
        contour = Contour(pitches)
        if (note := self._note) and began < note.began + _SHORTEST:  # what came first was its consonant, or its scoop
            note.contour = contour
            return
        began = max(began, self._last.heard - _PITCH_LAG if self._last and not note else 0.0)
        self._end(time, began)
        self._note = _Note(began, time, self._tuning.note_for(contour.centre), self.level, contour)
        self._tell(Change.START, time, self._note, max(self.level, (self.level + self._gate.player) / 2))

    def _go_on(self, time: float, frame: Frame, note: _Note, is_pitched: bool) -> None:
        note.peak = max(note.peak - _PEAK_FALL, frame.level)
        if not is_pitched or frame.level < note.peak - _FADED:
            if time > note.heard + _LOST * self._analyser.hop:
                self._end(time, note.heard - _ATTACK_LAG)
            return
        note.heard = time
        contour = note.contour
        contour.hear(frame.pitch)
        if contour.is_settled:
            self._wobble += _WOBBLE_RATE * (min(abs(frame.pitch - contour.centre), 1) - self._wobble)
        if frame.level > note.peak - _SLUR_FADED and (arrival := contour.arrival(self._wobble)):
            self._start(time, time - arrival[1] - _PITCH_LAG, arrival[0])
        elif abs(contour.centre - self._tuning.offset - note.pitch) > 0.4 and time > note.corrected + _CORRECTING:
            self._correct(time, note)
        elif abs(note.peak - note.told_level) > _SWELL and time > note.swelled + _SWELLING:
            note.swelled = time
            note.told_level = note.peak
            self._tell(Change.SWELL, time, note, note.peak)

    def _correct(self, time: float, note: _Note) -> None:
        was = note.pitch
        note.pitch = self._tuning.note_for(note.contour.centre, was)
        if note.pitch != was:
            note.corrected = time
            self._out.append(Sung(Change.CORRECT, time, note.pitch, _velocity(note.peak), note.began, was))

    def _end(self, time: float, ended: float) -> None:
        if not (note := self._note):
            return
        if note.contour.is_settled:
            self._tuning.learn(note.contour.centre, note.pitch)
            self._gate.learn_player(time, note.contour.centre, note.peak)
        ended = max(ended, note.began + self._analyser.hop)
        self._out.append(Sung(Change.END, time, note.pitch, 0, note.began, note.pitch, ended))
        self._last = note
        self._note = None

    def _tell(self, change: Change, time: float, note: _Note, level: float) -> None:
        self._out.append(Sung(change, time, note.pitch, _velocity(level), note.began, note.pitch))
