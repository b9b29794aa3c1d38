"""Note values for the times of a whole performance, chosen in hindsight.

Each guess at the rhythm so far has its own Kalman filter for the time of the last note and the
length of a step. A new note extends every guess by every note value, and the likeliest guesses are
kept. Unlike `follower`, it learns nothing of the player, so its evidence can be compared between metres.
"""

from functools import cache

import numpy as np

from ..theory.metre import STEPS, Metre
from .guesses import first_guesses, tempo_cost

_GUESSES = 40
_VALUES = np.arange(1, 33)  # in steps
_NEAR = np.arange(-2, 4)  # the values tried, around the one that the time suggests
_JITTER = 0.022  # seconds of error in any one note
_STRETCH = 0.05  # of a beat: how much one beat is stretched without changing the tempo
_WANDER = 0.05  # of the tempo, in a beat
_DEGREES = 5  # of freedom, of the errors' t distribution. With few, a breath between phrases is not a new rhythm
_ONSET = (0.025, 0.17, 0.78, 0.86, 0.94)  # the chance of a note, by the weight of its place in the bar


@cache
def _rhythms(metre: Metre) -> np.ndarray:
    """(place, value): the log chance that a note at this place in the bar lasts this long."""
    table = np.zeros((metre.bar, len(_VALUES)))
    for place in range(metre.bar):
        chance = np.array([_ONSET[metre.weight((place + v) % metre.bar)] for v in _VALUES.tolist()])
        if place % metre.beat:  # an off-beat note leads on to the next stronger place
            chance[0] = 0.9 if place % 2 else 0.15
            chance[1] = max(chance[1], 0.7)
        # Once a note has outlasted a beat, it is a long one and may well go on.
        chance[metre.beat :] = np.minimum(chance[metre.beat :], 0.65)
        table[place] = chance * np.cumprod([1, *(1 - chance[:-1])])
        # Long notes start on strong beats.
        table[place, metre.beat + 1 :] *= 1.4 if metre.weight(place) > 2 else 0.55
    return np.log(table + 1e-7)


class Quantiser:
    """From a first note at `time`. The `tempo` is a hint, and no guess has one that is not `within` a range."""

    def __init__(self, metre: Metre, tempo: float, time: float, within: tuple[float, float]) -> None:
        self._longest_step, self._shortest_step = (60 / STEPS / limit for limit in within)
        self.metre = metre
        self._expected = 60 / tempo / STEPS
        self._place, self._step, self._score = first_guesses(metre, self._expected, 0)
        size = len(self._place)
        self._time = np.full(size, float(time))
        spread = 0.12 * self._step
        self._cov = np.array([np.full(size, _JITTER**2), np.zeros(size), spread**2])
        self._value = np.zeros(size, int)
        self._heard = np.ones(size, np.int64)  # bit i: there was a note i steps ago
        self._links: list[tuple[np.ndarray, np.ndarray]] = []  # for each note, each guess's parent and value
        self.evidence = 0.0  # log likelihood of all the notes so far

    def steps(self) -> np.ndarray:
        """Of each note so far, from a bar line, by the best guess."""
        guess = best = int(self._score.argmax())
        values = []
        for parent, value in reversed(self._links):
            values.append(int(value[guess]))
            guess = int(parent[guess])
        steps = np.cumsum([0, *reversed(values)])
        return steps + (self._place[best] - steps[-1]) % self.metre.bar

    def hear(self, time: float) -> None:
        tables = self._tables()
        steps_since = ((time - self._time) / self._step).astype(int)
        value = np.minimum(np.maximum(steps_since[:, None] + _NEAR, 1), len(_VALUES))
        cells = value + (len(_VALUES) * np.arange(len(value)) - 1)[:, None]
        due, spread, prior, _, ahead_ts = found = tables.take(cells, 1)
        error = time - due
        misfit = error * error / spread
        score = prior - (_DEGREES + 1) / 2 * np.log1p(misfit / _DEGREES)
        step = self._step[:, None] + ahead_ts * error / (spread * np.maximum(1, misfit / 6))
        step = np.minimum(np.maximum(step, self._shortest_step), self._longest_step)
        place = (self._place[:, None] + value) % self.metre.bar
        smoothed = time - _JITTER**2 / spread * np.minimum(np.maximum(error, -0.05), 0.05)
        fit = float(score.max())
        self.evidence += fit
        self._keep_best(score - fit, place, step, smoothed, value, found)

    def _tables(self) -> np.ndarray:
        """All that does not depend on when the next note comes: (5, guesses × note values)."""
        bar = self.metre.bar
        step = self._step[:, None]
        (tt, ts, ss) = self._cov[:, :, None]
        ahead_ts = ts + _VALUES * ss
        stretching = (_STRETCH * step) ** 2 * self.metre.beat * _VALUES
        ahead_tt = tt + _VALUES * (ts + ahead_ts) + stretching
        spread = ahead_tt + _JITTER**2
        # Players repeat their rhythms, from note to note and from bar to bar.
        again = (self._heard[:, None] >> np.clip(bar - _VALUES, 0, 62) & 1) * (bar >= _VALUES)
        prior = self._score[:, None] + _rhythms(self.metre)[self._place] - 0.5 * np.log(spread)
        prior += 0.35 * (self._value[:, None] == _VALUES) + 0.5 * again
        prior -= tempo_cost(step, self._expected)
        due = self._time[:, None] + _VALUES * step
        return np.array([due, spread, prior, ahead_tt, ahead_ts]).reshape(5, -1)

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
        drift = (_WANDER * self._step) ** 2 * self._value / self.metre.beat
        doubt = _JITTER**2 / spread
        step_variance = self._cov[2, parent] - ahead_ts**2 / spread + drift
        self._cov = np.array([ahead_tt * doubt, ahead_ts * doubt, step_variance])
        self._heard = (self._heard[parent] << self._value | 1) & (1 << 30) - 1
        self._score = score.flat[keep]
        self._links.append((parent, self._value))
