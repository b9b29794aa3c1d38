"""Which keys are down, on every input, and which of them are the melody."""

import math
from typing import NamedTuple

from ...music.score import BASS, TOGETHER

STUCK = 600.0  # seconds after which a key that is still down is taken to have lost its release
_RINGS = 20.0  # seconds from its attack for which the pedal keeps a note sounding
MAX_KEYS = 512


class Press(NamedTuple):
    voice: int | None  # None in the left hand
    time: float


class Keyboard:
    def __init__(self) -> None:
        self.held: dict[tuple[str, int], Press] = {}  # by source and pitch, the oldest first
        self.sustained: dict[tuple[str, int], Press] = {}  # up, but kept sounding by the pedal
        self._pedals: set[str] = set()
        self._latest: dict[int, tuple[float, int]] = {}  # by voice: when its melody note came, and its pitch

    def press(self, time: float, pitch: int, voice: int | None, source: str) -> bool:
        """Whether this is a new melody note: the newest key, or of keys struck together the outermost."""
        self.held.pop((source, pitch), None)
        if len(self.held) >= MAX_KEYS:
            del self.held[next(iter(self.held))]
        self.held[source, pitch] = Press(voice, time)
        self.sustained.pop((source, pitch), None)
        if voice is None:
            return False
        when, melody = self._latest.get(voice, (-1e9, pitch))
        if time - when < TOGETHER and (pitch >= melody if voice == BASS else pitch <= melody):
            return False
        self._latest[voice] = (time, pitch)
        return True

    def correct(self, was: int, pitch: int, source: str) -> Press | None:
        """None if that key is not down."""
        if press := self.held.pop((source, was), None):
            self.held[source, pitch] = press
        return press

    def release(self, pitch: int, source: str) -> None:
        press = self.held.pop((source, pitch), None)
        if press and source in self._pedals:
            self.sustained[source, pitch] = press

    def pedal(self, down: bool, source: str) -> None:
        if down:
            self._pedals.add(source)
        else:
            self._pedals.discard(source)
            self.sustained = {key: press for key, press in self.sustained.items() if key[0] != source}

    def let_go(self, source: str, gone: bool) -> None:
        for _, pitch in [key for key in self.held if key[0] == source]:
            self.release(pitch, source)
        if gone:
            self.pedal(False, source)

    def sounding(self, voice: int | None) -> list[int]:
        """A voice's pitches under the pedal, then those of its keys that are down, the newest last."""
        keys = (*self.sustained.items(), *self.held.items())
        return [pitch for (_, pitch), press in keys if press.voice == voice]

    def pitches_down(self) -> set[int]:
        return {pitch for _, pitch in self.held}

    def left_hand(self, since: float = -math.inf) -> list[int]:
        """Its keys that are down, of those struck `since` a time."""
        return [pitch for (_, pitch), press in self.held.items() if press.voice is None and press.time >= since]

    def expire(self, now: float) -> None:
        self.held = {key: press for key, press in self.held.items() if now - press.time <= STUCK}
        self.sustained = {key: press for key, press in self.sustained.items() if now - press.time <= _RINGS}
