"""From a draft to a score: finding whatever the file did not say."""

from bisect import bisect_left
from dataclasses import replace
from itertools import groupby

from ...support.errors import RipienoError
from ..analysis.structure import find_metre, find_phrases
from ..analysis.tonality import find_key
from ..score import TINY, Score
from ..theory.key import Key
from ..theory.metre import Metre
from .draft import Draft
from .limits import MAX_CROTCHETS
from .played import find_beats, is_typed
from .voices import find_programs, find_voices, pick_part

_USUAL_TEMPO = 80.0
_LONGEST_PHRASE = 20  # crotchets, on average, if fermatas are to mark them all
_MAX_KEYS = 200  # that are found from the notes; later signatures stand as written


def settle(
    draft: Draft,
    part: str | None = None,
    metre: Metre | None = None,
    tempo: float | None = None,
) -> Score:
    """Beats, bar lines, voices, key and phrases, in that order.

    `metre` and `tempo` help where there was no click.
    """
    draft.parts = [each for each in draft.parts if each.notes]
    if not draft.parts:
        raise RipienoError("it has no melody: there are no pitched notes")
    notes = [note for each in draft.parts for note in each.notes]
    if max(note.end for note in notes) > MAX_CROTCHETS:
        raise RipienoError(f"it is longer than {MAX_CROTCHETS:,} crotchets")
    if not all(0 <= note.pitch < 128 for note in notes):
        raise RipienoError("it has a note beyond the range of MIDI")
    if not (draft.barred or draft.notated or is_typed([note.start for note in notes])):
        find_beats(draft, metre, tempo)
    elif not draft.metres or (not draft.barred and len(draft.metres) == 1 and min(n.start for n in notes) < 0.1):
        found, shift = find_metre(notes, draft.metres[0][1] if draft.metres else None)
        draft.move(shift)
        draft.metres = [(0.0, found)]
    voices, words = find_voices(draft.parts)
    metres = _bar_starting(draft.metres)
    tempos = _changes(draft.tempos or [(0.0, _USUAL_TEMPO)])
    score = Score(
        voices,
        metre=metres[0][1],
        tempo=tempos[0][1],
        title=draft.heading.title,
        metre_changes=tuple(metres[1:]),
        tempo_changes=tuple(tempos[1:]),
        chords=tuple(draft.chords),
        more_words=draft.heading.more_words,
        composer=draft.heading.composer,
        repeats=tuple(draft.repeats),
    )
    keys = _keys(score, draft)
    if part:
        line, words = pick_part(draft.parts, part)
        score = replace(score, voices={"soprano": line})
    programs = find_programs(draft.parts, score.voices)
    score = replace(score, key=keys[0][1], key_changes=tuple(keys[1:]), words=words, programs=programs)
    if draft.notated:
        score = replace(score, fermatas=tuple(draft.phrase_ends))
    marked = sorted({at for at in draft.phrase_ends if score.start < at < score.end - 1})
    if marked and (score.end - score.start) / (len(marked) + 1) <= _LONGEST_PHRASE:
        return replace(score, phrase_ends=(*marked, score.end))
    # A stray fermata does not mark them all.
    return replace(score, phrase_ends=find_phrases(score, marked))


def _in_order[T](marks: list[tuple[float, T]]) -> list[tuple[float, T]]:
    """The first is moved to time 0. Of two at one time, the later stands."""
    ordered = list(dict(sorted(marks, key=lambda mark: mark[0])).items())
    return [(0.0, ordered[0][1]), *ordered[1:]] if ordered else []


def _changes[T](marks: list[tuple[float, T]]) -> list[tuple[float, T]]:
    """Without those that change nothing."""
    return [next(run) for _, run in groupby(_in_order(marks), key=lambda mark: mark[1])]


def _bar_starting(metres: list[tuple[float, Metre]]) -> list[tuple[float, Metre]]:
    """The same metre again is a change only if it moves the bar lines."""
    kept: list[tuple[float, Metre]] = []
    for at, metre in _in_order(metres):
        if not kept or metre != kept[-1][1] or (at - kept[-1][0] + TINY) % metre.crotchets > 2 * TINY:
            kept.append((at, metre))
    return kept


def _keys(score: Score, draft: Draft) -> list[tuple[float, Key]]:
    """The key under each signature."""
    signatures: list[tuple[float, Key | None]] = [*_changes(draft.keys)] or [(0.0, None)]
    lines = {name: ([note.start for note in line], line) for name, line in score.voices.items()}
    ends = [*(at for at, _ in signatures[1:]), score.end]
    keys = []
    for n, ((start, signature), end) in enumerate(zip(signatures, ends)):
        voices = {name: line[bisect_left(at, start) : bisect_left(at, end)] for name, (at, line) in lines.items()}
        if signature and (n >= _MAX_KEYS or signature.modal or (draft.keys_named and draft.notated)):
            keys.append((start, signature))
        elif any(voices.values()):
            first, last = (bisect_left(score.chords, at, key=lambda mark: mark[0]) for at in (start, end))
            chords = [chord for _, chord in score.chords[first:last] if chord]
            key = find_key(voices, signature, chords, written=draft.notated, named=draft.keys_named)
            keys.append((start, key))
    return _changes(keys)
