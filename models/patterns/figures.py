"""Reading a bar of accompaniment as rows of signs. Each note is given a part: the bass, or a place in the chord."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from math import gcd
from typing import NamedTuple

from ...music import Chord, Metre
from .bars import Bar, BarNote
from .pattern import HOLD, LEAD, REST, RUNGS, STRIKE, WALK

_STEP = 2  # semitones, at most, between neighbours in a scale
_BASS_GAP = 7  # semitones under the next note, at which the lowest is a line of its own
_DEGREES = {0: "8", 3: "3", 4: "3", 6: "5", 7: "5", 10: "7", 11: "7"}  # by semitones above the root
_LONGEST_LEAD = 2  # sixteenths
_STEPWISE = 1 / 3  # the share of moves by step that makes a line a tune, and not a broken chord

_Signed = list[tuple[BarNote, str]]


class Figure(NamedTuple):
    """One bar. Each row has a sign for each sixteenth."""

    metre: Metre
    rows: tuple[tuple[str, str], ...]  # with their parts, the bass first

    def strikes(self, *parts: str) -> frozenset[int]:
        rows = (row for part, row in self.rows if part in parts)
        return frozenset(step for row in rows for step, sign in enumerate(row) if sign not in (HOLD, REST))

    @property
    def rhythm(self) -> tuple[frozenset[int], frozenset[int]]:
        """When the bass strikes, and when anything above it does."""
        return self.strikes("bass"), self.strikes("chord", *RUNGS)

    @property
    def texture(self) -> str | None:
        """None for chords that only move with their bass, which the pad plays."""
        bass, upper = self.rhythm
        signs = [sign for sign in self.rows[0][1] if sign not in (HOLD, REST)]
        beats = set(range(0, self.metre.bar, self.metre.beat))
        if len(self.strikes(*RUNGS)) > 1:
            return "arpeggio"
        if len(bass) > max(len(upper), 2) and bass >= beats and sum(sign in (WALK, LEAD) for sign in signs) > 1:
            return "walking"
        if upper <= {0} and set(signs) <= {STRIKE} and all(row[0] != REST != row[-1] for _, row in self.rows):
            return "drone"
        if upper - bass:
            return "oompah"
        return "arpeggio" if len(set(signs) - {WALK, LEAD}) > 2 else None

    def written(self) -> dict[str, str]:
        """The rows, with no more signs than they need."""
        changes = (
            n for _, row in self.rows for n in range(1, len(row)) if row[n] not in (HOLD, REST) or _stops(row, n)
        )
        unit = gcd(self.metre.beat, *changes)
        return {part: " ".join(row[::unit]) for part, row in self.rows}


def _stops(row: str, step: int) -> bool:
    return row[step] == REST != row[step - 1]


def figure_of(bar: Bar) -> Figure | None:
    """None unless it is a bass and chord notes, as one of the textures would play them.

    The right hand often has a tune, so a bar that is no figure is read again without its top line.
    """
    for notes in (list(bar.notes), _under_the_top(bar.notes)):
        figure = _read(notes, bar) if notes else None
        if figure and figure.texture and 0 in figure.strikes("bass"):
            return figure if figure.texture == "walking" else _settled(figure)
    return None


def _settled(figure: Figure) -> Figure:
    """Only a walking bass leaves the chord for long: elsewhere a step was a new chord. An arpeggio's bass rings."""
    (_, bass), *upper = figure.rows
    bass = bass[:-_LONGEST_LEAD].replace(LEAD, STRIKE) + bass[-_LONGEST_LEAD:]
    bass = bass.replace(WALK, STRIKE)
    if figure.texture == "arpeggio":
        bass = bass.replace(REST, HOLD)
    return figure._replace(rows=(("bass", bass), *upper))


def _under_the_top(notes: Sequence[BarNote]) -> list[BarNote]:
    def is_on_top(note: BarNote) -> bool:
        others = [other.pitch for other in notes if other is not note and other.start <= note.start < other.end]
        return bool(others) and note.pitch > max(others)

    return [note for note in notes if not is_on_top(note)]


