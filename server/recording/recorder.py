"""Keeping both sides of a performance: the last half hour for Save MIDI, and all for `--record`."""

import math
from array import array
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from ...agent import programs_for
from ...agent.events import Beat
from ...music import Metre
from ...support.atomic import write_atomically
from ..conductor import Conductor
from ..gallery.disk import Disk
from ..output import Output
from .bar_map import BarMap
from .take import COLUMNS, END, PEDAL, START, TRACKS, Take

RECENT = 1800.0  # seconds that Save MIDI holds
MAX_NOTES = 200_000
_PLAYER = TRACKS.index("player")
_SILENCE = 10.0  # seconds with no note, after which beats are no longer kept
_WRITE_EVERY = 2.0  # seconds: the most that a crash can lose
_LONGEST = 3600.0  # seconds of playing after which a new file starts
_BREAK = 600.0  # seconds of silence after which one does


class Recorder(Output):
    precise = False

    def __init__(self, conductor: Conductor) -> None:
        super().__init__("")
        self._conductor = conductor
        self._notes = array("d")  # a row of COLUMNS for each, as it became known
        self._forgotten = 0  # rows
        # By track and pitch, the row of each note that is sounding.
        self._open: dict[tuple[int, int], int] = {}
        # The pitch and source of each key that a player has down.
        self._holders: set[tuple[int, str]] = set()
        # By microphone, the pitch, velocity and start of its note.
        self._sung: dict[str, tuple[int, int, float]] = {}
        self._bars = BarMap()
        self._keys: list[tuple[float, str]] = []
        self._texture: str = conductor.agent.settings["texture"]
        self._programs: list[tuple[float, tuple[int, ...]]] = []  # of each track, from each change
        self._phrase_ends: list[float] = []
        self._last_change = -math.inf
        self.since = -math.inf  # all before this is forgotten
        conductor.add(self)

    def __len__(self) -> int:
        return len(self._notes) // len(COLUMNS)

    @property
    def last_sound(self) -> float:
        sounding = any(pitch != PEDAL for _, pitch in self._open)
        return self._conductor.now() if sounding else self._last_change

    def note(self, time: float, voice: int, pitch: int, velocity: int) -> None:
        if (row := self._open.pop((voice, pitch), None)) is not None:
            self._last_change = max(time, self._last_change)
            if row >= self._forgotten:
                self._notes[(row - self._forgotten) * len(COLUMNS) + END] = time
        if velocity:
            if not self._bars.last:  # no clock has given a beat, so this note is the first of a bar
                settings = self._conductor.agent.settings
                metre = Metre.parse(settings["metre"])
                self._bars.add(time, Beat(time, 1, 1, settings["tempo"], metre.beat, metre))
            if len(self) >= MAX_NOTES:
                self._drop(MAX_NOTES // 10)
            self._open[voice, pitch] = self._forgotten + len(self)
            self._notes.extend((time, math.inf, voice, pitch, velocity))
            self._last_change = max(time, self._last_change)
            self._keep_programs(time)

    def _keep_programs(self, time: float) -> None:
        """The player has the instrument of the voice that they take."""
        settings = self._conductor.agent.settings
        by_voice = programs_for(self._texture, settings)
        programs = (*by_voice.values(), by_voice[settings["given"]])
        if not self._programs:
            self._programs.append((time, programs))
        elif (last := self._programs[-1])[1] != programs:
            self._programs.append((max(time, last[0]), programs))

    def beat(self, time: float, beat: Beat) -> None:
        times = self._bars.times
        silent = len(times) > 1 and times[-2] > self.last_sound + _SILENCE
        self._bars.add(time, beat, replace=silent)

    def report(self, time: float, topic: str, values: tuple[Any, ...]) -> None:
        silent_from = self.last_sound + _SILENCE
        if topic == "key":
            if self._keys and self._keys[-1][0] > silent_from:
                self._keys.pop()  # nothing was heard in it
            self._keys.append((time, values[0]))
        elif topic == "texture":
            self._texture = values[0]
        elif topic == "phrase" and time < silent_from:
            self._phrase_ends.append(time)

    def announce(self, topic: str, values: tuple[Any, ...]) -> None:
        now = self._conductor.now()
        if topic == "played":
            self._played(now, *values)
        elif topic == "pedal":
            down, source = values
            self._played(now, PEDAL, 127 * down, source)
        elif topic == "sung":
            self._sing(*values)
        elif topic == "corrected" and values[0] in self._sung:
            source, pitch = values
            self._sing(source, pitch, *self._sung[source][1:])  # which leaves the wrong note with no length

    def _sing(self, source: str, pitch: int, velocity: int, time: float) -> None:
        """A microphone has one note at a time, and tells of its start and its end a little after them."""
        if last := self._sung.pop(source, None):
            self._played(time, last[0], 0, source)
        if velocity:
            self._sung[source] = (pitch, velocity, time)
            self._played(time, pitch, velocity, source)

    def _played(self, time: float, pitch: int, velocity: int, source: str) -> None:
        """The players share a track, so a pitch lasts until all of them have let it go."""
        if velocity:
            self._holders.add((pitch, source))
            # A pedal sends many values on its way down.
            if pitch != PEDAL or (_PLAYER, PEDAL) not in self._open:
                self.note(time, _PLAYER, pitch, velocity)
            return
        self._holders.discard((pitch, source))
        if all(other != pitch for other, _ in self._holders):
            self.note(time, _PLAYER, pitch, 0)

    def _drop(self, rows: int) -> None:
        del self._notes[: rows * len(COLUMNS)]
        self._forgotten += rows

    def forget(self, before: float) -> None:
        self.since = max(self.since, before)
        rows = np.array(self._notes).reshape(-1, len(COLUMNS))
        needed = np.flatnonzero(rows[:, END] > before)
        self._drop(int(needed[0]) if len(needed) else len(rows))
        self._bars.forget(before)
        for marks in (self._keys, self._programs):  # the one that was then in force stays
            del marks[: max(sum(time <= before for time, _ in marks) - 1, 0)]
        self._phrase_ends = [time for time in self._phrase_ends if time > before]

    def take(self) -> Take | None:
        """All that it remembers. Whatever sounds now ends now."""
        if not self._notes:
            return None
        notes = np.array(self._notes).reshape(-1, len(COLUMNS))
        until = max(self.last_sound, notes[-1, START])
        bars = self._bars.copy()
        return Take(notes, bars, self._keys[:], self._programs[:], self._phrase_ends[:], self.since, until)


class RecentRecorder(Recorder):
    """Holds the half hour up to the last note, however long ago that was."""

    def __init__(self, conductor: Conductor) -> None:
        super().__init__(conductor)
        conductor.every(5.0, lambda: self.forget(self.last_sound - RECENT))


class FileRecorder(Recorder):
    def __init__(self, conductor: Conductor, disk: Disk, folder: Path, room: str) -> None:
        super().__init__(conductor)
        self._disk = disk
        self._folder = folder
        self._room = room
        self._path: Path | None = None
        self._began = 0.0
        self._written = -math.inf  # up to when
        conductor.every(_WRITE_EVERY, self.write)

    def write(self) -> None:
        now = self._conductor.now()
        if self.last_sound > self._written and (take := self.take()):
            if not self._path:
                stamp = f"{datetime.now():%Y-%m-%d-%H%M%S-%f}"[:-3]
                self._path = self._folder / f"{self._room}-{stamp}.mid"
                self._began = now
            path = self._path
            self._written = take.until
            self._disk.write("recording", lambda: write_atomically(path, take.midi()), path)
        full = now - self._began > _LONGEST or len(self) > MAX_NOTES // 2
        if self._path and (full or now - self.last_sound > _BREAK):
            self._path = None
            self.forget(self._written)

    def close(self) -> None:
        self.write()
