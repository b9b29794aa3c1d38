"""From a draft to a score: finding whatever the file did not say."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from ..analysis import find_key, find_metre, find_phrases
from ..errors import RipienoError
from ..score import TINY, Note, Score
from .draft import Draft
from .played import find_beats, is_typed
from .voices import find_voices, pick_part

MAX_CROTCHETS = 40_000
T = TypeVar("T")


def _changes(marks: list[tuple[float, T]], shift: float) -> list[tuple[float, T]]:
    """Marks moved by `shift`, the first to time 0, without those that change nothing."""
    kept: list[tuple[float, T]] = []
    for at, value in dict(sorted(marks, key=lambda mark: mark[0])).items():
        if not kept or at + shift <= TINY:
            kept = [(0.0, value)]
        elif value != kept[-1][1]:
            kept.append((at + shift, value))
    return kept


def settle(draft: Draft, part: str | None = None) -> Score:
    """Beats, bar lines, voices, key and phrases, in that order."""
    for each in draft.parts:
        each.notes = [n for n in each.notes if n.duration > 0]
    draft.parts = [p for p in draft.parts if p.notes]
    if not draft.parts:
        raise RipienoError("it has no pitched notes")
    if max(n.end for p in draft.parts for n in p.notes) > MAX_CROTCHETS:
        raise RipienoError(f"it is longer than {MAX_CROTCHETS:,} crotchets")
    if draft.lead_in is None and not is_typed([n.start for p in draft.parts for n in p.notes]):
        find_beats(draft)
    notes = [note for p in draft.parts for note in p.notes]
    first = min(note.start for note in notes)
    metres, shift = draft.metres, draft.lead_in
    if len(metres) > 1 and metres[1][0] <= metres[0][1].crotchets < metres[1][1].crotchets:
        metres, shift = ([(0.0, metres[1][1]), *metres[2:]], metres[1][1].crotchets - metres[1][0])  # an upbeat bar
    if not metres or (shift is None and len(metres) == 1 and first < 0.1):
        metre, shift = find_metre(notes, metres[0][1] if metres else None)
        metres = [(0.0, metre)]
    shift = shift or 0.0

    def moved(line: Iterable[Note]) -> tuple[Note, ...]:
        return tuple(n._replace(start=n.start + shift) for n in line)

    voices = {name: moved(line) for name, line in find_voices(draft.parts).items()}
    metres, tempos = _changes(metres, shift), _changes(draft.tempos or [(0.0, 80.0)], shift)
    score = Score(
        {"soprano": moved(pick_part(draft.parts, part))} if part else voices,
        find_key(voices, draft.signature),
        metres[0][1],
        tempos[0][1],
        title=draft.title,
        metre_changes=tuple(metres[1:]),
        tempo_changes=tuple(tempos[1:]),
    )
    marked = sorted({at + shift for at in draft.phrase_ends if score.start < at + shift < score.end - 1})
    if marked and (score.end - score.start) / (len(marked) + 1) <= 20:
        return replace(score, phrase_ends=(*marked, score.end))
    return replace(score, phrase_ends=find_phrases(score, marked))  # a stray fermata does not mark them all
