"""The next note of a free line: a walking bass, a fill, or a voice in counterpoint."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from .backing import Situation
from .scales import pitches_in, scale_of
from .texture import Means

# Costs, in nats at temperature 1.
_LEAP = (3.0, 0.0, 0.0, 0.7, 0.9, 1.5, 5.0, 2.0, 3.5, 3.5, 6.0, 8.0, 3.0)  # by its size in semitones
_TOO_FAR = 10.0
_TURN = 0.7  # for changing direction after a step
_SECOND_LEAP = 1.5  # for leaping on in the same direction
_BACK_AGAIN = 1.2  # for the note before last
_UNRESOLVED = 8.0  # for leaping to or from a note outside the chord
_OUTSIDE = (0.0, 0.0, 1.2, 5.0, 9.0)  # for such a note, by the weight of its place in the bar
_RUB = 3.5  # for a semitone, or its octaves, against another voice
_BARE = 0.6  # for any other second, or doubling a voice
_OVER_MELODY = 0.8  # a semitone
_OFF_CENTRE = 0.012  # times the square of the semitones from the middle of its range
_SHARPNESS = 1.8
_NOVELTY = 1.2  # of the novelty layers' own nats


class Line(NamedTuple):
    """Where a line has got to."""

    pitch: int | None = None
    move: int = 0  # that brought it there
    is_passing: bool = False  # whether that note was outside its chord

    def to(self, pitch: int, now: Situation) -> Line:
        return Line(pitch, 0 if self.pitch is None else pitch - self.pitch, not now.chord.has(pitch))

    def motion(self, pitch: int) -> float:
        """What it costs, as melody, to go on to this pitch."""
        if self.pitch is None:
            return 0.0
        move = pitch - self.pitch
        cost = _LEAP[abs(move)] if abs(move) < len(_LEAP) else _TOO_FAR + abs(move)
        cost += _BACK_AGAIN * (move == -self.move != 0) + _UNRESOLVED * (self.is_passing and not 0 < abs(move) <= 2)
        if abs(self.move) > 2:
            return cost + _SECOND_LEAP * (move * self.move > 0 and abs(move) > 2)
        return cost + _TURN * (move * self.move < 0)


def friction(pitch: int, others: Iterable[int]) -> float:
    """What a pitch costs against those that are sounding."""
    return sum(
        (_BARE, _RUB, _BARE, 0, 0, 0, _BARE)[min((pitch - other) % 12, (other - pitch) % 12)] for other in others
    )


def placing(pitch: int, span: tuple[int, int], ceiling: int) -> float:
    """What a pitch costs for where it lies."""
    return _OFF_CENTRE * (pitch - sum(span) / 2) ** 2 + _OVER_MELODY * max(pitch - ceiling + 1, 0)


def onward(
    line: Line, now: Situation, span: tuple[int, int], others: tuple[int, ...], *, may_pass: bool
) -> dict[int, float]:
    """The cost of each pitch that a line might go on to. Only if it `may_pass` do they include passing notes."""
    chord = now.chord
    outside = _OUTSIDE[now.moment.weight]
    costs = {}
    for pitch in pitches_in(scale_of(chord, now.key) if may_pass else chord.mask, *span):
        cost = line.motion(pitch) + friction(pitch, others) + placing(pitch, span, now.ceiling)
        if not chord.has(pitch):
            cost += outside + _UNRESOLVED * (line.pitch is None or abs(pitch - line.pitch) > 2)
        costs[pitch] = cost
    return costs


class Chance:
    """Choosing by cost, as `temperature` and `novelty` say."""

    def __init__(self, means: Means) -> None:
        self._means = means
        self.random = means.dice.random

    def happens(self, chance: float) -> bool:
        """A variation that has this chance at temperature 1."""
        return self.random() < chance * self._means.settings["temperature"]

    def index(self, costs: list[float]) -> int:
        sharpness = _SHARPNESS / self._means.settings["temperature"]
        least = min(costs)
        weights = [math.exp(sharpness * (least - cost)) for cost in costs]
        left = self.random() * sum(weights)
        for n, weight in enumerate(weights):
            if (left := left - weight) < 0:
                return n
        return costs.index(least)

    def liking(self, pitch: int, now: Situation) -> float:
        """What the novelty layers would add to the cost of a pitch."""
        novelty = self._means.settings["novelty"] * now.is_free
        return -_NOVELTY * math.log(self._means.curious.lean(0, novelty).liking[pitch] + 1e-3) if novelty else 0.0

    def pitch(self, costs: dict[int, float], now: Situation, *, curious: bool = True) -> int:
        if curious and self._means.settings["novelty"]:
            costs = {pitch: cost + self.liking(pitch, now) for pitch, cost in costs.items()}
        return list(costs)[self.index(list(costs.values()))]
