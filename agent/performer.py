"""From tokens to notes: dynamics, range, transposition, and the release of exactly what was sent."""

import math
from collections.abc import Container, Mapping
from typing import Any

from ..models.voices.cues import Cue
from ..models.voices.memory import HELD, STRUCK
from ..music import VOICES
from .events import NoteOut
from .listening.listener import into_range

_BALANCE = (5, -4, -3, 1)
_ACCENT = (-7, -5, 0, 3, 6)  # by the weight of the place in the bar
_MUTES = [f"{voice}_mute" for voice in VOICES]


def ranges_of(settings: Mapping[str, Any]) -> tuple[tuple[int, int], ...]:
    """Knobs pass each other on their way, so a low above its high is read the other way round."""
    pairs = ((settings[f"{voice}_low"], settings[f"{voice}_high"]) for voice in VOICES)
    return tuple((min(pair), max(pair)) for pair in pairs)


def _arch(cue: Cue) -> float:
    """A phrase swells to just past its middle, and falls away to its cadence."""
    if not cue.phrase:
        return 0
    through = min((cue.step - cue.phrase.start) / max(cue.phrase.arrival - cue.phrase.start, 1), 1)
    return 12 * math.sin(math.pi * through**1.3) - 6 - 5 * through * cue.phrase.final


class Performer:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self.ranges = ranges_of(settings)
        self.sounding: list[int | None] = [None] * 4
        self.last_attack = -1e9

    def play(
        self, time: float, position: float, cue: Cue, tokens: tuple[int, ...], silent: Container[int], level: float
    ) -> list[NoteOut]:
        """Releases first, then attacks. `level` is the velocity at which `dynamics` 0.5 plays."""
        settings, offs, ons = self._settings, [], []
        level *= 0.35 + 1.3 * settings["dynamics"]
        level += _ACCENT[cue.metre.weight(cue.place)] + _arch(cue)
        for voice, token in enumerate(tokens):
            before, pitch = self.sounding[voice], None
            if token >= HELD and voice not in silent and not settings[_MUTES[voice]] and settings["volume"]:
                pitch = token & 255
                if cue.given[voice] != token:
                    pitch = into_range(pitch, *self.ranges[voice])
                pitch = into_range(pitch + settings["transpose"], 0, 127)
            # A held note that is not sounding, or not where it should be, waits for the next beat.
            if token < STRUCK and pitch is not None and (pitch == before or cue.place % cue.metre.beat):
                continue
            if before is not None:
                offs.append(NoteOut(time, voice, before, 0, position))
            if pitch is not None:
                velocity = min(max(level + _BALANCE[voice], 12), 127) * settings["volume"]
                ons.append(NoteOut(time, voice, pitch, max(round(velocity), 1), position))
                self.last_attack = time
            self.sounding[voice] = pitch
        return offs + ons

    def release(self, time: float, position: float) -> list[NoteOut]:
        offs = [NoteOut(time, v, pitch, 0, position) for v, pitch in enumerate(self.sounding) if pitch is not None]
        self.sounding = [None] * 4
        return offs
