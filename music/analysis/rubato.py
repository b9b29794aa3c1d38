"""When a note of a given value will come: a Kalman filter for each manner of keeping time.

A filter's state is the time of the last note, the length of a step, the change in that length from step to step, and
the length that it keeps coming back to. Every guess at the rhythm has all the filters, and a chance for each.
"""

import math
from typing import NamedTuple

import numpy as np

from ..theory.metre import STEPS

LONGEST = 80  # steps between notes
_TIME, _STEP, _SLOPE, _HOME = range(4)
_EARLY_DEGREES = 40.0  # of freedom, in the t distribution of early notes
_HORIZON = 3  # steps over which the coming tempo is taken
_SWITCH = 0.008  # the chance, at each note, that the player takes up a manner afresh
_DRIFT = 0.004  # of the tempo that they come back to, in a crotchet


class Manner(NamedTuple):
    """`stretch`, `wander` and `sway` are spreads, as shares of a crotchet's length, that build up in one crotchet."""

    share: float  # of players
    jitter: float  # seconds of error in any one note
    stretch: float  # of one crotchet, which leaves the tempo as it was
    wander: float  # of the tempo
    sway: float  # of the rate at which the tempo changes
    settling: float  # the share of that rate which is lost in a crotchet
    homing: float  # and of the distance from the usual tempo
    degrees: float  # of freedom, in the t distribution of late notes. With few, a breath is not a new rhythm
    repeating: float  # the share of a note's lateness that comes again when its strain does
    leaning: float  # steps by which a bar line is held back
    lingering: float  # the spread of that, from one bar line to another
    plainness: float  # nats against a syncopation, which needs strict time to be heard as one
    firmness: float  # how many more times a misfit counts, if it would lose a bar line that was sure


MANNERS = (
    Manner(0.24, 0.014, 0.005, 0.013, 0.002, 0.5, 0.09, 12, 0, 0, 0, 0, 2),  # strict time
    Manner(0.20, 0.018, 0.005, 0.005, 0.013, 0.14, 0.13, 10, 0, 0, 0, 1.4, 2),  # a tempo that drifts over many bars
    Manner(
        0.16, 0.013, 0.033, 0.02, 0.005, 0.6, 0.3, 1.8, 1, 0.7, 0.25, 1.4, 0
    ),  # steady phrases, with breaths between
    Manner(0.18, 0.012, 0.005, 0.07, 0.085, 1.0, 0.34, 15, 0, 0, 0, 1.4, 0),  # smooth rubato
    Manner(0.15, 0.015, 0.02, 0.14, 0.006, 0.6, 0.53, 3.4, 1, 0.63, 0.42, 3.5, 0),  # rubato that follows the phrase
    Manner(0.07, 0.012, 0.06, 0.16, 0, 1.0, 1.3, 15, 0, 0, 0, 1.4, 0),  # uneven from beat to beat
)


def by_manner(field: str) -> np.ndarray:
    """(manners, 1)"""
    return np.array([[getattr(manner, field)] for manner in MANNERS], float)


def _log_peak(degrees: float) -> float:
    """Of the t distribution's density."""
    return math.lgamma((degrees + 1) / 2) - math.lgamma(degrees / 2) - math.log(degrees * math.pi) / 2


def _motion(manner: Manner) -> tuple[np.ndarray, np.ndarray]:
    """Each (steps, 4, 4): what so many steps do to the state, and the covariance that they add if each is a second."""
    one = np.eye(4)
    one[_TIME, _STEP] = 1
    one[_STEP, _STEP] -= manner.homing / STEPS
    one[_STEP, _SLOPE] = 1
    one[_STEP, _HOME] = manner.homing / STEPS
    one[_SLOPE, _SLOPE] -= manner.settling / STEPS
    noise = np.diag([manner.stretch * STEPS, manner.wander, manner.sway / STEPS, _DRIFT]) ** 2 / STEPS
    moves = [np.eye(4)]
    noises = [np.zeros((4, 4))]
    for _ in range(LONGEST):
        moves.append(one @ moves[-1])
        noises.append(one @ noises[-1] @ one.T + noise)
    return np.array(moves), np.array(noises)


