"""Knowing a strain or a figure when it comes round again."""

import math
from typing import NamedTuple

import numpy as np

NOTES = 256  # that are remembered
IN_TUNE, IN_RHYTHM = range(2)  # the kinds of match
_SAME_GAP = 0.3  # the logarithm of the ratio at which two gaps are no longer alike
_MEMORY = 0.85  # how much of a match is kept, with each note


class Recall(NamedTuple):
    """How like the latest note, and those that led to it, each earlier one is. Arrays begin with the latest."""

    pitches: np.ndarray  # (NOTES,)
    gaps: np.ndarray  # (NOTES,): the logarithm of the seconds before each
    matches: np.ndarray  # (kinds, NOTES), from 0 to 1

    @classmethod
    def of_first(cls, pitch: int) -> Recall:
        pitches = np.full(NOTES, np.nan)
        pitches[0] = pitch
        return cls(pitches, np.full(NOTES, np.nan), np.zeros((2, NOTES)))

    def after(self, gap: float, pitch: int) -> Recall:
        pitches = np.concatenate([[pitch], self.pitches[:-1]])
        gaps = np.concatenate([[math.log(max(gap, 1e-3))], self.gaps[:-1]])
        in_rhythm = np.fmax(1 - np.square(np.square((gaps - gaps[0]) / _SAME_GAP)), 0)
        in_tune = (pitches == pitch) * (1 + in_rhythm) / 2
        alike = np.array([in_tune, in_rhythm])
        kept = _MEMORY * (1 + alike) / 2  # a note that differs halves the match so far
        return Recall(pitches, gaps, kept * self.matches + (1 - _MEMORY) * alike)

    def best(self) -> tuple[np.ndarray, np.ndarray]:
        """For each kind: how many notes back the one that followed the best match is, and how good the match is."""
        back = self.matches[:, 1:].argmax(axis=1)
        return back, self.matches[(IN_TUNE, IN_RHYTHM), back + 1]
