"""Finding the pulse in the times of a player's notes.

Each guess at the rhythm so far has its own Kalman filter for the time of the last note and the
length of a step. A new note extends every guess by every note value, and the likeliest guesses are
kept.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..theory.metre import STEPS, Metre
from .swing import DELAYS

_GUESSES = 40
_VALUES = np.arange(1, 33)  # in steps
_NEAR = np.arange(-2, 4)  # the values tried, around the one that the time suggests
_JITTER = 0.022  # seconds of error in any one note


class _Manner(NamedTuple):
    stretch: float  # of a beat: how much one beat is stretched without changing the tempo
    wander: float  # of the tempo, in a beat
    degrees: int  # of freedom, of the errors' t distribution. With few, a breath between phrases is not a new rhythm
    onset: tuple[float, ...]  # the chance of a note, by the weight of its place in the bar


_SONG = _Manner(0.05, 0.05, 5, (0.025, 0.17, 0.78, 0.86, 0.94))
_DANCE = _Manner(0.03, 0.02, 9, (0.02, 0.35, 0.65, 0.8, 0.92))
_SWUNG_ONSET = (0.15, 0.55, 0.75, 0.85, 0.92)  # under a swing, the second note of a triplet is on a sixteenth


@cache
def _rhythms(metre: Metre, onset: tuple[float, ...]) -> np.ndarray:
    """(place, value): the log chance that a note at this place in the bar lasts this long."""
    table = np.zeros((metre.bar, len(_VALUES)))
    for place in range(metre.bar):
        chance = np.array([onset[metre.weight((place + v) % metre.bar)] for v in _VALUES.tolist()])
        if place % metre.beat:  # an off-beat note leads on to the next stronger place
            chance[0] = 0.9 if place % 2 else 0.15
            chance[1] = max(chance[1], 0.7)
        # Once a note has outlasted a beat, it is a long one and may well go on.
        chance[metre.beat :] = np.minimum(chance[metre.beat :], 0.65)
        table[place] = chance * np.cumprod([1, *(1 - chance[:-1])])
        # Long notes start on strong beats.
        table[place, metre.beat + 1 :] *= 1.4 if metre.weight(place) > 2 else 0.55
    return np.log(table + 1e-7)


@cache
def _delays(metre: Metre) -> np.ndarray:
    """(place, value): the steps that full swing adds to a note at this place in the bar."""
    delays = np.array(DELAYS) * (metre.beat == STEPS)
    places = np.arange(metre.bar)[:, None]
    return delays[(places + _VALUES) % STEPS] - delays[places % STEPS]


class Follower:
    """Follows from a first note at `time`.

    Its `place` in the bar and the `tempo` are hints, unless `sure`.

    No guess has a tempo that is not `within` a range. A dance keeps stricter time than a song.
    """

    def __init__(
        self,
        metre: Metre,
        tempo: float,
        time: float,
        place: int = 0,
        sure: bool = False,
        within: tuple[float, float] = (25, 375),
        is_dance: bool = False,
    ) -> None:
        self._longest_step, self._shortest_step = (60 / STEPS / limit for limit in within)
        self.metre = metre
        self._manner = _DANCE if is_dance else _SONG
        self._expected = 60 / tempo / STEPS
        places = np.array([place]) if sure else np.arange(0, metre.bar, 2)
        ratios = np.array([1.0]) if sure else 1.25 ** np.arange(-3, 5)
        self._place = np.repeat(places, len(ratios))
        self._step = np.tile(self._expected / ratios, len(places))
        size = len(self._place)
        self._time = np.full(size, float(time))
        spread = (0.05 if sure else 0.12) * self._step
        self._cov = np.array([np.full(size, _JITTER**2), np.zeros(size), spread**2])
        start = np.array([0 if p == place else -1.0 if metre.weight(p) > 1 else -4 for p in self._place.tolist()])
        self._score = start - 2.0 * np.log(self._step / self._expected) ** 2
        self._value = np.zeros(size, int)
        self._heard = np.ones(size, np.int64)  # bit i: there was a note i steps ago
        self._swing = 0.0
        self._pull = 0.0 if sure else 0.15
        # The last note's candidates, not yet sorted.
        self._weighed: tuple[np.ndarray, ...] | None = None
        self._tables: np.ndarray | None = None
        self.best = int(self._score.argmax())
        # The best guess at the last note: its place in the bar, when that truly was, and steps
        # since the one before.
        self.place = int(self._place[self.best])
        self.time = float(time)
        self.value = 0
        self.step = float(self._step[self.best])  # seconds
        self.evidence = 0.0  # log likelihood of all the notes so far
        self.fit = 3.0  # of the last note alone
        # For each guess, the one that it grew from and its note value.
        self.links = (self._value, self._value)

    def expect_swing(self, swing: float) -> None:
        """From the next note on."""
        if swing != self._swing:
            self._swing = swing
            self._tables = None

    def hear(self, time: float) -> None:
        """Only what a reply needs. The rest waits for `prepare`."""
        tables = self.prepare()
        steps_since = ((time - self._time) / self._step).astype(int)
        value = np.minimum(np.maximum(steps_since[:, None] + _NEAR, 1), len(_VALUES))
        cells = value + (len(_VALUES) * np.arange(len(value)) - 1)[:, None]
        due, spread, prior, _, ahead_ts = found = tables.take(cells, 1)
        error = time - due
        misfit = error * error / spread
        degrees = self._manner.degrees
        score = prior - (degrees + 1) / 2 * np.log1p(misfit / degrees)
        step = self._step[:, None] + ahead_ts * error / (spread * np.maximum(1, misfit / 6))
        step = np.minimum(np.maximum(step, self._shortest_step), self._longest_step)
        place = (self._place[:, None] + value) % self.metre.bar
        smoothed = time - _JITTER**2 / spread * np.minimum(np.maximum(error, -0.05), 0.05)
        best = int(score.argmax())
        self.place = int(place.flat[best])
        self.value = int(value.flat[best])
        self.best = 0
        self.time = float(smoothed.flat[best])
        self.step = float(step.flat[best])
        self.fit = float(score.flat[best])
        self.evidence += self.fit
        self._weighed = (score, place, step, smoothed, value, found)
        self._tables = None

    def prepare(self) -> np.ndarray:
        """All that does not depend on when the next note comes: (5, guesses × note values)."""
        if self._weighed:
            self._keep_best(*self._weighed)
            self._weighed = None
        if self._tables is None:
            bar = self.metre.bar
            step = self._step[:, None]
            (tt, ts, ss) = self._cov[:, :, None]
            lengths = _VALUES + self._swing * _delays(self.metre)[self._place] if self._swing else _VALUES
            ahead_ts = ts + lengths * ss
            stretching = (self._manner.stretch * step) ** 2 * self.metre.beat * _VALUES
            ahead_tt = tt + lengths * (ts + ahead_ts) + stretching
            spread = ahead_tt + _JITTER**2
            # Players repeat their rhythms, from note to note and from bar to bar.
            again = (self._heard[:, None] >> np.clip(bar - _VALUES, 0, 62) & 1) * (bar >= _VALUES)
            onset = _SWUNG_ONSET if self._swing else self._manner.onset
            prior = self._score[:, None] + _rhythms(self.metre, onset)[self._place] - 0.5 * np.log(spread)
            prior += 0.35 * (self._value[:, None] == _VALUES) + 0.5 * again
            # Of two tempos that both fit, the one nearer the expected; and minims rather than very
            # slow crotchets.
            slower = np.log(step / self._expected)
            prior -= (0.1 + self._pull) * slower**2 + 60 * self._pull * np.maximum(slower, 0) ** 4
            due = self._time[:, None] + lengths * step
            self._tables = np.array([due, spread, prior, ahead_tt, ahead_ts]).reshape(5, -1)
        return self._tables

    def _keep_best(self, *weighed: np.ndarray) -> None:
        """Of the guesses that agree on place and tempo, one is enough."""
        score, place, step, smoothed, value, found = weighed
        order = np.argsort(-score, axis=None, kind="stable")[: 3 * _GUESSES]
        kind = place.flat[order] * 256 + (np.log(step.flat[order]) * 25).astype(int)
        keep = order[np.sort(np.unique(kind, return_index=True)[1])[:_GUESSES]]
        parent = keep // len(_NEAR)
        (_, spread, _, ahead_tt, ahead_ts) = found.reshape(5, -1)[:, keep]
        self._place = place.flat[keep]
        self._step = step.flat[keep]
        self._time = smoothed.flat[keep]
        self._value = value.flat[keep]
        drift = (self._manner.wander * self._step) ** 2 * self._value / self.metre.beat
        doubt = _JITTER**2 / spread
        step_variance = self._cov[2, parent] - ahead_ts**2 / spread + drift
        self._cov = np.array([ahead_tt * doubt, ahead_ts * doubt, step_variance])
        self._heard = (self._heard[parent] << self._value | 1) & (1 << 30) - 1
        self._score = score.flat[keep] - self.fit
        self.links = (parent, self._value)
