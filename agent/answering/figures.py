"""A phrase in degrees of a scale, so that any part of it can be moved and stay in the key."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

from ...music import Key

OCTAVE = 7  # degrees
_FORMS = ((0,), (1, 2), (3, 4), (5, 6), (7,), (8, 9), (10, 11))  # of each degree, in semitones above the tonic
_FEWEST = 3  # notes in a figure that is cut from a longer one
_EVENNESS = 4.0  # what a cut in the middle is worth against one at the very end, in usual gaps


class ScaleNote(NamedTuple):
    degree: int  # every tonic is a multiple of `OCTAVE`
    gap: float  # steps until the next note
    share: float  # of that, for which it sounds
    velocity: int
    sharps: int = 0  # semitones above its degree

    def on(self, degree: int) -> ScaleNote:
        """A chromatic note makes sense only where it was played."""
        return self if degree == self.degree else ScaleNote(degree, self.gap, self.share, self.velocity)


type Figure = list[ScaleNote]


class Scale:
    """A key's, but with the player's own form of any degree of which they have played only the other."""

    def __init__(self, key: Key, played: Iterable[int]) -> None:
        self._tonic = key.tonic
        heard = {(pitch - key.tonic) % 12 for pitch in played}
        own = [(pitch - key.tonic) % 12 for pitch in key.scale]
        self._semitones = [
            usual if usual in heard else min(heard.intersection(forms).difference(own), default=usual)
            for usual, forms in zip(own, _FORMS)
        ]

    def place(self, pitch: int) -> tuple[int, int]:
        """The degree at or under a pitch, and the semitones left over."""
        octave, semitones = divmod(pitch - self._tonic, 12)
        degree = bisect_right(self._semitones, semitones) - 1
        return OCTAVE * octave + degree, semitones - self._semitones[degree]

    def pitches(self, figure: Figure) -> list[int]:
        return [
            self._tonic + 12 * (note.degree // OCTAVE) + self._semitones[note.degree % OCTAVE] + note.sharps
            for note in figure
        ]


def moves_of(heights: Iterable[int]) -> list[int]:
    return [after - before for before, after in pairwise(heights)]


def onsets_of(figure: Figure) -> list[float]:
    return list(accumulate((note.gap for note in figure[:-1]), initial=0.0))


def length_of(figure: Figure) -> float:
    return sum(note.gap for note in figure)


def shifted(figure: Figure, degrees: int) -> Figure:
    return [note.on(note.degree + degrees) for note in figure]


def figures_of(phrase: Figure) -> list[Figure]:
    """Of up to five notes each, cut after long notes and otherwise evenly."""
    if len(phrase) < 2 * _FEWEST:
        return [phrase]
    usual = median(note.gap for note in phrase)
    onsets = onsets_of(phrase)
    whole = length_of(phrase)

    def fit(cut: int) -> float:
        return phrase[cut - 1].gap / usual - _EVENNESS * abs(2 * onsets[cut] / whole - 1)

    cut = max(range(_FEWEST, len(phrase) - _FEWEST + 1), key=fit)
    return figures_of(phrase[:cut]) + figures_of(phrase[cut:])
