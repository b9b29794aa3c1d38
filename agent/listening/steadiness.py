"""Whether a player's notes have a pulse at all. A fine enough grid fits anything, so the follower cannot prove one.

Slow notes show a pulse by simple ratios between their gaps, which survive rubato. Quick ones are too inexact for
that, and show it by keeping to one grid for a dozen notes or so. Once there is a pulse, slow notes keep it for as long
as the follower foretells them, since deep rubato and long notes bend their ratios.
"""

import math
from collections import deque

import numpy as np

# Seconds between notes.
_QUICK = 0.25
_SLOW = 0.4
# How one gap compares with the one before, in music with a pulse; shorter and longer alike.
_RATIOS = ((1.0, 0.42), (2.0, 0.11), (3.0, 0.07), (4.0, 0.03), (1.5, 0.025))
_STRAY = 0.11  # the chance of any other ratio
_RUBATO = 0.07  # the spread of a ratio's logarithm
_AT_RANDOM = 0.8  # and the same with no pulse
_JITTER = 0.035  # seconds of error in a gap and its neighbour together
_GRIDS = 2j * np.pi * np.linspace(3.5, 9.5, 120)  # of so many steps a second
_MEMORY = 0.85  # how much of its say in the grid a note keeps, with each new one
# How well the best grid fits, as a multiple of chance: about 1.9 for random notes, and 2.8 for a reel.
_TO_PROVE = 2.35
_TO_KEEP = 2.05
_GAIN = 4.0  # nats for each unit of that
# Semitones, and the nats against a quick note that leaps further.
_LEAP = 12
_LEAP_COST = 0.4
# Seconds, and the nats against a note that comes sooner than any tune's.
_BLUR = 0.09
_BLUR_COST = 1.2
# Evidence for a pulse, in nats.
_LEAST = -2.5
_LIKELY = -1.0
_FAIR = 1.0
_SURE = 4.0
_MOST = 7.0
_LASTING = 16  # notes
# Nats that one note's fit gives, less a margin, since the follower fits random notes about as well as chance does.
_FIT_MARGIN = 0.7
_WORST_FIT = -2.0
_BEST_FIT = 3.0


def _normal(value: float, spread: float) -> float:
    return math.exp(-0.5 * (value / spread) ** 2) / spread


def _ratio_evidence(gap: float, before: float) -> float:
    ratio = abs(math.log(gap / before))
    spread = math.hypot(_RUBATO, _JITTER / min(gap, before))
    steady = sum(chance * _normal(ratio - math.log(simple), spread) for simple, chance in _RATIOS)
    return math.log(_STRAY + steady / max(_normal(ratio, _AT_RANDOM), 1e-3))


def _fit_evidence(fit: float, gap: float, before: float) -> float:
    at_random = _normal(math.log(gap / before), _AT_RANDOM) / (gap * math.sqrt(math.tau))
    return min(max(fit - math.log(at_random + 1e-3) - _FIT_MARGIN, _WORST_FIT), _BEST_FIT)


class Steadiness:
    """A running test of "a pulse" against "notes at random"."""

    def __init__(self, *, counted_in: bool = False) -> None:
        self.proved = counted_in  # the evidence has been strong, and the notes not erratic since
        self._evidence = _MOST if counted_in else 0.0
        self._awaits_fit = False  # whether the last note is for the follower to judge
        self._strong = 0  # notes in a row with strong evidence
        self._gaps: deque[float] = deque(maxlen=5)
        self._hurried = False  # whether it has been busy, so that only proof will do
        self._phases = np.ones(len(_GRIDS), complex)  # the sum of the recent notes' phases, on each grid
        self._unphased = 0.0  # the gap before a note that is not yet in that sum
        self._power = 1.0  # its expected square, for notes at random

    @property
    def likely(self) -> bool:
        """Slow notes get the benefit of the doubt, so that a tune is followed from its third note."""
        calm = len(self._gaps) > 1 and max(self._gaps) >= _SLOW and not self._hurried
        return self.proved or (calm and self._evidence >= (_LIKELY if min(self._gaps) >= _QUICK else _FAIR))

    @property
    def fair(self) -> bool:
        return self.proved or self._evidence >= _FAIR

    @property
    def busy(self) -> bool:
        """Most notes are quick, which a dotted rhythm or a passing pair does not make them."""
        return sum(gap < _QUICK for gap in self._gaps) > 2

    @property
    def sure(self) -> bool:
        """Random quick notes can keep to a grid for a moment, so those must hold their evidence for a while."""
        return self._evidence >= _SURE and (not self.busy or self._strong > _LASTING)

    @property
    def erratic(self) -> bool:
        return self._evidence <= _LEAST

    def vouch(self) -> None:
        """The pulse is known by other means, such as when an uneven lilt fits no grid."""
        self.proved = True
        self._evidence = _MOST
        self._hurried = False

    def prepare(self) -> None:
        """Add the last note to the grids, which a reply to a slow note need not wait for."""
        if self._unphased:
            self._phases = 1 + _MEMORY * self._phases * np.exp(_GRIDS * self._unphased)
            self._power = 1 + _MEMORY**2 * self._power
            self._unphased = 0.0

    def hear(self, gap: float, interval: int) -> None:
        self.prepare()
        self._gaps.append(gap)
        self._unphased = gap
        self._awaits_fit = False
        if len(self._gaps) < 2:
            return
        if self.busy or (self._hurried and max(self._gaps) < _SLOW):
            self.prepare()
            coherence = float(np.abs(self._phases).max()) / math.sqrt(self._power)
            change = _GAIN * (coherence - (_TO_KEEP if self.proved else _TO_PROVE))
            self._add(change - _LEAP_COST * (gap < _QUICK and abs(interval) > _LEAP) - _BLUR_COST * (gap < _BLUR))
        elif self.proved:
            self._awaits_fit = True
        else:
            self._add(_ratio_evidence(gap, self._gaps[-2]))

    def hear_fit(self, fit: float) -> None:
        """The follower's log likelihood for the last note, which judges a slow one once the pulse is proved."""
        if self._awaits_fit:
            self._awaits_fit = False
            self._add(_fit_evidence(fit, self._gaps[-1], self._gaps[-2]))

    def _add(self, change: float) -> None:
        self._evidence = min(max(self._evidence + change, _LEAST), _MOST)
        self._strong = self._strong + 1 if self._evidence >= _SURE else 0
        self.proved = self._strong > 0 or (self.proved and not self.erratic)
        self._hurried = (self._hurried or self.busy) and not self.proved
