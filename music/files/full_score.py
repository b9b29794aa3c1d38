"""A score with what its four voices leave out: every note of every part, grace notes, and printed bar numbers."""

from typing import NamedTuple

from ..score import TINY, Note, Score, in_force
from .draft import Draft


class FullScore(NamedTuple):
    score: Score
    notes: tuple[Note, ...]  # in order of their starts
    graces: tuple[tuple[float, int], ...]  # pitches, each at the time of the note that it leads to
    bar_numbers: tuple[int, ...]  # for each of `score.bars()`. An upbeat is bar 0, and a repeat has its numbers again

    @classmethod
    def of(cls, score: Score) -> FullScore:
        """With no page to go by, a first bar that is at least half empty is an upbeat."""
        first = int(2 * score.start < score.metre.crotchets - TINY or score.start > score.metre.crotchets - TINY)
        numbers = range(first, first + sum(1 for _ in score.bars()))
        return cls(score, _in_order(score.notes), (), tuple(numbers))

    @classmethod
    def of_draft(cls, draft: Draft, score: Score) -> FullScore:
        notes = _in_order([note for part in draft.parts for note in part.notes])
        numbers = _printed(draft.written_bars, score) if draft.barred and draft.written_bars else None
        return cls(score, notes, tuple(draft.graces), numbers or cls.of(score).bar_numbers)


def _in_order(notes: list[Note]) -> tuple[Note, ...]:
    return tuple(sorted(notes, key=lambda note: note.start))


def _printed(written: list[tuple[float, int]], score: Score) -> tuple[int, ...]:
    """A bar that a repeat sign cuts in two counts once, and each ending has numbers of its own."""
    indices = [in_force(written, start, -1) for start, _, _ in score.bars()]
    numbers = {index: number for number, index in enumerate(sorted({-1, *indices}))}
    return tuple(numbers[index] for index in indices)
