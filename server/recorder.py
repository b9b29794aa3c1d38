"""Keeping both sides of a performance as a MIDI file."""

import struct
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import mido
from mido.midifiles.meta import encode_variable_int

from ..music import VOICES
from .output import Output

_TICKS = 960  # a second, at the 120 crotchets a minute that a file with no tempo has
PLAYER = 4
MAX_TAKE = 4 << 20


class Take:
    """Encoded as it goes, so that the file so far costs one join however long it is."""

    def __init__(self, start: float) -> None:
        self.start, self.started, self.size = start, datetime.now(), 0
        names = (mido.MetaMessage("track_name", name=name).bytes() for name in (*VOICES, "player"))
        self._tracks = [bytearray([0, *name]) for name in names]
        self._ticks = [0] * len(self._tracks)
        self._sounding: list[set[int]] = [set() for _ in self._tracks]

    def _delta(self, track: int, time: float) -> int:
        return min(max(round((time - self.start) * _TICKS) - self._ticks[track], 0), (1 << 28) - 1)

    def add(self, time: float, track: int, status: int, number: int, value: int) -> None:
        delta = self._delta(track, time)
        self._tracks[track] += bytes([*encode_variable_int(delta), status | track, number, value])
        self._ticks[track] += delta
        self.size += 4

    def note(self, time: float, track: int, pitch: int, velocity: int) -> None:
        if pitch in self._sounding[track]:
            self._sounding[track].remove(pitch)
            self.add(time, track, 0x80, pitch, 0)
        if velocity:
            self._sounding[track].add(pitch)
            self.add(time, track, 0x90, pitch, velocity)

    def midi(self, now: float) -> bytes:
        """A whole file, in which whatever sounds now ends now."""
        chunks = [b"MThd" + struct.pack(">IHHH", 6, 1, len(self._tracks), _TICKS // 2)]
        for track, data in enumerate(self._tracks):
            tail = bytes([*encode_variable_int(self._delta(track, now)), 0xB0 | track, 64, 0])
            tail += b"".join(bytes([0, 0x80 | track, pitch, 0]) for pitch in self._sounding[track]) + b"\0\xff\x2f\0"
            chunks += [b"MTrk", struct.pack(">I", len(data) + len(tail)), bytes(data), tail]
        return b"".join(chunks)


class Recorder(Output):
    """Takes of a bounded length. `finished` is given each as the next begins."""

    precise = False

    def __init__(self, name: str, now: Callable[[], float], seconds: float) -> None:
        super().__init__(name)
        self._now, self._seconds = now, seconds
        self.take: Take | None = None
        self.finished: Callable[[Take], None] = lambda take: None
        self._last = 0.0

    def _current(self, time: float) -> Take:
        take = self.take
        if take is None or take.size > MAX_TAKE or time - self._last > 600 or time - take.start > self._seconds:
            if take:
                self.finished(take)
            take = self.take = Take(time)
        self._last = time
        return take

    def note(self, time: float, voice: int, pitch: int, velocity: int) -> None:
        if take := self._current(time) if velocity else self.take:
            take.note(time, voice, pitch, velocity)

    def tell(self, topic: str, values: tuple[Any, ...]) -> None:
        if topic == "played":
            self.note(self._now(), PLAYER, *values[:2])
        elif topic == "pedal" and self.take:
            self.take.add(self._now(), PLAYER, 0xB0, 64, 127 * values[0])

    def midi(self, take: Take) -> bytes:
        return take.midi(min(self._now(), self._last + 10))


def file_for(take: Take, folder: Path, room: str) -> Path:
    return folder / f"{room}-{take.started:%Y-%m-%d-%H%M%S}-{take.started.microsecond // 1000:03}.mid"
