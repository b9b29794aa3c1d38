"""All that goes out besides notes: each beat once, and reports when they are news."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ...music import Chord, Key
from ..events import Beat, Out, Report
from ..listening.pulse import Pulse
from ..values import Moment, Voicing

_AFTER_NOTES = 0.012  # seconds after a beat's reply at which it looks ahead, so that no note waits for that


class Announcer:
    def __init__(self, settings: Mapping[str, Any], pulse: Pulse) -> None:
        self._settings = settings
        self._pulse = pulse
        self._beat_sent = -1  # its step
        self._phrases = 0  # ended, in this piece
        self._said: dict[str, tuple[Any, ...]] = {}
        self.last_beat = -math.inf
        self.outlook_due: float | None = None
        self.held_beat: Beat | None = None  # whose notes have gone out already, with an early player

    def restart(self) -> None:
        self.jump()
        self._said = {}

    def jump(self) -> None:
        """The pulse is somewhere else now."""
        self._beat_sent = -1

    @property
    def owes_beat(self) -> bool:
        return self._pulse.on_beat and self._beat_sent != self._pulse.count

    def beat(self, time: float) -> Beat:
        pulse = self._pulse
        metre = pulse.metre
        self._beat_sent = pulse.count
        self.last_beat = time
        return Beat(time, pulse.bar, pulse.place // metre.beat + 1, pulse.tempo, metre.beat, metre)

    def hold_beat(self, time: float) -> None:
        self.held_beat = self.beat(time)

    def take_held_beat(self) -> list[Out]:
        beat = self.held_beat
        self.held_beat = None
        return [beat] if beat else []

    def say(self, time: float, topic: str, *values: str | int | float) -> list[Out]:
        if self._said.get(topic) == values:
            return []
        self._said[topic] = values
        return [Report(time, topic, values)]

    def key(self, time: float, key: Key | None) -> list[Out]:
        return self.say(time, "key", str(key.transposed(self._settings["transpose"]))) if key else []

    def harmony(self, time: float, moment: Moment, key: Key | None, chord: Chord | None, voicing: Voicing) -> list[Out]:
        """The key, and the chord that the voices are held to, or else on a beat the one that they make."""
        out = self.key(time, key)
        if (chord is None or chord.quality is None) and not moment.offset and any(voicing.tones):
            chord = Chord.of(tone.pitch for tone in voicing.tones if tone)
        if chord and chord.quality is not None:
            out += self.say(time, "chord", _name(chord, key, self._settings["transpose"]))
        return out

    def owe_outlook(self, time: float) -> None:
        self.outlook_due = time + _AFTER_NOTES

    def outlook(self, time: float, key: Key | None, expected: tuple[Chord, float] | None) -> list[Out]:
        """The next chord, and the beats until then."""
        self.outlook_due = None
        if expected is None or expected[0].quality is None:
            return []
        return [Report(time, "next", (_name(expected[0], key, self._settings["transpose"]), float(expected[1])))]

    def begin_piece(self) -> None:
        self._phrases = 0

    def end_phrase(self, time: float, final: bool) -> Report:
        number = self._phrases + 1
        self._phrases = 0 if final else number
        return Report(time, "phrase", (number, int(final)))


@lru_cache(256)
def _spelt(chord: Chord, written: object, key: Key, sharps: int, shift: int) -> str:
    return chord.transposed(shift).name(key.transposed(shift))


def _name(chord: Chord, key: Key | None, shift: int) -> str:
    key = key or Key()
    return _spelt(chord, chord.written, key, key.sharps, shift)  # equal chords and keys may be spelt differently
