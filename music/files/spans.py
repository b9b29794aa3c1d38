"""A voice's notes at times that can be written down, and spelt."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..score import TINY, Note, Score, in_force
from ..theory.key import letter_and_sharps

_GRIDS = (16, 24, 20, 28)  # parts of a crotchet, which even a MIDI file's ticks come near enough to
_FINE_GRIDS = (32, 48, 36, 40, 44, 52)
_HALF_A_TICK = 1.1e-3
_BREATH = 0.12  # crotchets; a shorter gap before the next note is articulation, not a rest


class Span(NamedTuple):
    start: Fraction
    end: Fraction
    pitch: int
    spelling: int
    fermata: bool


def _exact(
    time: float,
    grids: Sequence[int] = _GRIDS,
    slack: float = _HALF_A_TICK,
) -> Fraction | None:
    near = (n for n in grids if abs(time - round(time * n) / n) < slack)
    return next((Fraction(round(time * n), n) for n in near), None)


def _nearest(time: float) -> Fraction:
    """The nearest demisemiquaver or triplet semiquaver, for a note that was played."""
    plain = Fraction(round(time * 8), 8)
    triplet = Fraction(round(time * 6), 6)
    return triplet if abs(triplet - time) + 1 / 48 < abs(plain - time) else plain


def _as_typed(time: float) -> Fraction | None:
    found = _exact(time, (*_GRIDS, *_FINE_GRIDS), TINY / 100)
    return _exact(time) if found is None else found


def writable(time: float) -> Fraction:
    found = _as_typed(time)
    return _nearest(time) if found is None else found


def spans_of(score: Score, voice: str) -> list[Span]:
    line = score.voices[voice]
    typed = sum(_as_typed(note.start) is not None for note in line) >= 0.95 * len(line)
    snap = writable if typed else _nearest
    starts = [snap(note.start) for note in line]
    spans = []
    next_starts = [*starts[1:], None]
    for note, start, following, spelling in zip(line, starts, next_starts, _spell(line, score)):
        limit = _last_end(score) if following is None else following
        end = min(_end(note, start, limit, typed), limit)
        if end > start:
            spans.append(Span(start, end, note.pitch, spelling, False))
    for time in score.fermatas:
        index = bisect_right(spans, time - 0.01, key=lambda span: span.start) - 1
        if index >= 0 and spans[index].end > time - 1:
            spans[index] = spans[index]._replace(fermata=True)
    return spans


def _last_end(score: Score) -> Fraction:
    last = max((line[-1] for line in score.voices.values() if line), key=lambda note: note.end)
    return _end(last, writable(last.start), Fraction(-(-last.end // 0.5)) / 2, True)


def _end(note: Note, start: Fraction, following: Fraction, typed: bool) -> Fraction:
    """An end counts as typed less readily: nine tenths of a crotchet is no quintuplet."""
    in_tuplet = start.denominator % 3 == 0 or 48 % start.denominator != 0
    on_a_page = note.spelling is not None or in_tuplet
    end = _as_typed(note.end) if on_a_page else _exact(note.end, (16, 12, 5), TINY / 100)
    if typed and end is not None and (end.denominator != 5 or on_a_page or note.duration < 0.5):
        return end
    if following - note.end < max(_BREATH, min(0.15 * note.duration, 0.45)):
        return following
    return max(_nearest(note.end), start + Fraction(1, 8))


def _spell(line: Sequence[Note], score: Score) -> Iterator[int]:
    """As the source spelt it; or as the chord has it; or by the key and the line's direction."""
    for note, following in zip(line, [*line[1:], None]):
        if note.spelling is not None and abs(letter_and_sharps(note.spelling)[1]) <= 2:
            yield note.spelling
            continue
        key = score.key_at(note.start)
        chord = in_force(score.chords, note.start, None)
        spelling = key.spell(note.pitch)
        if chord and note.pitch % 12 in (in_chord := chord.spellings(key)):
            spelling = in_chord[note.pitch % 12]
            if not -8 <= spelling <= 12 and abs(spelling - key.sharps - 2) > 6:
                spelling = key.spell(note.pitch)  # a singer reads A more easily than B double flat
        elif following and note.pitch % 12 not in key.scale and following.pitch % 12 in key.scale:
            # A chromatic note that rises by a semitone is a leading note.
            if following.pitch - note.pitch == 1:
                spelling = key.spell(following.pitch) + 5
            elif following.pitch - note.pitch == -1 and spelling - key.sharps > 7 + key.minor:
                spelling -= 12
        yield spelling
