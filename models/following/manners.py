"""Manners of keeping time, each a linear model of how a player's tempo moves.

The state is the time, and the seconds to a crotchet as the sum of four parts: the usual period; a swell that lasts
a strain and a ripple that lasts a phrase, each with its slope; and a nuance that is gone in a beat or two. Last comes
the swing.
"""

from functools import lru_cache

import numpy as np

TIME, PERIOD, SWELL, SLOPE, RIPPLE, RIPPLE_SLOPE, NUANCE, SWING = range(8)
SIZE = 8
TICKS = 96  # to a crotchet

_NO_RIPPLE = (0.0, 16, 1.0)
# Seconds of jitter in a note; the swell's size, its crotchets to a cycle and its damping; the same for the ripple; the
# nuance's size and its crotchets. Sizes are shares of the period. The last two were fitted to pianists.
_TABLE = np.array(
    [
        (0.008, 0.01, 64, 1.0, *_NO_RIPPLE, 0.01, 0.5),  # strict
        (0.022, 0.04, 64, 1.0, *_NO_RIPPLE, 0.02, 0.5),  # steady, but inexact
        *((0.018, 0.10, cycle, 0.2, *_NO_RIPPLE, 0.01, 2.0) for cycle in (20, 10)),  # one wave of rubato
        *(
            (0.016, 0.07, long, 0.02, 0.035, short, 0.01, 0.003, 2.0)
            for long in (28, 40)
            for short in (8.5, 10, 12, 14.5, 18)
        ),  # and one within another
        (0.015, 0.15, 64, 1.0, *_NO_RIPPLE, 0.04, 2.0),  # wandering
        (0.019, 0.04, 40, 1.0, *_NO_RIPPLE, 0.08, 1.3),  # expressive
        (0.006, 0.20, 40, 1.0, *_NO_RIPPLE, 0.20, 0.9),  # and free
    ]
)
JITTER = _TABLE[:, 0]
_WAVES = {SWELL: _TABLE[:, 1:4].T, RIPPLE: _TABLE[:, 4:7].T}  # each has its slope next to it in the state
_NUANCE, _LINGER = _TABLE[:, 7:].T
COUNT = len(_TABLE)
ODDS = np.where(_WAVES[RIPPLE][0] > 0, 0.1, 1.0)  # beforehand. Those with a ripple are one manner among them
EXPRESSIVE = slice(-2, None)
_DRIFT = 0.005  # of the usual period, in a crotchet
_SWING_DRIFT = 0.002


def spreads() -> np.ndarray:
    """(manners, state), of a player of whom nothing is known, as shares of the period."""
    found = np.zeros((COUNT, SIZE))
    for wave, (size, cycle, _) in _WAVES.items():
        found[:, wave] = size
        found[:, wave + 1] = size * 2 * np.pi / cycle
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
    noise = np.zeros((COUNT, SIZE))
    rates[:, TIME, [PERIOD, SWELL, RIPPLE, NUANCE]] = 1
    for wave, (size, cycle, damping) in _WAVES.items():
        radians = 2 * np.pi / cycle
        rates[:, wave, wave + 1] = 1
        rates[:, wave + 1, wave] = -(radians**2)
        rates[:, wave + 1, wave + 1] = -2 * damping * radians
        noise[:, wave + 1] = 4 * damping * radians**3 * size**2
    rates[:, NUANCE, NUANCE] = -1 / _LINGER
    noise[:, PERIOD] = _DRIFT**2
    noise[:, NUANCE] = 2 * _NUANCE**2 / _LINGER
    noise[:, SWING] = _SWING_DRIFT**2
    rates *= ticks / TICKS
    return np.eye(SIZE) + rates + rates @ rates / 2, noise[:, :, None] * np.eye(SIZE) * ticks / TICKS
