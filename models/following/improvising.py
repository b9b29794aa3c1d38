"""How likely a note is with no score to go by. A scale in even notes must not pass for a quotation of the tune."""

import math
from collections.abc import Sequence

from ...music.score import TOGETHER
from .moves import density

_BY_INTERVAL = (0.08, 0.12, 0.15, 0.06, 0.045, 0.035, 0.008, 0.02, 0.008, 0.008, 0.005, 0.003, 0.01)
_LEAP = 0.003
_ONWARD = 1.8  # times as likely, for a step that carries on a scale
_ANY_PITCH = 1 / 24
_RATIOS = ((1.0, 0.35), (2.0, 0.1), (0.5, 0.1))  # of a gap to the one before, and the chance of each
_TOGETHER = 0.1  # the chance that a note is struck with the last
_ANY_GAP = 0.35
_USUAL_GAP = 0.4  # seconds
_AFTER_SILENCE = 0.02  # per second


def pitch_chance(pitch: int, before: Sequence[int]) -> float:
    if not before:
        return _ANY_PITCH
    interval = pitch - before[-1]
    is_onward = 0 < abs(interval) < 3 and 0 < (before[-1] - before[0]) * interval <= 4
    chance = _BY_INTERVAL[abs(interval)] if abs(interval) < len(_BY_INTERVAL) else _LEAP
    return chance * _ONWARD if is_onward else chance


def gap_density(gap: float, before: float) -> float:
    """Per second."""
    if math.isinf(gap):
        return _AFTER_SILENCE
    found = _ANY_GAP * 2 * _USUAL_GAP**2 / (_USUAL_GAP + gap) ** 3 + _AFTER_SILENCE / (1 + gap) ** 2
    if gap < TOGETHER:
        return found + _TOGETHER / TOGETHER
    if not TOGETHER < before < math.inf:
        return 2 * found
    return found + sum(chance * density(gap - ratio * before, 0.03 + 0.1 * ratio * before) for ratio, chance in _RATIOS)
