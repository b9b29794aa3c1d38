"""Fitting added voices to a written tune: its repeats, its tuplets, its syllables and its N.C. marks."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace

from ...music import STEPS, Grid, Note, Score
from ...music.grid import step_of
from ...music.score import TINY, in_force
from ..harmony.piece import Passage

Line = tuple[Note, ...]
_OFF_BEATS = (1 / 2, 2 / 3, 3 / 4)  # of a crotchet: where a score can write one


def repeats_in(score: Score, grid: Grid) -> tuple[Passage, ...]:
    """How far each repeat has the same tune and chords as before. An ending that differs starts at its bar line."""
    places = grid.place.tolist()
    rows = [(*pitch, *onset, place) for pitch, onset, place in zip(grid.pitch.tolist(), grid.onset.tolist(), places)]
    starts = [[step_of(time) - grid.first for time in repeat] for repeat in score.repeats]

    def time(step: int) -> float:
        return (grid.first + step) / STEPS

    def same(first: int, again: int) -> bool:
        before, now = (in_force(score.chords, time(step), None) for step in (first, again))
        return rows[first] == rows[again] and before in (None, now)

    repeats = []
    for (first, again), (_, limit) in zip(starts, [*starts[1:], (0, len(rows))]):
        again += max(-first, 0)  # the tune may start after a rest
        first = max(first, 0)
        room = min(again - first, min(limit, len(rows)) - again)
        length = 0
        while length < room and same(first + length, again + length):
            length += 1
        if length < room:
            length -= places[again + length]
        if length > 0:
            repeats.append(Passage(time(first), time(again), length / STEPS))
    return tuple(repeats)


def struck_at(line: Sequence[Note], times: Sequence[float]) -> Line:
    """A note that is held through one of these times, which are in order, is struck again there."""
    notes = []
    for note in line:
        inside = times[bisect_right(times, note.start + TINY) : bisect_left(times, note.end - 0.5 / STEPS)]
        edges = [note.start, *inside, note.end]
        notes += [note._replace(start=a, duration=b - a) for a, b in zip(edges, edges[1:])] if inside else [note]
    return tuple(notes)


def repeated(line: Line, repeats: Sequence[Passage]) -> Line:
    """With the very same notes in each repeat."""
    spans = [(first, first + length, again, again + length) for first, again, length in repeats]
    edges = sorted({time for span in spans for time in span})
    notes = list(struck_at(line, edges))
    for span in spans:
        a, b, c, d = (bisect_left(notes, time - TINY, key=lambda note: note.start) for time in span)
        notes[c:d] = struck_at([note._replace(start=note.start + span[2] - span[0]) for note in notes[a:b]], edges)
    return tuple(notes)


def in_time_with(line: Line, tune: Line) -> Line:
    """The ensemble hears a tuplet at the nearest sixteenths. What moves with it goes back to its real times."""
    real = {step_of(note.start): note.start for note in reversed(tune)}
    notes = []
    for note, following in zip(line, [*line[1:], None]):
        start = real.get(step_of(note.start), note.start)
        end = note.end
        if following and following.start - end < 0.5 / STEPS:
            end += real.get(step_of(following.start), following.start) - following.start
        if end > start:
            notes.append(
                note if (start, end) == (note.start, note.end) else Note(note.pitch, start, end - start, note.velocity)
            )
    return tuple(notes)


def _retimed(line: Line, score: Score, off_beat: Callable[[float], tuple[float, float]]) -> Line:
    """Each crotchet is stretched, so that the first share of it that `off_beat` gives comes to the second."""
    metres = [(at, (at, metre)) for at, metre in score.metre_changes]

    def moved(time: float) -> float:
        since, metre = in_force(metres, time, (0.0, score.metre))
        old, new = off_beat(time) if metre.beat == STEPS else (0.5, 0.5)
        through = (time - since) % 1
        return time + (new - old) * min(through / old, (1 - through) / (1 - old))

    edges = ((note, moved(note.start), moved(note.end)) for note in line)
    return tuple(note._replace(start=start, duration=end - start) for note, start, end in edges if end > start)


def _off_beat(swing: float) -> float:
    return min(_OFF_BEATS, key=lambda written: abs(written - 0.5 - swing / 4))


def swung(line: Line, score: Score, swing: Sequence[tuple[float, float]]) -> Line:
    """With late off-beats, as triplets or dotted, whichever is nearer to the `swing` from each of these times."""
    is_swung = any(amount for _, amount in swing)
    return _retimed(line, score, lambda time: (0.5, _off_beat(in_force(swing, time, 0.0)))) if is_swung else line


def straightened(score: Score, swing: float) -> Score:
    """With even quavers for swung ones, as the pulse counts them."""
    voices = {name: _retimed(line, score, lambda time: (_off_beat(swing), 0.5)) for name, line in score.voices.items()}
    return replace(score, voices=voices)


def tacet(line: Line, score: Score) -> Line:
    """Silent wherever the score says N.C."""
    times = [at for at, _ in score.chords]
    ends = [*times[1:], math.inf]
    edges = [time for (at, chord), end in zip(score.chords, ends) if chord is None for time in (at, end)]
    notes = struck_at(line, sorted(set(edges)))
    return tuple(note for note in notes if bisect_right(edges, note.start + TINY) % 2 == 0)
