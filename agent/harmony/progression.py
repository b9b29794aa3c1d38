"""Chords for a whole piece: smoothed under its tune, or drawn towards each cadence if it has none."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ...models.harmony import Choice, ChordLayer, beats_of, sample, smooth
from ...music import STEPS, VOICES, Chord, Key, Score
from ...music.score import TINY, in_force
from ...music.theory.chords import mask_of
from . import evidence
from .composer import home_chord
from .piece import Passage, Phrase, Piece

Chords = tuple[tuple[float, Chord | None], ...]


def changes(chords: Sequence[tuple[float, Chord | None]]) -> Chords:
    """Without the marks that change nothing."""
    return tuple(mark for n, mark in enumerate(chords) if n == 0 or mark[1] != chords[n - 1][1])


def choices_under(
    layer: ChordLayer, score: Score, *, told_key: bool, chords_per_bar: float
) -> list[tuple[float, Choice]]:
    """For each beat of a tune, given its own chords and its lower voices."""
    lower = [[(note.start, note) for note in score.voices[name]] for name in VOICES[1:] if score.voices.get(name)]
    times = []
    beats = []
    for time, beat in beats_of(score):
        notes = (in_force(line, time, None) for line in lower)
        pitches = tuple(note.pitch for note in notes if note and note.end > time + TINY)
        if chord := in_force(score.chords, time, None):
            beat = beat._replace(evidence=evidence.only(chord))
        elif pitches:
            beat = beat._replace(evidence=evidence.of_notes(pitches, has_bass="bass" in score.voices))
        times.append(time)
        beats.append(beat)
    keys = [score.key_at(time) for time in times] if told_key else None
    return list(zip(times, smooth(layer, beats, keys=keys, chords_per_bar=chords_per_bar)))


def choices_in_mode(
    layer: ChordLayer, score: Score, *, told_key: bool, chords_per_bar: float
) -> list[tuple[float, Choice]]:
    """The layer hears changes of key that a signature does not show, so it is told only a mode that it has missed."""
    choices = choices_under(layer, score, told_key=told_key, chords_per_bar=chords_per_bar)
    if score.key.modal and not _keeps_to_mode(choices, score):
        return choices_under(layer, score, told_key=True, chords_per_bar=chords_per_bar)
    return choices


def _keeps_to_mode(choices: list[tuple[float, Choice]], score: Score) -> bool:
    """Whether the chords have only notes that the key or the tune has, and the tonic is the score's."""
    own = mask_of(note.pitch for note in score.notes)
    return all(
        choice.key.tonic == key.tonic and choice.chord.mask & ~(own | mask_of(key.scale)) == 0
        for choice, key in ((choice, score.key_at(time)) for time, choice in choices)
    )


def alike_in_repeats(beats: list[tuple[float, Chord]], repeats: Sequence[Passage]) -> Chords:
    """Each first pass takes the chords of the next, since the last one has the final cadence."""
    marks = list(beats)
    for first, again, length in reversed(repeats):
        start, end, later, last = (
            bisect_left(marks, time - TINY, key=itemgetter(0))
            for time in (first, first + length, again, again + length)
        )
        copied = {first: in_force(marks, again, marks[0][1])}  # a pass may start within a beat
        copied |= {at + first - again: chord for at, chord in marks[later:last]}
        after = [(first + length, in_force(marks, first + length, marks[0][1]))]
        marks[start:end] = [*copied.items(), *after]
    return changes(list(dict(marks).items()))


def filled(given: Chords, chosen: Chords) -> Chords:
    """The given chords, and the chosen ones wherever none is given."""
    times = sorted({at for at, _ in (*given, *chosen)})
    marks = ((at, in_force(given, at, None) or in_force(chosen, at, chosen[0][1])) for at in times)
    restruck = {at for at, chord in given if chord}
    found: list[tuple[float, Chord | None]] = []
    for at, chord in marks:
        if not found or chord != found[-1][1] or at in restruck:
            found.append((at, chord))
    return tuple(found)


class Drawing(NamedTuple):
    """How to draw chords where there is no tune."""

    layer: ChordLayer
    rng: np.random.Generator
    idiom: str
    chords_per_bar: float
    temperature: float


def with_chords(piece: Piece, how: Drawing, sounding: Chord | None = None) -> Piece:
    """A piece that had none. `sounding` is the chord that it goes on from."""
    if piece.score.voices:
        under = choices_under(how.layer, piece.score, told_key=True, chords_per_bar=how.chords_per_bar)
        chords = [(time, choice.chord) for time, choice in under]
    else:
        chords = []
        first = sounding if piece.closing else piece.opening
        for phrase in piece.phrases:
            kept, until = _returning(piece, phrase, chords)
            chords += kept
            if until <= phrase.arrival:
                chords += _drawn(piece, phrase._replace(start=until), how, kept[-1][1] if kept else first)
            first = None
    return replace(piece, score=replace(piece.score, chords=changes(chords)))


def _returning(
    piece: Piece, phrase: Phrase, so_far: list[tuple[float, Chord]]
) -> tuple[list[tuple[float, Chord]], float]:
    """The chords of as much of a phrase as comes back, and when that ends."""
    for first, again, length in piece.returns:
        if again == phrase.start:
            return [(at + again - first, chord) for at, chord in so_far if first <= at < first + length], again + length
    return [], phrase.start


def _drawn(piece: Piece, phrase: Phrase, how: Drawing, first: Chord | None) -> list[tuple[float, Chord]]:
    key = piece.score.key
    metre = piece.score.metre
    beat = metre.beat / STEPS
    start = max(phrase.start, piece.start)
    numbers = range(int(start // beat), int(phrase.arrival // beat) + 1)
    last = phrase.cadence.chord if phrase.cadence else home_chord(key)
    beats = [(metre, number % metre.beats) for number in numbers]
    chords = sample(
        how.layer,
        key,
        beats,
        how.rng,
        first=first,
        last=last,
        idiom=how.idiom,
        chords_per_bar=how.chords_per_bar,
        temperature=how.temperature,
    )
    return [(max(number * beat, start), chord) for number, chord in zip(numbers, _resolving(chords, key))]


def _resolving(chords: list[Chord], key: Key) -> list[Chord]:
    """A borrowed dominant must lead somewhere. The layer looks only one chord back, so some go nowhere."""
    found = list(chords)
    following = chords[-1]
    for n in reversed(range(len(chords) - 1)):
        chord = chords[n]
        following = following if chord == chords[n + 1] else found[n + 1]
        is_borrowed = chord.has(chord.root + 4) and (chord.root + 4) % 12 not in key.scale and chord != chords[-1]
        is_own_dominant = chord.root == (key.tonic + 7) % 12
        if is_borrowed and not is_own_dominant and (following.root - chord.root) % 12 not in (1, 5):
            found[n] = Chord.on(chord.root, "m") if (chord.root + 7) % 12 in key.scale else following
    return found
