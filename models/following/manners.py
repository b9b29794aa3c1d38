"""Manners of keeping time, each a linear model of how a player's tempo moves.

The state is the time, and the seconds to a crotchet as the sum of three parts: the usual period; a swell that lasts
a phrase, with its slope; and a nuance that is gone in a beat or two. Last comes the swing.
"""

from functools import lru_cache

import numpy as np

TIME, PERIOD, SWELL, SLOPE, NUANCE, SWING = range(6)
SIZE = 6
TICKS = 96  # to a crotchet

# Seconds of jitter in a note; the swell's size, its crotchets to a cycle and its damping; the nuance's size and its
# crotchets. Sizes are shares of the period. The last two were fitted to pianists, and the others are round numbers.
_TABLE = np.array(
    [
        (0.008, 0.01, 64, 1.0, 0.01, 0.5),  # strict
        (0.022, 0.04, 64, 1.0, 0.02, 0.5),  # steady, but inexact
        (0.018, 0.10, 40, 0.1, 0.01, 2.0),  # long waves of rubato
        (0.018, 0.10, 20, 0.2, 0.01, 2.0),
        (0.018, 0.10, 10, 0.2, 0.01, 2.0),  # and short ones
        (0.015, 0.15, 64, 1.0, 0.04, 2.0),  # wandering
        (0.019, 0.04, 40, 1.0, 0.08, 1.3),  # expressive
        (0.006, 0.20, 40, 1.0, 0.20, 0.9),  # and free
    ]
)
JITTER, _SWELL, _CYCLE, _DAMPING, _NUANCE, _LINGER = _TABLE.T
COUNT = len(_TABLE)
EXPRESSIVE = slice(-2, None)
_RADIANS = 2 * np.pi / _CYCLE
_DRIFT = 0.005  # of the usual period, in a crotchet
_SWING_DRIFT = 0.002


def spreads() -> np.ndarray:
    """(manners, state), of a player of whom nothing is known, as shares of the period."""
    found = np.zeros((COUNT, SIZE))
    found[:, SWELL] = _SWELL
    found[:, SLOPE] = _SWELL * _RADIANS
    found[:, NUANCE] = _NUANCE
    return found


@lru_cache(512)
def passage(ticks: int) -> tuple[np.ndarray, np.ndarray]:
    """(manners, state, state) twice: how the state moves in so long, and the covariance added for a period of 1."""
    if ticks > 1:
        first, early = passage(ticks // 2)
        second, late = passage(ticks - ticks // 2)
        return second @ first, second @ early @ second.transpose(0, 2, 1) + late
    rates = np.zeros((COUNT, SIZE, SIZE))
    rates[:, TIME, [PERIOD, SWELL, NUANCE]] = 1
    rates[:, SWELL, SLOPE] = 1
    rates[:, SLOPE, SWELL] = -(_RADIANS**2)
    rates[:, SLOPE, SLOPE] = -2 * _DAMPING * _RADIANS
    rates[:, NUANCE, NUANCE] = -1 / _LINGER
    noise = np.zeros((COUNT, SIZE))
    noise[:, PERIOD] = _DRIFT**2
    noise[:, SLOPE] = 4 * _DAMPING * _RADIANS**3 * _SWELL**2
    noise[:, NUANCE] = 2 * _NUANCE**2 / _LINGER
    noise[:, SWING] = _SWING_DRIFT**2
    rates *= ticks / TICKS
    return np.eye(SIZE) + rates + rates @ rates / 2, noise[:, :, None] * np.eye(SIZE) * ticks / TICKS
