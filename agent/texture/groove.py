"""Which pattern to play in each bar: one that suits the pace, varied, and kept for a strain."""

import math
from functools import lru_cache

from ...models.patterns import Pattern
from ...models.patterns.pattern import LEAD
from ...models.patterns.repertoire import Weighed
from ...music import Metre
from ..values import Moment
from .backing import MIN_GAP
from .lines import Chance
from .texture import Means

# Attacks a second at `density` 0.5: what a dance band, a pianist or a jazz trio settles into at any tempo.
_RATES = {"oompah": 3.1, "arpeggio": 2.9, "walking": 2.7, "drone": 0.3, "imitation": 1.9}
_FILL_RATE = 3.0
_DENSITY_RANGE = 5.0  # from `density` 0 to 1, as a multiple
_UNDER_BUSY = 0.8  # of the rate, under a busy tune. An oom-pah is the beat itself, and keeps going
_SAFE_GAP = 1.1 * MIN_GAP  # leaves a player room to hurry
_STRAIN = 8  # bars, after which another pattern may become the usual one
_REMEMBERED = 3  # bars, each of which makes its pattern less welcome again
_NEW_PACE = 0.2  # a change in the logarithm of the wanted rate that calls for another pattern
# Costs, as in lines.py.
_OFF_RATE = 14.0  # times the square of the logarithm of its rate over the wanted one
_UNLIKE = 3.0  # for sharing no attack with the usual pattern
_VENTURE = 0.7  # the share of that which full `novelty` takes off
_VARYING = 0.5  # for any but the usual one, or for that one where a phrase ends
_BLOCK = 1.5  # for an oom-pah whose chord comes with its bass
_NO_LEAD = 0.9  # for having no note that leads, before a change of chord


@lru_cache(1024)
def _attacks(pattern: Pattern) -> frozenset[tuple[bool, int]]:
    rows = pattern.cells.items()
    return frozenset((part == "bass", step) for part, row in rows for step, cell in enumerate(row) if cell.strikes)


def _unlike(one: Pattern, other: Pattern) -> float:
    a, b = _attacks(one), _attacks(other)
    return len(a ^ b) / (len(a | b) or 1)


def _per_step(pattern: Pattern) -> float:
    """Its attacks in a sixteenth."""
    return max(pattern.attacks, 0.5) / pattern.metre.bar


def _costs(patterns: Weighed, per_step: float) -> list[float]:
    costs = []
    for pattern, weight in patterns:
        is_block = (pattern.texture, pattern.use) == ("oompah", "groove") and (False, 0) in _attacks(pattern)
        costs.append(
            _OFF_RATE * math.log(_per_step(pattern) / per_step) ** 2 - math.log(weight) / 2 + _BLOCK * is_block
        )
    return costs


@lru_cache(256)
def _variations(patterns: Weighed, usual: Pattern, novelty: float, leading: bool, turning: bool) -> tuple[float, ...]:
    """What each costs as a bar among those of the usual one. A downbeat's reply waits for this, so it is kept."""
    costs = _costs(patterns, _per_step(usual))
    for n, (pattern, _) in enumerate(patterns):
        costs[n] += _UNLIKE * (1 - _VENTURE * novelty) * _unlike(pattern, usual)
        costs[n] += _VARYING * ((pattern is usual) == turning)
        costs[n] += _NO_LEAD * (leading and LEAD not in pattern.rows.get("bass", ""))
    return tuple(costs)


@lru_cache(256)
def _no_quicker(patterns: Weighed, steps: int) -> Weighed:
    return tuple(weighed for weighed in patterns if weighed[0].shortest >= steps)


def _playable(patterns: Weighed, moment: Moment) -> Weighed:
    """Those whose notes are not too quick at this tempo."""
    return _no_quicker(patterns, math.ceil(_SAFE_GAP / (moment.step * (1 - moment.swing / 2))))


class Groove:
    def __init__(self, texture: str, means: Means, chance: Chance) -> None:
        self._texture = texture
        self._means = means
        self._chance = chance
        self.restart()

    def restart(self) -> None:
        self._usual: dict[Metre, tuple[Pattern, float, float]] = {}  # with the wanted rate, and when it was chosen
        self._last: list[Pattern] = []

    def rate(self) -> float:
        """The attacks a second that are wanted."""
        is_crowded = self._means.melody.is_busy and self._texture != "oompah"
        return _RATES[self._texture] * self._by_density() * (_UNDER_BUSY if is_crowded else 1)

    def next_bar(self, patterns: Weighed, moment: Moment, *, leading: bool, turning: bool) -> Pattern:
        """`leading` asks for a bass that leads to the next chord, and `turning` for a bar that ends a phrase."""
        patterns = _playable(patterns, moment) or (max(patterns, key=lambda weighed: weighed[0].shortest),)
        usual = self._usual_of(patterns, moment)
        costs = _variations(patterns, usual, round(self._means.settings["novelty"], 1), leading, turning)
        costs = [cost + _VARYING * self._last.count(pattern) for cost, (pattern, _) in zip(costs, patterns)]
        pattern = patterns[self._chance.index(costs)][0]
        self._last = [*self._last[1 - _REMEMBERED :], pattern]
        return pattern

    def fill(self, patterns: Weighed, moment: Moment) -> Pattern | None:
        rate = min(_FILL_RATE, 4 * _RATES[self._texture]) * self._by_density()
        return self.one_of(patterns, moment, rate)

    def one_of(self, patterns: Weighed, moment: Moment, rate: float) -> Pattern | None:
        patterns = _playable(patterns, moment)
        return patterns[self._chance.index(_costs(patterns, rate * moment.step))][0] if patterns else None

    def _by_density(self) -> float:
        return _DENSITY_RANGE ** (self._means.settings["density"] - 0.5)

    def _usual_of(self, patterns: Weighed, moment: Moment) -> Pattern:
        metre = patterns[0][0].metre
        before, wanted, since = self._usual.get(metre, (None, 1.0, 0.0))
        per_step = self.rate() * moment.step
        suits = abs(math.log(per_step / wanted)) < _NEW_PACE and any(before is pattern for pattern, _ in patterns)
        if before and suits and 0 <= moment.position - since < _STRAIN * moment.metre.crotchets:
            return before
        # At the same pace it stays at the same level of the beat, since half time and double time may both fit.
        aim = math.sqrt(per_step * _per_step(before)) if before and suits else per_step
        pattern = patterns[self._chance.index(_costs(patterns, aim))][0]
        self._usual[metre] = (pattern, per_step, moment.position - moment.place)
        return pattern
