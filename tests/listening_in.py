"""Measures of what an agent put out, for the tests and benchmarks of textures and long form."""

from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ripieno.agent import NoteOut, Report
from ripieno.music import Chord

STUMBLE = 0.12  # seconds


class Sounded(NamedTuple):
    voice: int
    pitch: int
    velocity: int
    start: float
    end: float


def notes_of(out, end):
    """Fails if a note is struck in a voice that is sounding, or the wrong one is released."""
    sounding, notes = {}, []
    for each in out:
        if isinstance(each, NoteOut) and each.velocity:
            assert each.voice not in sounding
            sounding[each.voice] = each
        elif isinstance(each, NoteOut):
            on = sounding.pop(each.voice)
            assert on.pitch == each.pitch
            notes.append(Sounded(on.voice, on.pitch, on.velocity, on.time, each.time))
    notes += [Sounded(on.voice, on.pitch, on.velocity, on.time, end) for on in sounding.values()]
    return sorted((note._replace(end=min(note.end, end)) for note in notes if note.start < end), key=lambda n: n.start)


def said(out, topic):
    return [(each.time, each.values[0]) for each in out if isinstance(each, Report) and each.topic == topic]


def stumbles(notes):
    """How many notes come within `STUMBLE` of their voice's last."""
    lines = ([note.start for note in notes if note.voice == voice] for voice in range(4))
    return sum(later - earlier < STUMBLE for line in lines for earlier, later in pairwise(line))


def reported_chords(out):
    return [(time, Chord.parse(name)) for time, name in said(out, "chord")]


def time_in_chord(notes, chords):
    """Of the time for which notes sound under a chord: how much is in it, and how much there is."""
    times = [time for time, _ in chords]
    inside = total = 0.0
    for note in notes:
        for n in range(max(bisect_right(times, note.start) - 1, 0), bisect_right(times, note.end)):
            length = max(min([note.end, *times[n + 1 : n + 2]]) - max(note.start, times[n]), 0)
            if chord := chords[n][1]:
                total += length
                inside += length * chord.has(note.pitch)
    return inside, total


def shape(out, seconds):
    """Of a long time alone."""
    notes = notes_of(out, seconds)
    ticks = np.zeros(round(10 * seconds) + 1, int)
    for note in notes:
        ticks[round(10 * note.start) : round(10 * note.end)] += 1
    minutes = [[note.velocity for note in notes if note.start // 60 == minute] for minute in range(int(seconds // 60))]
    loudness = [np.mean(minute) for minute in minutes if minute]
    counts = sorted(map(len, minutes))
    twentieth = max(len(counts) // 20, 1)
    return {
        "one to three voices %": 100 * float(np.mean((ticks > 0) & (ticks < 4))),
        "silent %": 100 * float(np.mean(ticks == 0)),
        "loudest less softest minute": float(np.ptp(loudness)),
        "busiest over quietest twentieth": sum(counts[-twentieth:]) / max(sum(counts[:twentieth]), 1),
        "textures": len({name for _, name in said(out, "texture")}),
    }