_SHARES = by_manner("share")
_JITTERS = by_manner("jitter") ** 2
_LATE_DEGREES = by_manner("degrees")
_LATE_PEAKS = np.vectorize(_log_peak)(_LATE_DEGREES)
_EARLY_PEAK = _log_peak(_EARLY_DEGREES)
_MOVES, _NOISES = map(np.array, zip(*map(_motion, MANNERS)))
_REACH = _MOVES[:, :, _TIME].mT.copy()  # (manners, 4, steps): from a state to the time of each step
_SQUARED_REACH = (_REACH[:, :, None] * _REACH[:, None]).reshape(len(MANNERS), -1, LONGEST + 1)
_TO_STEP = (_MOVES[:, None, _HORIZON, _TIME] - _MOVES[:, None, 0, _TIME]) / _HORIZON


def densities(error: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Of notes that come so many seconds late. Each array is (manners, notes)."""
    is_late = error > 0
    degrees = np.where(is_late, _LATE_DEGREES, _EARLY_DEGREES)
    peak = np.where(is_late, _LATE_PEAKS, _EARLY_PEAK)
    fall = (degrees + 1) / 2 * np.log(1 + error * error / (variance * degrees))
    return np.exp(peak - fall) / np.sqrt(variance)


class Fits(NamedTuple):
    """Some readings of one note. The first two are (readings,), and the rest (manners, readings)."""

    guess: np.ndarray  # that each grows from
    value: np.ndarray  # steps since the last note
    error: np.ndarray  # seconds late
    variance: np.ndarray  # of that
    lingering: np.ndarray  # the part of that variance which is from bar lines
    chance: np.ndarray  # of the manner, with this note

    def only(self, which: np.ndarray | slice) -> Fits:
        return Fits(*(each[..., which] for each in self))


class Timing(NamedTuple):
    mean: np.ndarray  # (manners, guesses, 4)
    covariance: np.ndarray  # (manners, guesses, 4, 4)
    chance: np.ndarray  # (manners, guesses)

    @classmethod
    def starting(cls, time: float, steps: np.ndarray, doubt: float) -> Timing:
        """From a note at `time`, with each guess's length of a step wrong by a share of about `doubt`."""
        mean = np.zeros((len(MANNERS), len(steps), 4))
        mean[..., _TIME] = time
        mean[..., _STEP] = steps
        mean[..., _HOME] = steps
        lengths = steps[:, None, None]
        covariance = _NOISES[:, None, 4 * STEPS] * lengths**2  # as if a bar had been played already
        covariance[..., _TIME, :] = 0
        covariance[..., :, _TIME] = 0
        covariance[..., _TIME, _TIME] = _JITTERS
        covariance[..., _STEP::2, _STEP::2] += (doubt * lengths) ** 2  # the step and its home are wrong together
        return cls(mean, covariance, _SHARES.repeat(len(steps), axis=1))

    @property
    def steps(self) -> np.ndarray:
        """(guesses,): seconds in a step, over the next few."""
        return (self.chance * np.vecdot(_TO_STEP, self.mean)).sum(axis=0)

    @property
    def times(self) -> np.ndarray:
        """(guesses,): when the last note truly was."""
        return (self.chance * self.mean[..., _TIME]).sum(axis=0)

    def only(self, which: np.ndarray) -> Timing:
        return Timing(*(each[:, which] for each in self))

    def forecast(self) -> tuple[np.ndarray, np.ndarray]:
        """Each (manners, guesses, steps from 0 to LONGEST): when a note on that step is due, and its variance."""
        variance = self.covariance.reshape(*self.chance.shape, -1) @ _SQUARED_REACH
        variance += self.mean[..., _HOME, None] ** 2 * _NOISES[:, None, :, _TIME, _TIME] + _JITTERS[:, None]
        return self.mean @ _REACH, variance

    def after(self, time: float, fits: Fits) -> Timing:
        """With a guess for each reading of a note at `time`."""
        error = fits.error
        before = self.mean[:, fits.guess]
        move = _MOVES[:, fits.value]
        mean = np.vecdot(move, before[:, :, None])
        mean[..., _TIME] = time - error
        covariance = move @ self.covariance[:, fits.guess] @ move.mT
        covariance += _NOISES[:, fits.value] * before[..., _HOME, None, None] ** 2
        # A note far from its time is a breath or a slip: it moves the beat, but hardly the tempo.
        degrees = np.where(error > 0, _LATE_DEGREES, _EARLY_DEGREES)
        slip = np.maximum(error * error - fits.variance, 0) / (degrees + 1)
        covariance[..., _TIME, _TIME] += slip + fits.lingering
        gain = covariance[..., _TIME] / (fits.variance + slip)[..., None]
        mean += gain * error[..., None]
        covariance -= gain[..., :, None] * covariance[..., None, _TIME, :]
        return Timing(mean, covariance, (1 - _SWITCH) * fits.chance + _SWITCH * _SHARES)
