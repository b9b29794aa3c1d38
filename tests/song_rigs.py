"""Songs made for these tests, and an agent that has one loaded."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from players import events_of, performed
from rigs import Take

from ripieno.agent import LoadSong, prepare_song
from ripieno.music import read_full

HEAD = "X:1\nM:4/4\nL:1/4\nQ:1/4=100\nK:C\n"
# An upbeat and twelve bars, with no two alike.
AIR = """G | "C"c B c d | "Am"e2 c A | "F"A c f e | "G7"d3 G |
"Em"B d g e | "Am"c A e c | "Dm"d f "G7"B d | "C"c3 e |
"F"f a g f | "A7"e ^c A g | "Dm"f d "G7"G B | "C"c3 |]"""
WITH_RESTS = '"C"c e g e | "F"f a f2 | "Dm"z4 | "Bb"z4 | "G7"d B G B | "C"c4 |]'
WITH_A_FERMATA = '"C"c e g e | "F"f a "G"Hg2 | "Am"e c A c | "G7"d B G B | "C"c4 |]'
BEAT = 0.6
START = 2.0  # seconds, at position 0


@cache
def full_score(text=AIR, head=HEAD):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "song.abc").write_text(head + text, "utf-8")
        return read_full(path)


@cache
def song_of(text=AIR, head=HEAD):
    return prepare_song(full_score(text, head), "song")


def steady(beat=BEAT, start=START):
    return lambda position: start + position * beat


def sung(text=AIR, clock=None, first=0, last=1e9, **how):
    """The tune's notes between two positions."""
    notes = [note for note in full_score(text).score.melody if first <= note.start < last]
    return performed(notes, clock or steady(), **how)


class SongTake(Take):
    def __init__(self, song, notes=(), events=(), until=None, tempo=None, **settings):
        song = song_of(song) if isinstance(song, str) else song
        until = until or max((note.end for note in notes), default=0) + 10
        super().__init__([LoadSong(0, song, tempo), *events_of(notes), *events], until, **settings)

    def states(self):
        return [state for _, state, _ in self.said("song")]

    def time_of(self, state):
        return next(time for time, name, _ in self.said("song") if name == state)

    def bars(self, start=0.0, end=1e9):
        return [beat.bar for beat in self.beats(start, end) if beat.beat == 1]

    def chords(self, start=0.0, end=1e9):
        return [name for time, name, *_ in self.said("chord") if start <= time < end]

    def tune(self, start=0.0, end=1e9):
        return [note.pitch for note in self.struck(start, end) if note.voice == 0]

    def miss(self, time):
        """Seconds to the nearest attack."""
        return float(np.abs(np.array([note.time for note in self.struck()]) - time).min())
