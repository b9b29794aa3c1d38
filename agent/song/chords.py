"""A song's chords: its own symbols, or else read from its other parts, or else chosen for the whole tune."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...models import Style
from ...music import Chord, FullScore, Note
from ...music.score import TINY
from ..harmony.progression import Chords, changes, choices_in_mode


def chords_for(full: FullScore, style: Style) -> tuple[Chords, list[str]]:
    """And the idiom that the chord layer hears at each beat."""
    score = full.score
    first = next((at for at, chord in score.chords if chord), None)
    if first is None:
        score = replace(score, chords=())
    choices = choices_in_mode(style.chords, score, told_key=False, chords_per_bar=0)
    idioms = [choice.heard_as for _, choice in choices]
    if first is not None and first < score.melody[0].start + score.metre.crotchets:
        return score.chords, idioms  # an upbeat is left bare
    chosen = [(max(at, score.start), choice.chord) for at, choice in choices]
    if len(score.voices) > 1:
        chosen = list(_as_written(chosen, full.notes, score.end))
    found = changes([(at, chord) for at, chord in chosen if first is None or at < score.chords[0][0]])
    return found + score.chords, idioms


def _as_written(chosen: list[tuple[float, Chord]], notes: Sequence[Note], end: float) -> Iterator[tuple[float, Chord]]:
    """The layer knows only triads. Where the parts spell out a chord in a beat, that stands instead."""
    starts = [note.start for note in notes]
    sounding: list[Note] = []
    taken = 0
    before = None
    for (start, chord), until in zip(chosen, [*(at for at, _ in chosen[1:]), end]):
        passed = bisect_left(starts, until - TINY)
        sounding = [note for note in (*sounding, *notes[taken:passed]) if note.end > start + TINY]
        taken = passed
        on_beat = [note.pitch for note in sounding if note.start < start + TINY]
        late = [note.pitch for note in sounding if note.end > until - TINY]  # after an appoggiatura
        spelt = (_spelt(pitches) for pitches in (on_beat, [note.pitch for note in sounding], late))
        chord = next(filter(None, spelt), chord)
        # A waltz's after-beats have no bass, but are still its chord.
        is_part = before is not None and chord.root == before.root and chord.mask & ~before.mask == 0
        before = before if before and is_part and len(set(on_beat)) < 4 else chord
        yield start, before


def _spelt(pitches: list[int]) -> Chord | None:
    chord = Chord.of(pitches) if len({pitch % 12 for pitch in pitches}) > 2 else None
    return Chord.on(chord.root, chord.quality, chord.bass) if chord and chord.quality is not None else None
