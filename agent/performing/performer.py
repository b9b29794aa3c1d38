"""From a voicing to notes: dynamics, range, transposition, and the release of exactly what was sent."""

import math
from collections.abc import Mapping
from typing import Any

from ...music import STEPS, VOICES
from ..events import NoteOut
from ..harmony.piece import Phrase
from ..parameters import ranges_of
from ..pitch import into_range
from ..values import Moment, Tone, Voicing

_BALANCE = (5, -4, -3, 1)  # velocity added to each voice
_ACCENT = (-7, -5, 0, 3, 6)  # and by the weight of the place in the bar
_SOFTEST = 12
_MUTES = [f"{voice}_mute" for voice in VOICES]


def arch(phrase: Phrase, time: float) -> float:
    """Velocity to add: a phrase swells to just past its middle, and falls away to its cadence."""
    through = min((time - phrase.start) / max(phrase.arrival - phrase.start, 1 / STEPS), 1)
    return 12 * math.sin(math.pi * through**1.3) - 6 - 5 * through * phrase.final


class Performer:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self._sounding: list[int | None] = [None] * 4
        self.last_attack = -math.inf
        self.attacks = [-math.inf] * 4  # the last of each voice
        self.struck = False  # whether the last voicing struck any note
        self.lent: int | None = None  # a voice that keeps its own time, and is left alone by `play` and `release`
        self.rethink()

    def rethink(self) -> None:
        self._ranges = ranges_of(self._settings)

    @property
    def is_silent(self) -> bool:
        return all(pitch is None for pitch in self._sounding)

    def play(self, time: float, moment: Moment, voicing: Voicing, level: float, swell: float = 0.0) -> list[NoteOut]:
        """Releases first, then attacks. `level` is the velocity at which `dynamics` 0.5 plays."""
        position = moment.position * STEPS
        level = self._scaled(level) + (_ACCENT[moment.weight] + swell)
        releases = []
        attacks = []
        for voice, tone in enumerate(voicing.tones):
            if voice == self.lent:
                continue
            before = self._sounding[voice]
            pitch = None if voice in voicing.silent else self._pitch(voice, tone)
            # A held note that is not sounding, or not where it should be, waits for the next beat.
            if tone and not tone.struck and pitch is not None and (pitch == before or moment.offset):
                continue
            if before is not None:
                releases.append(NoteOut(time, voice, before, 0, position))
            if tone and pitch is not None:
                attacks.append(self._attack(time, position, voice, pitch, level + _BALANCE[voice] + tone.accent))
            self._sounding[voice] = pitch
        self.struck = bool(attacks)
        return releases + attacks

    def play_one(self, time: float, position: float, voice: int, pitch: int, velocity: int) -> list[NoteOut]:
        """In a voice that is lent from now on. Velocity 0 only ends its note. `position` is in steps."""
        self.lent = voice
        notes = self._end(time, position, [voice])
        if velocity and (sent := self._pitch(voice, Tone(pitch, True, exact=True))) is not None:
            notes.append(self._attack(time, position, voice, sent, self._scaled(velocity)))
            self._sounding[voice] = sent
        return notes

    def release(self, time: float, position: float) -> list[NoteOut]:
        """End every note. `position` is in crotchets."""
        return self._end(time, position * STEPS, [voice for voice in range(4) if voice != self.lent])

    def _end(self, time: float, position: float, voices: list[int]) -> list[NoteOut]:
        notes = []
        for voice in voices:
            if (pitch := self._sounding[voice]) is not None:
                notes.append(NoteOut(time, voice, pitch, 0, position))
            self._sounding[voice] = None
        return notes

    def _scaled(self, level: float) -> float:
        return level * (0.35 + 1.3 * self._settings["dynamics"])

    def _attack(self, time: float, position: float, voice: int, pitch: int, level: float) -> NoteOut:
        self.last_attack = self.attacks[voice] = time
        velocity = min(max(level, _SOFTEST), 127) * self._settings["volume"]
        return NoteOut(time, voice, pitch, max(round(velocity), 1), position)

    def _pitch(self, voice: int, tone: Tone | None) -> int | None:
        settings = self._settings
        if tone is None or settings[_MUTES[voice]] or not settings["volume"]:
            return None
        pitch = tone.pitch if tone.exact else into_range(tone.pitch, *self._ranges[voice])
        return into_range(pitch + settings["transpose"], 0, 127)