def _read(notes: list[BarNote], bar: Bar) -> Figure | None:
    metre = bar.metre
    bass, upper = _parted(notes, metre)
    if not bass or not upper:
        return None
    bass_line = _bass_signs(bass, Chord.of(note.pitch for note in notes), bar.following)
    chords = [[note.pitch for note in group] for _, group in groupby(upper, key=lambda note: note.start)]
    is_struck_together = 2 * sum(len(pitches) > 1 for pitches in chords) > len(chords)
    if is_struck_together or len({pitches[-1] for pitches in chords}) == 1:
        parts = {"bass": bass_line, "chord": [(note, STRIKE) for note in upper]}
    elif broken := _broken(upper, bass, metre, 0, metre.bar):
        parts = {"bass": [(note, sign) for note, part, sign in broken if part == "bass"] + bass_line}
        for rung in RUNGS:  # each rings until it is struck again
            parts[rung] = [(note._replace(end=metre.bar), sign) for note, part, sign in broken if part == rung]
    else:
        return None
    return Figure(metre, tuple((part, _row(signed, metre)) for part, signed in parts.items() if signed))


def _parted(notes: list[BarNote], metre: Metre) -> tuple[list[BarNote], list[BarNote]]:
    """The bass, and the notes above it. An octave that doubles the bass is neither."""
    moments = [list(group) for _, group in groupby(notes, key=lambda note: note.start)]
    floor = min(note.pitch for note in notes)
    bass: list[BarNote] = []
    upper: list[BarNote] = []
    for number, moment in enumerate(moments):
        low = moment[0]
        step = low.start
        others = [note.pitch for note in notes if note is not low and note.start <= step < note.end]
        beside = [each[0].pitch for each in moments[max(number - 1, 0) : number + 2] if each is not moment]
        is_dip = step % metre.beat == 0 and all(low.pitch < pitch for pitch in beside)
        near_last = low.pitch <= (bass[-1].pitch + _STEP if bass else floor + _BASS_GAP)
        is_apart = bool(others) and min(others) - low.pitch >= _BASS_GAP and low.pitch <= floor + 12
        if low.pitch <= min(others, default=low.pitch) and (near_last or is_dip or is_apart):
            bass.append(low)
            doubled = len(moment) == 2 and moment[1].pitch == low.pitch + 12
            upper += [] if doubled else moment[1:]
        else:
            upper += moment
    return bass, upper


def _broken(
    upper: list[BarNote], bass: list[BarNote], metre: Metre, start: int, end: int
) -> list[tuple[BarNote, str, str]] | None:
    """The part and sign of each note of a broken chord, from `start` to `end`. None if it is a tune instead.

    The top three pitches are the rungs, and any under them go to the bass. Where the chord changes, each
    part of the bar is read by itself.
    """
    notes = [note for note in upper if start <= note.start < end]
    if not notes:
        return []
    pitches = sorted({note.pitch for note in notes})
    chord = Chord.of([*pitches, *(note.pitch for note in bass if note.start < end and note.end > start)])
    beats = (end - start) // metre.beat
    if chord.quality is None and beats > 1 and len(pitches) > 2:
        size = (end - start) // (2 if beats % 2 == 0 else beats)
        parts = [_broken(upper, bass, metre, at, at + size) for at in range(start, end, size)]
        return None if None in parts else [each for part in parts for each in part or ()]
    steps = sum(0 < abs(b.pitch - a.pitch) <= _STEP for a, b in pairwise(notes))
    if steps > _STEPWISE * len(notes) or (len(pitches) > len(RUNGS) and chord.quality is None):
        return None
    rungs = dict(zip(pitches[-3:], RUNGS)) if len(pitches) > 2 else {pitches[0]: "low", pitches[-1]: "high"}
    return [
        (note, rungs[note.pitch], STRIKE) if note.pitch in rungs else (note, "bass", _degree(note, chord))
        for note in notes
    ]


def _degree(note: BarNote, chord: Chord) -> str:
    return _DEGREES.get((note.pitch - chord.root) % 12, STRIKE)


def _bass_signs(bass: list[BarNote], chord: Chord, following: int | None) -> _Signed:
    """Degrees are read only where the whole bar is one chord. Elsewhere a leap is to the next chord's own note."""
    first = bass[0].pitch
    signs = [(bass[0], STRIKE)]
    for before, note in pairwise(bass):
        if note.pitch == first + 12:
            sign = "8"
        elif note.pitch in (first, first - 12):
            sign = STRIKE
        elif 0 < abs(note.pitch - before.pitch) <= _STEP:
            leads = note is bass[-1] and following is not None and 0 < abs(following - note.pitch) <= _STEP
            sign = LEAD if leads else WALK
        else:
            sign = STRIKE if chord.quality is None else _degree(note, chord)
        signs.append((note, sign))
    return signs


def _row(notes: _Signed, metre: Metre) -> str:
    row = [REST] * metre.bar
    for note, _ in notes:
        for step in range(note.start, min(note.end, metre.bar)):
            row[step] = HOLD
    for note, sign in notes:
        row[note.start] = sign
    return "".join(row)
