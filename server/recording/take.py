"""A stretch of a performance as a MIDI file, with the bars and the timing that were played.

It is put together in arrays. With mido an hour takes a third of a second, for which the notes would
have to wait.
"""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import mido
import numpy as np

from ...music import STEPS, VOICES, Key
from ...music.files.read_midi import PHRASE_MARK
from ...music.files.write_midi import TICKS
from ..midi.messages import CONTROL, NOTE_OFF, NOTE_ON, PROGRAM_CHANGE, SUSTAIN
from .bar_map import BarMap

TRACKS = (*VOICES, "player")
PEDAL = 128  # in place of a pitch
START, END, TRACK, PITCH, VELOCITY = COLUMNS = range(5)
_WIDTH = 9  # bytes in the longest event
_SET_TEMPO = (0xFF, 0x51, 3)  # followed by three bytes of microseconds to a crotchet
_REAL_KEY = 48  # steps that a key must last, if it is more than a guess on the way to the player's


class Events(NamedTuple):
    places: np.ndarray  # (events,), in steps
    data: np.ndarray  # (events, _WIDTH)
    sizes: np.ndarray  # (events,)


def _events(places: np.ndarray, *columns: Any) -> Events:
    data = np.zeros((len(places), _WIDTH), np.uint8)
    for at, column in enumerate(columns):
        data[:, at] = column
    return Events(places, data, np.full(len(places), len(columns)))


@cache
def _meta(kind: str, **fields: Any) -> bytes:
    return bytes(mido.MetaMessage(kind, **fields).bytes())


def _marks(marks: list[tuple[float, bytes]]) -> Events:
    places = np.array([place for place, _ in marks], float)
    data = np.frombuffer(b"".join(mark.ljust(_WIDTH) for _, mark in marks), np.uint8)
    sizes = np.array([len(mark) for _, mark in marks], int)
    return Events(places, data.reshape(-1, _WIDTH), sizes)


def _track(name: str, parts: Iterable[Events], origin: float) -> bytes:
    """Events at one tick keep their order."""
    places, data, sizes = map(np.concatenate, zip(*parts))
    ticks = np.maximum(np.round((places - origin) * (TICKS / STEPS)), 0).astype(np.int64)
    order = np.argsort(ticks, kind="stable")
    # A delta time is seven bits a byte, from its first byte that is not zero.
    gaps = np.diff(ticks[order], prepend=0).clip(max=(1 << 28) - 1)
    groups = gaps[:, None] >> np.array([21, 14, 7, 0])
    deltas = (groups & 127 | np.array([128, 128, 128, 0])).astype(np.uint8)
    used = np.hstack([groups > np.array([0, 0, 0, -1]), np.arange(_WIDTH) < sizes[order, None]])
    body = b"\0" + _meta("track_name", name=name) + np.hstack([deltas, data[order]])[used].tobytes()
    body += b"\0" + _meta("end_of_track")
    return b"MTrk" + struct.pack(">I", len(body)) + body


@dataclass(frozen=True)
class Take:
    """Nothing in it changes, so another thread can write it."""

    notes: np.ndarray  # (notes, COLUMNS), with times in seconds
    bars: BarMap
    keys: list[tuple[float, str]]
    programs: list[tuple[float, tuple[int, ...]]]  # of each track, from 1
    phrase_ends: list[float]
    since: float
    until: float

    def midi(self) -> bytes:
        notes = self.notes.copy()
        notes[:, :2] = notes[:, :2].clip(self.since, self.until)
        notes = notes[notes[:, END] > notes[:, START]]
        first = notes[:, START].min(initial=self.until)
        origin = self.bars.bar_start(float(self._places(first)))
        others = [*self._metres(origin), *self._keys(first), *self._phrases(first)]
        marks = [self._tempos(origin), _marks(others)]
        # As in every file that Ripieno writes, the first voice's track carries the marks.
        tracks = []
        for track, name in enumerate(TRACKS):
            played = [self._programs(track, origin), self._notes(notes[notes[:, TRACK] == track], track)]
            tracks.append(_track(name, marks + played if track == 0 else played, origin))
        return b"MThd" + struct.pack(">IHHH", 6, 1, len(tracks), TICKS) + b"".join(tracks)

    def _beats(self) -> tuple[np.ndarray, np.ndarray]:
        """Times and places, carried on past the last beat at its tempo."""
        bars = self.bars
        assert bars.last
        beyond = max(self.until - bars.times[-1], 1)
        return (
            np.append(bars.times, bars.times[-1] + beyond),
            np.append(bars.places, bars.places[-1] + beyond * bars.last.tempo * STEPS / 60),
        )

    def _places(self, times: Any) -> np.ndarray:
        return np.interp(times, *self._beats())

    def _notes(self, notes: np.ndarray, channel: int) -> Events:
        times = np.concatenate([notes[:, END], notes[:, START]])
        order = np.argsort(times, kind="stable")  # so at one moment, releases come first
        pitch, velocity = np.tile(notes[:, [PITCH, VELOCITY]], (2, 1))[order].astype(int).T
        on = order >= len(notes)
        pedal = pitch == PEDAL
        status = np.where(pedal, CONTROL, np.where(on, NOTE_ON, NOTE_OFF)) | channel
        number = np.where(pedal, SUSTAIN, pitch)
        return _events(self._places(times[order]), status, number, velocity * on)

    def _programs(self, channel: int, origin: float) -> Events:
        programs = np.array([each[channel] for _, each in self.programs])
        changes = np.flatnonzero(np.diff(programs, prepend=0))
        at = self._places([self.programs[change][0] for change in changes])
        at[0] = origin
        return _events(at, PROGRAM_CHANGE | channel, programs[changes] - 1)

    def _tempos(self, origin: float) -> Events:
        times, places = self._beats()
        first = max(int(np.searchsorted(places, origin, "right")) - 1, 0)
        micros = np.round(1e6 * STEPS * np.diff(times) / np.diff(places))
        micros = micros.clip(1, 0xFFFFFF).astype(int)[first:]
        changes = np.flatnonzero(np.diff(micros, prepend=0))
        at = places[first + changes]
        micros = micros[changes]
        at[0] = origin
        return _events(at, *_SET_TEMPO, *np.unravel_index(micros, (256, 256, 256)))

    def _metres(self, origin: float) -> Iterable[tuple[float, bytes]]:
        for place, count, unit in self.bars.metres[self.bars.metre_at(origin) :]:
            yield place, _meta("time_signature", numerator=count, denominator=unit)

    def _keys(self, first: float) -> Iterable[tuple[float, bytes]]:
        """Each from the bar in which the one before it ended."""
        edges = self._places([max(time, first) for time, _ in self.keys] + [self.until])
        lengths = np.diff(edges)
        start = edges[0]
        before = None
        for index in np.flatnonzero(lengths >= min(_REAL_KEY, lengths.max(initial=0))):
            if before != (key := self.keys[index][1]):
                signature = _meta("key_signature", key=Key.parse(key).signature_name)
                yield self.bars.bar_start(start), signature
            start = edges[index + 1]
            before = key

    def _phrases(self, first: float) -> Iterable[tuple[float, bytes]]:
        """A phrase is reported as its last step begins."""
        for place in self._places([time for time in self.phrase_ends if time > first]).tolist():
            yield round(place) + 1, _meta("marker", text=PHRASE_MARK)
