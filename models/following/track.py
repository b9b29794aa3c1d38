"""What a player of a piece is expected to play: its onsets in order, with an index of their openings.

All is kept in flat arrays, so that a long piece comes from another process in no time.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from ...music import Note
from ...music.score import TINY

MOTIFS = (4, 3)  # onsets by whose top notes a place is looked up
_NEAREST = 3  # places with one motif that are tried, on either side of the player's


def motif_code(pitches: Sequence[int], *, in_any_key: bool) -> int:
    """The same in every octave."""
    code = 2 * len(pitches) + in_any_key
    for pitch in pitches:
        code = 12 * code + (pitch - in_any_key * pitches[0]) % 12
    return code


class Track:
    def __init__(self, notes: Iterable[Note], graces: Iterable[tuple[float, int]] = ()) -> None:
        """`notes` are in order. A set of pitches is a mask, with a bit for each."""
        self.positions = array("d")  # crotchets
        self.tops = array("b")
        self.pitches: list[int] = []
        for _, group in groupby(notes, key=lambda note: round(note.start, 3)):
            chord = list(group)
            self.positions.append(chord[0].start)
            self.tops.append(max(note.pitch for note in chord))
            self.pitches.append(sum({1 << note.pitch for note in chord}))
        self.lowest = min(self.tops)
        self.graces = [0] * len(self)
        for position, pitch in graces:
            if 0 <= pitch < 128 and (index := self.index_at(position)) < len(self):
                self.graces[index] |= 1 << pitch
        # A motif's code and its first onset are one number, so that those of a motif lie together, in order.
        entries = [
            motif_code(self.tops[first : first + length], in_any_key=in_any_key) * len(self) + first
            for length in MOTIFS
            for in_any_key in (False, True)
            for first in range(len(self) - length + 1)
        ]
        self._motifs = array("q", np.sort(entries).tolist())

    def __len__(self) -> int:
        return len(self.positions)

    def index_at(self, position: float) -> int:
        """Of the first onset at or after this."""
        return bisect_left(self.positions, position - TINY)

    def places_of(self, pitches: Sequence[int], near: int, *, in_any_key: bool) -> set[int]:
        """The onsets at which a motif starts: the first of them, and a few of those nearest to the onset `near`."""
        base = motif_code(pitches, in_any_key=in_any_key) * len(self)
        first, middle, end = (bisect_left(self._motifs, base + index) for index in (0, near, len(self)))
        nearby = self._motifs[max(middle - _NEAREST, first) : min(middle + _NEAREST, end)]
        return {entry - base for entry in (*self._motifs[first : min(first + 1, end)], *nearby)}
