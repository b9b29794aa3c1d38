"""A player takes a passage much as they took it before, and a rhythm much as they usually do."""

import math
from collections.abc import Hashable
from typing import NamedTuple

_KEPT = 4096  # passages, and as many rhythms
# Fitted to pianists: how much comes again of a passage's surprise, of its very length, and of a rhythm's surprise.
_SURPRISE = 0.38
_LENGTH = 0.35
_RHYTHM = 0.7
_MEMORY = 0.9  # of a rhythm, each time that it comes
_RECORD = 0.98  # of how well habits have held, at each note
_EVIDENCE = 0.02  # that the first trust counts for, as a sum of squared surprises
_MOST = 0.5  # surprise, beyond which a gap was a hesitation


class Gap(NamedTuple):
    """From one note to the next. A surprise is the logarithm of its length over the one that was `expected`."""

    passage: Hashable
    rhythm: Hashable
    expected: float  # seconds, by the tempo


class Habits:
    def __init__(self) -> None:
        self._passages: dict[Hashable, tuple[float, float]] = {}  # the last surprise, and the seconds
        self._rhythms: dict[Hashable, tuple[float, float]] = {}  # the sum of surprises, and their count
        self._agreement = 0.0
        self._claimed = 0.0

    def _surprise(self, gap: Gap) -> float:
        if gap.passage in self._passages:
            surprise, seconds = self._passages[gap.passage]
            return _SURPRISE * surprise + _LENGTH * _bounded(seconds / gap.expected)
        total, count = self._rhythms.get(gap.rhythm, (0.0, 0.0))
        return _RHYTHM * total / (count + 1)

    def stretch(self, gap: Gap, trust: float) -> float:
        """How much longer it is likely to be than expected. `trust` stands until the habits have been tested."""
        trust = (self._agreement + trust * _EVIDENCE) / (self._claimed + _EVIDENCE)
        return math.exp(self._surprise(gap) * min(max(trust, 0), 1))

    def learn(self, gap: Gap, seconds: float) -> None:
        surprise = _bounded(seconds / gap.expected)
        claim = self._surprise(gap)
        self._agreement = _RECORD * self._agreement + claim * surprise
        self._claimed = _RECORD * self._claimed + claim**2
        total, count = self._rhythms.get(gap.rhythm, (0.0, 0.0))
        self._rhythms[gap.rhythm] = (_MEMORY * total + surprise, _MEMORY * count + 1)
        self._passages[gap.passage] = (surprise, seconds)
        for kept in (self._passages, self._rhythms):
            if len(kept) > _KEPT:
                del kept[next(iter(kept))]


def _bounded(ratio: float) -> float:
    return min(max(math.log(max(ratio, 1e-3)), -_MOST), _MOST)
