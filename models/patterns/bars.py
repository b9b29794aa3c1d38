"""The accompaniment of a score, cut into bars of the common metres and put on their grid of sixteenths.

A score keeps a piano part as up to three lines under the tune, and a broken chord wanders among them, so the lines
are pooled.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from ...music import STEPS, Metre, Note, Score

METRES = (Metre(2, 4), Metre(3, 4), Metre(4, 4), Metre(6, 8), Metre(3, 8))
_SLACK = 0.025  # crotchets by which a note may miss the grid
_TRIPLET_STEPS = 6  # to a crotchet, when it is read as a dotted one


class BarNote(NamedTuple):
    start: int  # sixteenths since the bar line. One that is held over it starts there
    pitch: int
    end: int


class Bar(NamedTuple):
    metre: Metre
    notes: tuple[BarNote, ...]  # in order; none if they are off the grid
    tune: frozenset[int]  # the steps on which the melody strikes
    following: int | None  # the lowest of the next notes after it


def bars_of(score: Score) -> Iterator[Bar]:
    """Each in which the accompaniment plays. A long bar gives several, and triplets give compound time."""
    notes = _accompaniment(score)
    starts = [note.start for note in notes]
    tune = [note.start for note in score.melody]
    sounding: list[Note] = []
    taken = 0
    for start, metre, steps in _spans(score, starts):
        end = start + metre.bar / steps
        until = bisect_left(starts, end - _SLACK)
        sounding = [note for note in (*sounding, *notes[taken:until]) if note.end > start + _SLACK]
        taken = until
        if not sounding:
            continue
        placed = []
        if _on_grid([max(note.start - start, 0) for note in sounding], steps):
            for note in sounding:
                step = max(round((note.start - start) * steps), 0)
                placed.append(BarNote(step, note.pitch, max(round((note.end - start) * steps), step + 1)))
        melody = frozenset(round((at - start) * steps) for at in _within(tune, start, end))
        following = notes[until].pitch if until < len(notes) else None
        yield Bar(metre, tuple(sorted(note for note in placed if note.start < metre.bar)), melody, following)


def _spans(score: Score, starts: list[float]) -> Iterator[tuple[float, Metre, int]]:
    """Each short bar's start and metre, and its steps to a crotchet."""
    for first, last, written in score.bars():
        metre = _plain_metre(written)
        steps = STEPS
        offsets = [at - first for at in _within(starts, first, last)]
        if written.beat == STEPS and not _on_grid(offsets, STEPS) and _on_grid(offsets, _TRIPLET_STEPS):
            metre = Metre(6, 8) if written.beats % 2 == 0 else Metre(3, 8)
            steps = _TRIPLET_STEPS
        if metre:
            for step in range(0, round((last - first) * steps) - metre.bar + 1, metre.bar):
                yield first + step / steps, metre, steps


def _within(times: list[float], start: float, end: float) -> list[float]:
    return times[bisect_left(times, start - _SLACK) : bisect_left(times, end - _SLACK)]


def _on_grid(offsets: list[float], steps: int) -> bool:
    return all(abs(offset - round(offset * steps) / steps) <= _SLACK for offset in offsets)


def _plain_metre(metre: Metre) -> Metre | None:
    """The common metre that a bar is one or more of."""
    if metre.beat == 6:
        return Metre(6, 8) if metre.beats % 2 == 0 else Metre(3, 8)
    if metre.unit == 2 and metre.count == 3:
        return Metre(2, 4)
    return next((plain for plain in (Metre(4, 4), Metre(3, 4), Metre(2, 4)) if metre.bar % plain.bar == 0), None)


def _accompaniment(score: Score) -> list[Note]:
    """In order of time and pitch, each note once, though the reader may have dealt it to two lines."""
    tune = score.melody
    lines = [line for line in score.voices.values() if line is not tune]
    notes: list[Note] = []
    latest: dict[int, int] = {}  # by pitch, a place in `notes`
    for note in sorted((note for line in lines for note in line), key=lambda n: (round(n.start, 3), n.pitch)):
        before = notes[latest[note.pitch]] if note.pitch in latest else None
        if before and before.end > note.start + _SLACK:
            notes[latest[note.pitch]] = before._replace(duration=max(before.end, note.end) - before.start)
        else:
            latest[note.pitch] = len(notes)
            notes.append(note)
    return notes
