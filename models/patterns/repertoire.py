"""Which patterns there are for a metre. A bar that has none is played as several shorter ones."""

from collections.abc import Sequence
from typing import NamedTuple

from ...music import Metre
from .files import shipped_patterns
from .pattern import Pattern

_STYLE_WEIGHT = 6.0  # of a figure that a style has learnt, beside a shipped one
_TWO = Metre(2, 4)
_THREE = Metre(3, 4)
_FOUR = Metre(4, 4)
_JIG = Metre(6, 8)
_DOTTED = Metre(3, 8)


class Group(NamedTuple):
    """Part of a bar, in sixteenths. It may be shorter than its patterns, which are then cut."""

    start: int
    length: int
    metre: Metre


Weighed = tuple[tuple[Pattern, float], ...]


def _plain(metre: Metre) -> Metre:
    return _FOUR if metre == Metre(2, 2) else metre


def _parts(metre: Metre) -> list[Metre]:
    """The metres that add up to a bar, or to a little more."""
    if metre.beat == _DOTTED.bar:
        return [_JIG] * (metre.beats // 2) + [_DOTTED] * (metre.beats % 2)
    if metre.unit == 4 and metre.count % 3 == 0:
        return [_THREE] * (metre.count // 3)
    if metre.bar % 4 == 2 and metre.bar > _DOTTED.bar:  # an odd quaver makes the last beat a long one
        return [*_parts(Metre((metre.bar - _DOTTED.bar) // 4, 4)), _DOTTED]
    beats = -(-metre.bar // 4)
    if beats == 5:
        return [_THREE, _TWO]
    return [_FOUR] * (beats // 4) + {0: [], 3: [_THREE]}.get(beats % 4, [_TWO])


class Repertoire:
    """A user's patterns take the place of all others with their texture, metre and use."""

    def __init__(self, learnt: Sequence[Pattern] = (), own: Sequence[Pattern] = ()) -> None:
        self._patterns = _by_kind([*((p, 1.0) for p in shipped_patterns()), *((p, _STYLE_WEIGHT) for p in learnt)])
        self._patterns |= _by_kind([(pattern, 1.0) for pattern in own])
        self._groups: dict[tuple[str, Metre], tuple[Group, ...]] = {}

    def patterns(self, texture: str, metre: Metre, use: str = "groove") -> Weighed:
        """A close is counted from the last chord and not from a bar line, so any metre's will do."""
        return self._patterns.get((texture, None if use == "close" else _plain(metre), use), ())

    def group_at(self, texture: str, metre: Metre, place: int) -> Group:
        groups = self._groups.get((texture, metre))
        if groups is None:
            groups = self._groups[texture, metre] = self._split(texture, metre)
        return next(group for group in reversed(groups) if group.start <= place)

    def _split(self, texture: str, metre: Metre) -> tuple[Group, ...]:
        if self.patterns(texture, metre):
            return (Group(0, metre.bar, metre),)
        *firsts, last = _parts(metre)
        end = metre.bar - last.bar if last == _DOTTED else metre.bar  # of what comes before a long last beat
        groups = []
        start = 0
        for part in firsts:
            groups.append(Group(start, min(part.bar, end - start), part))
            start += groups[-1].length
        return (*groups, Group(start, metre.bar - start, last))


def _by_kind(patterns: Sequence[tuple[Pattern, float]]) -> dict[tuple[str, Metre | None, str], Weighed]:
    found: dict[tuple[str, Metre | None, str], list[tuple[Pattern, float]]] = {}
    for pattern, weight in patterns:
        metre = None if pattern.use == "close" else _plain(pattern.metre)
        found.setdefault((pattern.texture, metre, pattern.use), []).append((pattern, weight * pattern.weight))
    return {kind: tuple(weighed) for kind, weighed in found.items()}
