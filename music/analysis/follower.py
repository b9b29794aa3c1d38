"""Finding the pulse in the times of a player's notes.

A new note extends every guess at the rhythm so far by every note value. `rhythm` says how likely that value is,
`rubato` how well it fits the note's time, and the likeliest guesses are kept.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..theory.metre import STEPS, Metre
from .guesses import FirstGuesses, first_guesses, tempo_cost
from .recall import IN_TUNE, NOTES, Recall
from .rhythm import VALUES, Rhythms
from .rubato import LONGEST, Fits, Timing, by_manner, densities
from .swing import DELAYS

_GUESSES = 24
_TEMPO_CLASSES = 12  # to a factor of e, within one of which two guesses agree
_NEAR = 2  # steps either side of the value that a note's time suggests, which are tried too
_NEAR_SHARE = 0.3  # and this share of it more
_LONGEST_STEP = 60 / STEPS / 25  # seconds
_SHORTEST_STEP = 60 / STEPS / 375
_STEPS_ON = np.arange(LONGEST + 1)
_ANOTHER_BAR = 0.15  # the chance that a very long note goes on for one more
# For a note on a semiquaver, on a quaver and on a beat.
_SURPRISE = (0.006, 0.001, 0.007)  # the chance of one that no habit explains, a step after the last
_BLUR = (0.21, 0.1, 0.0)  # steps by which it strays, as triplets and sharp dotted rhythms do
_WEAKNESS = (0.3, 0.25, 0.0)  # nats against it, or a guess that has slipped off the beat would make that its habit
# And more against a note on a semiquaver, with none close by.
_STRAY_AFTER = 0.8
_STRAY_BEFORE = 1.15
_SWUNG_SURPRISE = 0.1  # under a swing, the second note of a triplet is on a semiquaver
_SWUNG_DOTTED = 0.02  # the share of dotted figures that even a full swing leaves
# The share by which the first tempo may be wrong.
_SURE_DOUBT = 0.03
_HINT_DOUBT = 0.1
_SURE_PULL = 0.08  # nats a note, for the squared logarithm of the ratio to a tempo that was sure
_FIRMNESS = by_manner("firmness")
_REPEATING = by_manner("repeating")
_LINGERING = by_manner("lingering") ** 2
_LEANING = by_manner("leaning")[..., None]


class _Grid(NamedTuple):
    """What a metre says of a note so many steps after one at each place. Each is (place, steps) unless it says."""

    column: np.ndarray  # (steps,): a value that `rhythm` knows, which is whole bars shorter if need be
    rarity: np.ndarray  # (steps,): a factor for those bars
    surprise: np.ndarray
    ease: np.ndarray  # (manners, place, steps): a factor for going with the beat
    blur: np.ndarray
    bar_lines: np.ndarray  # that are crossed
    extra_bar_lines: np.ndarray  # beyond the mean for so many steps
    swing: np.ndarray  # steps that full swing adds
    may_breathe: np.ndarray  # whether the note before it began on a beat and lasted for one
    is_dotted: np.ndarray  # whether it is the last semiquaver of a crotchet beat, with no note on the one before


@cache
def _grid(metre: Metre) -> _Grid:
    start = np.arange(metre.bar)[:, None]
    end = start + _STEPS_ON
    strength = np.array([min(metre.weight(place), 2) for place in range(metre.bar)])[end % metre.bar]
    bars = np.ceil(np.maximum(_STEPS_ON - len(VALUES), 0) / metre.bar).astype(int)
    within = start % metre.beat
    is_syncopated = (within > 0) & (within + _STEPS_ON > metre.beat)
    cost = np.take(_WEAKNESS, strength) + by_manner("plainness")[..., None] * is_syncopated
    cost += _STRAY_AFTER * (strength[:, :1] == 0) * (_STEPS_ON > 1)
    cost += _STRAY_BEFORE * (strength == 0) * (_STEPS_ON >= STEPS)
    delays = np.array(DELAYS) * (metre.beat == STEPS)
    return _Grid(
        column=np.maximum(_STEPS_ON - bars * metre.bar - 1, 0),
        rarity=_ANOTHER_BAR**bars,
        surprise=np.take(_SURPRISE, strength) / np.maximum(_STEPS_ON, 1),
        ease=np.exp(-cost),
        blur=np.take(_BLUR, strength),
        bar_lines=end // metre.bar,
        extra_bar_lines=end // metre.bar - _STEPS_ON / metre.bar,
        swing=delays[end % STEPS] - delays[start % STEPS],
        may_breathe=(within == 0) & (metre.beat <= _STEPS_ON),
        is_dotted=(metre.beat == STEPS) & (end % STEPS == STEPS - 1) & (_STEPS_ON > 1),
    )


class _Forecast(NamedTuple):
    """Of the next note, if it comes on each step. Each is (manners, guesses, steps)."""

    chance: np.ndarray  # of that step and that manner
    due: np.ndarray  # before any swing
    variance: np.ndarray
    recalled: np.ndarray  # (guesses, steps): seconds by which it was late when this strain was last played


class Outlook(NamedTuple):
    """Of a coming step, if no note comes before it. Each array is (manners, 1)."""

    has_note: float  # the chance that the next note is on it, and not later
    chance: np.ndarray
    due: np.ndarray
    variance: np.ndarray

    def reached(self, times: np.ndarray) -> np.ndarray:
        """The chance that the player gets there between the first of some evenly spaced times and each of them."""
        density = (self.chance * densities(times - self.due, self.variance)).sum(axis=0)
        return (np.cumsum(density) - density / 2) * (times[1] - times[0])


class _Weighed(NamedTuple):
    """A note, and every reading of it."""

    time: float
    pitch: int
    fits: Fits
    score: np.ndarray
    recalled: np.ndarray


class Follower:
    """Follows from a first note at `time`. Its `place` in the bar and the `tempo` are hints, unless `sure`."""

    def __init__(self, metre: Metre, tempo: float, time: float, pitch: int, place: int, *, sure: bool = False) -> None:
        self.metre = metre
        self._grid = _grid(metre)
        self._is_sure = sure
        self._expected = 60 / tempo / STEPS
        known = FirstGuesses(np.array([place]), np.array([self._expected]), np.zeros(1))
        places, self._steps, self._score = known if sure else first_guesses(metre, self._expected, place)
        self._rhythms = Rhythms.starting(metre, places)
        self._timing = Timing.starting(time, self._steps, _SURE_DOUBT if sure else _HINT_DOUBT)
        self._lateness = np.zeros((len(places), NOTES))  # seconds, of each guess's notes from the latest back
        self._recall = Recall.of_first(pitch)
        self._best = int(self._score.argmax())
        self._heard_at = float(time)
        self._weighed: _Weighed | None = None  # the last note, until its best readings are the guesses
        self._forecast: _Forecast | None = None
        # The best guess at the last note: its place in the bar, when that truly was, and steps since the one before.
        self.place = place
        self.time = float(time)
        self.value = 0
        self.step = self._expected  # seconds
        self.fit = 3.0  # its log likelihood

    def hear(self, time: float, pitch: int, swing: float) -> None:
        """Only what a reply needs. The rest waits for `prepare`."""
        forecast = self.prepare()
        guess, value = self._readings(time)
        start = self._rhythms.place[guess]
        cells = guess * len(_STEPS_ON) + value
        chance, due, variance = (each.reshape(len(each), -1).take(cells, axis=1) for each in forecast[:3])
        if swing:
            due += self._delay(swing, guess, value)
            # The more of a swing there is, the surer that a dotted quaver is only a swung one.
            chance *= np.where(self._grid.is_dotted[start, value], max(1 - swing, _SWUNG_DOTTED), 1)
            chance += _SWUNG_SURPRISE * (value == 1) * self._timing.chance[:, guess]
        error = time - due
        lingering = _LINGERING * self._grid.bar_lines[start, value] * self._steps[guess] ** 2
        density = densities(error, variance)
        chance *= density
        if self._is_sure:
            chance *= self._against_slips(guess, value, error, density)
        total = chance.sum(axis=0)
        fits = Fits(guess, value, error, variance, lingering, chance / total)
        score = self._score[guess] + np.log(total)
        best = int(score.argmax())
        timing = self._timing.after(time, fits.only(slice(best, best + 1)))
        self.value = int(value[best])
        self.place = (int(start[best]) + self.value) % self.metre.bar
        self.time = float(timing.times[0])
        self.step = min(max(float(timing.steps[0]), _SHORTEST_STEP), _LONGEST_STEP)
        self.fit = float(score[best])
        self._weighed = _Weighed(time, pitch, fits, score - self.fit, forecast.recalled.take(cells))
        self._forecast = None

    def prepare(self) -> _Forecast:
        """All that does not depend on when the next note comes."""
        if self._weighed:
            self._keep_best(self._weighed)
            self._weighed = None
        if self._forecast is None:
            self._forecast = self._look_ahead()
        return self._forecast

    def outlook(self, steps: int, swing: float) -> Outlook:
        """By the best guess, for so many steps after the last note."""
        forecast = self.prepare()
        chance, due, variance = (each[:, self._best, steps:] for each in forecast[:3])
        manners = chance.sum(axis=1, keepdims=True)
        total = manners.sum()
        swung = due[:, :1] + self._delay(swing, self._best, steps)
        return Outlook(float(chance[:, 0].sum() / total), manners / total, swung, variance[:, :1])

    def _delay(self, swing: float, guess: np.ndarray | int, value: np.ndarray | int) -> np.ndarray:
        """Seconds that a swing adds to the last note of each guess, if it has that value."""
        return swing * self._grid.swing[self._rhythms.place[guess], value] * self._steps[guess]

    def _against_slips(
        self, guess: np.ndarray, value: np.ndarray, error: np.ndarray, density: np.ndarray
    ) -> np.ndarray:
        """(readings,): a factor against each that needs a stumble, where another has the note in time on a quaver.

        Without it, a few syncopations in a row are less likely than a player who has lost the count.
        """
        manners = self._timing.chance
        start = self._rhythms.place[guess]
        fit = (manners[:, guess] * density).sum(axis=0)
        in_time = (fit * ((start + value) % 2 == 0)).reshape(len(self._steps), -1).max(axis=1)
        firmness = (_FIRMNESS * manners).sum(axis=0)
        is_breath = self._grid.may_breathe[start, value] & (error[0] > 0)
        return np.where(is_breath, 1, np.minimum(fit / in_time[guess], 1) ** firmness[guess])

    def _readings(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        """Each guess, with each value that is near the one that the time suggests."""
        suggested = np.rint((time - self._heard_at) / self._steps).astype(int)
        reach = min(_NEAR + int(_NEAR_SHARE * suggested[self._best]), LONGEST // 4)
        values = np.minimum(np.maximum(suggested, 1 + reach), LONGEST - reach)[:, None] + np.arange(-reach, reach + 1)
        return np.arange(len(values)).repeat(values.shape[1]), values.ravel()

    def _look_ahead(self) -> _Forecast:
        grid = self._grid
        place = self._rhythms.place
        step = self._steps[:, None]
        learnt = np.exp(self._rhythms.log_chances(self._recall, self._steps))
        chance = self._timing.chance[..., None] * grid.ease[:, place]
        chance *= learnt[:, grid.column] * grid.rarity + grid.surprise[place]
        recalled = self._recalled_lateness()
        due, variance = self._timing.forecast()
        due += _REPEATING[..., None] * recalled
        due += _LEANING * (grid.extra_bar_lines[place] * step)
        variance += (grid.blur[place] * step) ** 2
        variance += _LINGERING[..., None] * (grid.bar_lines[place] * step**2)
        return _Forecast(chance, due, variance, recalled)

    def _recalled_lateness(self) -> np.ndarray:
        """(guesses, steps). It builds up through the note that followed the best match."""
        back, match = (each[IN_TUNE] for each in self._recall.best())
        through = _STEPS_ON / np.maximum(self._rhythms.values[:, back, None], 1)
        return (through <= 1) * through * match * self._lateness[:, back, None]

    def _keep_best(self, weighed: _Weighed) -> None:
        """Readings that agree on place and tempo become one guess."""
        order = np.argsort(-weighed.score, kind="stable")[: 2 * _GUESSES]
        fits = weighed.fits.only(order)
        timing = self._timing.after(weighed.time, fits)
        steps = np.minimum(np.maximum(timing.steps, _SHORTEST_STEP), _LONGEST_STEP)
        place = (self._rhythms.place[fits.guess] + fits.value) % self.metre.bar
        kind = place * 256 + (np.log(steps) * _TEMPO_CLASSES).astype(int)
        is_alike = kind[:, None] == kind
        keep = np.flatnonzero(is_alike.argmax(axis=1) == np.arange(len(kind)))[:_GUESSES]
        fits = fits.only(keep)
        lateness = (fits.chance * (fits.error + _REPEATING * weighed.recalled[order[keep]])).sum(axis=0)
        self._lateness = np.concatenate([lateness[:, None], self._lateness[fits.guess, :-1]], axis=1)
        self._timing = timing.only(keep)
        self._steps = steps[keep]
        self._rhythms = self._rhythms.after(fits.guess, fits.value)
        self._recall = self._recall.after(weighed.time - self._heard_at, weighed.pitch)
        self._heard_at = weighed.time
        self._best = 0
        score = np.log(is_alike[keep] @ np.exp(weighed.score[order]) + 1e-300)
        self._score = score - score[0] - self._tempo_cost()

    def _tempo_cost(self) -> np.ndarray:
        if self._is_sure:
            return _SURE_PULL * np.log(self._steps / self._expected) ** 2
        return tempo_cost(self._steps, self._expected)
