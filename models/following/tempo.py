"""When the rest of a piece will come, from when its notes have come so far.

Players differ more than one filter can suit. So a Kalman filter runs for each manner of keeping time, and each has a
say by how well it has been predicting.
"""

import math
from copy import copy

import numpy as np

from .manners import (
    COUNT,
    EXPRESSIVE,
    JITTER,
    NUANCE,
    ODDS,
    PERIOD,
    RIPPLE,
    SIZE,
    SWELL,
    SWING,
    TICKS,
    TIME,
    passage,
    spreads,
)

_SWING_DOUBT = 0.06  # crotchets
_MEMORY = 0.95  # of a manner's record, at each note
_ODD = 3.0  # spreads, beyond which a note has moved the beat and not the tempo
_FASTEST = 0.1  # seconds to a crotchet
_SLOWEST = 4.0
_VARIANCE = JITTER**2


def _playable(period: float) -> float:
    return min(max(period, _FASTEST), _SLOWEST)


class Tempo:
    """`lateness` is how much of the swing a place in the bar takes: 1 on an off-beat quaver, and 0 on a beat."""

    def __init__(self, time: float, period: float, doubt: float, swing: float = 0.0) -> None:
        """From a beat at `time`. `doubt` is the share by which `period`, the seconds to a crotchet, may be out."""
        self._origin = time  # which keeps the numbers small
        self._means = np.zeros((COUNT, SIZE))
        self._means[:, PERIOD] = period
        self._means[:, SWING] = swing / 4
        spread = spreads() * period
        spread[:, TIME] = JITTER
        spread[:, PERIOD] = doubt * period
        spread[:, SWING] = _SWING_DOUBT
        self._covariances = spread[:, :, None] ** 2 * np.eye(SIZE)
        self._record = np.zeros(COUNT)
        self._shares = ODDS / ODDS.sum()
        self._sum_up()

    def copy(self) -> Tempo:
        twin = copy(self)
        twin._means = self._means.copy()
        twin._covariances = self._covariances.copy()
        return twin

    def _sum_up(self) -> None:
        self._weighted = self._shares[:, None] * self._means
        mean = self._weighted.sum(axis=0).tolist()
        self.usual_period = _playable(mean[PERIOD])
        self.period = _playable(mean[PERIOD] + mean[SWELL] + mean[RIPPLE] + mean[NUANCE] / 2)
        self._delay = mean[SWING]  # of an off-beat, in crotchets

    @property
    def swing(self) -> float:
        """As the parameter has it."""
        return min(max(4 * self._delay, 0.0), 1.0)

    @property
    def expression(self) -> float:
        """The chance that the player shapes each note's length, as a pianist does."""
        return float(self._shares[EXPRESSIVE].sum())

    def time_of(self, crotchets: float, lateness: float = 0.0) -> float:
        """Of a note so many crotchets on."""
        change, _ = passage(max(round(crotchets * TICKS), 0))
        straight = self._origin + float(np.vdot(change[:, TIME], self._weighted))
        return straight + (min(crotchets, 0) + lateness * self._delay) * self.period

    def spread_of(self, crotchets: float) -> float:
        """The seconds by which that may be out."""
        change, noise = passage(max(round(crotchets * TICKS), 0))
        known = np.einsum("mi,mij,mj->m", change[:, TIME], self._covariances, change[:, TIME])
        return math.sqrt(self._shares @ (known + noise[:, TIME, TIME] * self.period**2 + _VARIANCE))

    def move(self, crotchets: float, freedom: float = 1.0) -> None:
        """Go on. `freedom` is above 1 where players take more liberties than usual."""
        change, noise = passage(max(round(crotchets * TICKS), 0))
        self._means = (change @ self._means[:, :, None])[:, :, 0]
        self._covariances = (
            change @ self._covariances @ change.transpose(0, 2, 1) + noise * (self.period * freedom) ** 2
        )
        self._sum_up()

    def draw_to(self, period: float, share: float) -> None:
        self._means[:, PERIOD] += share * (period - self._means[:, PERIOD])
        self._means[:, SWELL] *= 1 - share
        self._sum_up()

    def put(self, time: float, lateness: float = 0.0) -> None:
        """Where it has moved to is at this time, which says nothing of the tempo."""
        self._origin = time
        self._means[:, TIME] = -lateness * self._delay * self.period
        self._covariances[:, TIME, :] = self._covariances[:, :, TIME] = 0
        self._covariances[:, TIME, TIME] = _VARIANCE
        self._sum_up()

    def hear(self, time: float, lateness: float = 0.0, doubt: float = 0.0) -> None:
        """A note where it has moved to. `doubt` is the seconds by which it may mislead."""
        row = np.zeros(SIZE)
        row[TIME] = 1
        row[SWING] = lateness * self.period
        errors = time - self._origin - self._means @ row
        shared = self._covariances @ row
        variances = shared @ row + _VARIANCE + doubt**2
        squares = errors**2
        self._record = _MEMORY * self._record - np.log(variances) / 2 - 3 * np.log1p(squares / variances / 5)
        shares = ODDS * np.exp(self._record - self._record.max())
        self._shares = shares / shares.sum()
        moved = np.maximum(squares / _ODD**2 - variances, 0)
        self._covariances[:, TIME, TIME] += moved
        shared[:, TIME] += moved
        gains = shared / (variances + moved)[:, None]
        self._means += gains * errors[:, None]
        self._covariances -= gains[:, :, None] * shared[:, None, :]
        self._sum_up()
