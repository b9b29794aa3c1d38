"""The notes and chords of a performance, and how well they suit some bar lines."""

from typing import NamedTuple

import numpy as np

from ..score import TOGETHER
from ..theory.metre import Metre
from .draft import Draft

# What each of the `signs` counts for. Fitted to chorales and Ryan's dance tunes, but for the third,
# a guess.
_WEIGHTS = np.array([45.0, 3.3, 20.0, 34.7, -11.9, 33.5, 4.8, 5.8, 1.3])


class Onsets(NamedTuple):
    """A row for each note or chord that has a place on the grid of sixteenths."""

    times: np.ndarray  # in seconds
    tones: np.ndarray  # (onsets, 12)
    lowest: np.ndarray  # pitches
    weight: np.ndarray  # long, loud and thick chords have more
    spread: float  # seconds within which notes were taken for one chord

    @classmethod
    def of(cls, draft: Draft) -> Onsets:
        rows = ((n.start, n.end, n.pitch, n.velocity) for part in draft.parts for n in part.notes)
        notes = np.array(sorted(rows))
        starts, ends = draft.seconds(notes[:, :2]).T
        # In slow music, a chord is spread more widely.
        usual = np.median(np.diff(_chord_times(starts, TOGETHER), append=starts[-1] + 1))
        spread = float(np.clip(usual / 3, TOGETHER, 2 * TOGETHER))
        times = _chord_times(starts, spread)
        row = np.searchsorted(times, starts, "right") - 1
        pitches = notes[:, 2].astype(int)
        tones = np.zeros((len(times), 12))
        tones[row, pitches % 12] = 1
        lowest = np.full(len(times), 128)
        np.minimum.at(lowest, row, pitches)
        weight = np.bincount(row, np.minimum(ends - starts, 2) * notes[:, 3]) ** 0.5
        on_grid = ~_inside_triplets(np.array(times))
        relative = weight[on_grid] / weight.mean()
        return cls(np.array(times)[on_grid], tones[on_grid], lowest[on_grid], relative, spread)

    def first(self, count: int) -> Onsets:
        columns = (self.times, self.tones, self.lowest, self.weight)
        times, tones, lowest, weight = (column[:count] for column in columns)
        return Onsets(times, tones, lowest, weight, self.spread)

    def signs(self, steps: np.ndarray, metre: Metre) -> np.ndarray:
        """Each is larger where these are the true places in the bar."""
        by_place = np.array([metre.weight(place) for place in range(metre.bar)], float)
        strength = by_place[steps % metre.bar]
        peaks = np.diff(np.sign(np.diff(self.lowest, prepend=0, append=0))) < 0
        # The foot of a broken chord is well below the notes on either side.
        padded = np.pad(self.lowest, 3, constant_values=127)
        around = np.min([padded[n : len(padded) - 6 + n] for n in (0, 1, 2, 4, 5, 6)], axis=0)
        feet = self.lowest < around - 1
        upbeat = -steps[0] % metre.bar
        return np.array(
            [
                *(np.mean(mark * (strength - strength.mean())) for mark in (self.weight, peaks, feet)),
                *(self._focus(steps, span) for span in (metre.bar, metre.beat)),
                strength.mean(),
                upbeat == 0,
                0 < upbeat <= min(metre.beat, 4),
                strength[-1] / 4,
            ]
        )

    def fit(self, steps: np.ndarray, metre: Metre) -> float:
        """The log odds, roughly, of these bar lines against others."""
        return float(_WEIGHTS @ self.signs(steps, metre))

    def _focus(self, steps: np.ndarray, span: int) -> float:
        """Stretches that straddle a change of harmony have more different notes."""
        tones = np.zeros((steps[-1] // span + 1, 12))
        np.add.at(tones, steps // span, self.tones)
        return float(np.sum(tones**2) / np.sum(tones.sum(axis=1) ** 2))

    def recurrence(self, steps: np.ndarray, metre: Metre) -> float:
        """How much the music does the same from half a bar to four bars later."""
        moves = np.sign(np.diff(self.lowest, prepend=self.lowest[0]))
        likeness = []
        shortest = metre.bar // 2 if metre.beats != 3 else metre.bar
        for lag in (shortest, metre.bar, 2 * metre.bar, 4 * metre.bar):
            later = np.minimum(np.searchsorted(steps, steps + lag), len(steps) - 1)
            alike = 1.0 + (moves == moves[later]) + (self.lowest == self.lowest[later])
            compared = max(np.sum(steps + lag <= steps[-1]), 8)
            likeness.append(np.sum(alike * (steps[later] == steps + lag)) / compared)
        return float(np.mean(likeness)) / 3


def _chord_times(starts: np.ndarray, spread: float) -> list[float]:
    times: list[float] = []
    for time in starts.tolist():
        if not times or time - times[-1] > spread:
            times.append(time)
    return times


def _inside_triplets(times: np.ndarray) -> np.ndarray:
    """The second and third of three notes that take the time of two of those around them."""
    gaps = np.diff(times)
    inside = np.zeros(len(times), bool)
    if len(gaps) < 16:
        return inside
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(gaps, 24, "reflect"), 49)
    usual = np.median(windows, axis=1)
    shares = (gaps / usual).tolist()
    n = 0
    while n < len(shares) - 2:
        three = shares[n : n + 3]
        is_triplet = all(0.5 < share < 0.85 for share in three) and 1.8 < sum(three) < 2.2
        inside[n + 1 : n + 3] |= is_triplet
        n += 3 if is_triplet else 1
    return inside
