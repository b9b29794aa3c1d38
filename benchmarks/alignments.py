"""Pianists' performances with each note's place in the score."""

import re
from functools import cache

import common  # noqa: F401
from players import Struck

from ripieno.agent import prepare_song
from ripieno.music import read_full

# For each score: crotchets to a beat of its alignment, and the crotchets before that alignment's beat 0.
PIECES = {"Mozart_K331_1st-mov": (0.5, 0), "Schubert_D783_no15": (1, 3)}
TUNING = (1, 2, 3, 4)
HELD_OUT = (5, 6, 7, 8)
_TICKS = 960  # a second
_LINE = re.compile(r"(?:snote\(.*,(-?[\d.]+),-?[\d.]+,\[(.*)\]\)|insertion)-note\(\w+,(\d+),(\d+),(\d+),(\d+)")


@cache
def song_of(data, piece):
    return prepare_song(read_full(data / "alignments" / f"{piece}.musicxml"))


def both_hands(data, piece, pianist):
    beat, before = PIECES[piece]
    notes = []
    for onset, marks, pitch, on, off, velocity in _LINE.findall(
        (data / "alignments" / f"{piece}_p{pianist:02}.match").read_text()
    ):
        position = float(onset) * beat + before if onset else None
        times = (int(on) / _TICKS, int(off) / _TICKS)
        notes.append(Struck(times[0], int(pitch), position, times[1], int(velocity), tuple(marks.split(","))))
    return sorted(notes, key=lambda note: note.time)


def melody_alone(notes):
    """The top note of the first voice, with its grace notes."""
    first = [note for note in notes if "v1" in note.marks]
    tops = {}
    for note in first:
        if "grace" not in note.marks:
            tops[note.position] = max(tops.get(note.position, 0), note.pitch)
    return [note for note in first if "grace" in note.marks or note.pitch == tops[note.position]]
