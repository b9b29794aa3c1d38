"""Finding the pulse in the times of a player's notes.

Each guess at the rhythm so far has its own Kalman filter for the time of the last note and the length of
a step. A new note extends every guess by every note value, and the likeliest guesses are kept.
"""

from functools import cache

import numpy as np

from .metre import STEPS, Metre

_GUESSES = 40
_VALUES = np.arange(1, 33)  # in steps
_JITTER = 0.022  # seconds of error in any one note
_STRETCH = 0.05  # of a beat: how much one beat is stretched without changing the tempo
_WANDER = 0.05  # of the tempo, in a beat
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
        table[place, metre.beat + 1 :] *= 1.4 if metre.weight(place) > 2 else 0.55  # long notes start on strong beats
    return np.log(table + 1e-7)


class Follower:
    """Follows from a first note at `time`. Its `place` in the bar and the `tempo` are hints, unless `sure`."""

    def __init__(self, metre: Metre, tempo: float, time: float, place: int = 0, sure: bool = False) -> None:
        self.metre = metre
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
        self._best = int(self._score.argmax())
        self._pull = 0.0 if sure else 0.15
        self.evidence = 0.0  # log likelihood of all the notes so far
        self.fit = 3.0  # of the last note alone

    @property
    def place(self) -> int:
        """Where in the bar the last note fell."""
        return int(self._place[self._best])

    @property
    def time(self) -> float:
        """When that place truly was, with the note's own jitter taken out."""
        return float(self._time[self._best])

    @property
    def step(self) -> float:
        """Seconds to a step."""
        return float(self._step[self._best])

    @property
    def value(self) -> int:
        """Steps between the last two notes."""
        return int(self._value[self._best])

    @property
    def best(self) -> int:
        return self._best

    def hear(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        """Take a note. Returns, for each new guess, the guess that it grew from and the note value."""
        bar, beat = self.metre.bar, self.metre.beat
        step = self._step[:, None]
        tt, ts, ss = self._cov[:, :, None]
        value = np.clip(((time - self._time) / self._step).astype(int)[:, None] + np.arange(-2, 4), 1, 32)
        ahead_ts = ts + value * ss
        ahead_tt = tt + value * (ts + ahead_ts) + (_STRETCH * step) ** 2 * beat * value
        spread = ahead_tt + _JITTER**2
        error = time - self._time[:, None] - value * step
        misfit = error * error / spread
        # Players repeat their rhythms, from note to note and from bar to bar.
        again = (self._heard[:, None] >> np.clip(bar - value, 0, 62) & 1) * (value <= bar)
        habit = 0.35 * (value == self._value[:, None]) + 0.5 * again
        # Heavy tails: a breath between phrases is not a new rhythm.
        score = self._score[:, None] - 3.0 * np.log1p(misfit / 5) - 0.5 * np.log(spread) + habit
        score += _rhythms(self.metre)[self._place[:, None], value - 1]
        # Of two tempos that both fit, the one nearer the expected; and minims rather than very slow crotchets.
        slower = np.log(step / self._expected)
        score -= (0.1 + self._pull) * slower**2 + 60 * self._pull * np.maximum(slower, 0) ** 4
        place = (self._place[:, None] + value) % bar
        trust = 1 / (spread * np.maximum(1, misfit / 6))
        new_step = np.clip(step + ahead_ts * trust * error, 0.04, 0.6)

        # Keep the best of the guesses that agree on place and tempo.
        order = np.argsort(-score, axis=None)[: 3 * _GUESSES]
        kind = place.flat[order] * 256 + (np.log(new_step.flat[order]) * 25).astype(int)
        keep = order[np.sort(np.unique(kind, return_index=True)[1])[:_GUESSES]]
        parent = keep // value.shape[1]
        value, spread, ahead_tt, ahead_ts = (a.flat[keep] for a in (value, spread, ahead_tt, ahead_ts))
        gain = ahead_tt / spread
        self._place, self._step = place.flat[keep], new_step.flat[keep]
        self._time = time - (1 - gain) * np.clip(error.flat[keep], -0.05, 0.05)
        drift = (_WANDER * self._step) ** 2 * value / beat
        ss = self._cov[2, parent] - ahead_ts**2 / spread + drift
        self._cov = np.array([ahead_tt * (1 - gain), ahead_ts * (1 - gain), ss])
        self._value, self._heard = value, (self._heard[parent] << value | 1) & (1 << 30) - 1
        top = float(score.flat[keep[0]])
        self._score, self._best = score.flat[keep] - top, 0
        self.evidence += top
        self.fit = top
        return parent, value
