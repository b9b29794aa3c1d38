"""The ways through a piece: from each onset to those that may come next, round a loop or into another verse."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from ...music.score import TINY, in_force
from .track import Track

_PASSED_OVER = (1.0, 0.05, 0.006, 0.001)  # the chance that so many onsets are left out
_NO_REPEAT = 0.03  # that a player goes on, where the page goes back
_REMEMBERED = 512  # onsets whose ways onward are kept


class Onward(NamedTuple):
    onset: int
    gap: float  # crotchets of the opening tempo
    chance: float
    is_held: bool  # by a fermata, so that it may come at any time


class Course:
    """Positions are crotchets. After `end` comes `start` again."""

    def __init__(
        self,
        tracks: Sequence[Track],
        span: tuple[float, float],
        bar: float,
        tempos: Sequence[tuple[float, float]] = ((0.0, 80.0),),
        fermatas: Sequence[tuple[float, float]] = (),
        repeats: Sequence[tuple[float, float]] = (),
    ) -> None:
        self.tracks = tracks
        self.start, self.end = span
        self.bar = bar
        self._tempos = tempos
        self._pauses = [end for _, end in fermatas]
        self._repeats = repeats
        self.go_round(None)

    def go_round(self, loop: tuple[float, float] | None) -> None:
        self._loop = loop
        self._onward: dict[tuple[int, int], list[Onward]] = {}

    def circuit_at(self, position: float) -> tuple[float, float]:
        """The span that goes round: the loop, for anyone who has not passed it."""
        return self._loop if self._loop and position < self._loop[1] - TINY else (self.start, self.end)

    def moved(self, position: float, crotchets: float) -> float:
        """Forward, and round as often as need be."""
        start, end = self.circuit_at(position)
        later = position + crotchets
        return later if later < end - TINY else start + max((later - end + TINY) % (end - start) - TINY, 0)

    def distance(self, origin: float, goal: float) -> float:
        """The shorter way round: below 0 if the goal lies behind."""
        start, end = self.circuit_at(origin)
        if not start - TINY < goal < end:
            return goal - origin
        half = (end - start) / 2
        return (goal - origin + half) % (end - start) - half if origin > start - TINY else goal - origin

    def stretch(self, position: float) -> float:
        """How much longer a crotchet is here than at the start, as written."""
        first = self._tempos[0][1]
        return first / in_force(self._tempos, position, first) if len(self._tempos) > 1 else 1.0

    def is_held(self, position: float, crotchets: float) -> bool:
        """Whether a fermata ends within so many crotchets after a position."""
        passed = bisect_right(self._pauses, position + TINY)
        return passed < len(self._pauses) and self._pauses[passed] < position + crotchets + TINY

    def onward(self, track: int, index: int) -> list[Onward]:
        if (found := self._onward.get((track, index))) is None:
            if len(self._onward) > _REMEMBERED:
                self._onward.clear()
            found = self._onward[track, index] = self._ways(self.tracks[track], index)
        return found

    def _next(self, track: Track, index: int) -> tuple[int, float]:
        """And the crotchets until then."""
        position = track.positions[index]
        start, end = self.circuit_at(position)
        if index + 1 < len(track) and track.positions[index + 1] < end - TINY:
            return index + 1, track.positions[index + 1] - position
        first = min(track.index_at(start), len(track) - 1)
        return first, max(end - position + track.positions[first] - start, TINY)

    def _ways(self, track: Track, index: int) -> list[Onward]:
        position = track.positions[index]
        stretch = self.stretch(position)
        ways = []
        following = index
        crotchets = 0.0
        for chance in _PASSED_OVER:
            following, more = self._next(track, following)
            crotchets += more
            ways.append(Onward(following, crotchets * stretch, chance, self.is_held(position, crotchets)))
        for first, again in self._repeats if self._loop is None else ():
            twin = track.index_at(position + again - first)
            if first - TINY < position < again and twin < len(track) and track.pitches[twin] == track.pitches[index]:
                following, crotchets = self._next(track, twin)
                if track.pitches[following] != track.pitches[ways[0].onset]:
                    ways.append(Onward(following, crotchets * stretch, _NO_REPEAT, ways[0].is_held))
        return ways
