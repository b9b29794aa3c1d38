"""Where each moment of a performance falls in bars and beats, from the beats that were sent."""

from array import array
from bisect import bisect_right

from ...agent.events import Beat
from ...music import STEPS

_SAME_BEAT = 0.03  # seconds
# How far the beats' own numbers may stretch or squeeze the tempo, before it is the bar that must be
# uneven.
_SLOWEST = 0.4
_QUICKEST = 1.6


class BarMap:
    """Places are in steps from the first bar line."""

    def __init__(self) -> None:
        self.times = array("d")
        self.places = array("d")
        # The place, count and unit of each time signature.
        self.metres: list[tuple[int, int, int]] = []
        self.last: Beat | None = None

    def add(self, time: float, beat: Beat, *, replace: bool = False) -> None:
        """`replace` leaves out the beat before, so that a long silence takes no room."""
        within = (beat.beat - 1) * beat.steps
        if not self.last:
            place = within
            self.metres.append((0, beat.metre.count, beat.metre.unit))
        elif time - self.times[-1] < _SAME_BEAT:
            return
        else:
            steps = self._steps_since(self.last, time - self.times[-1], beat)
            place = round(self.places[-1]) + steps
            if not within:
                self._bar_line(place, beat)
            if replace:
                del self.times[-1], self.places[-1]
        self.times.append(time)
        self.places.append(place)
        self.last = beat

    @staticmethod
    def _steps_since(last: Beat, seconds: float, beat: Beat) -> int:
        """By the beats' numbers if the time agrees.

        It does not when a player sets out afresh in mid-bar.
        """
        fewest, most = sorted(seconds * tempo * STEPS / 60 for tempo in (last.tempo, beat.tempo))
        bar = last.metre.bar
        numbered = ((beat.beat - 1) * beat.steps - (last.beat - 1) * last.steps - 1) % bar + 1
        numbered += max(round((fewest - numbered) / bar), 0) * bar
        if _SLOWEST * fewest <= numbered <= max(_QUICKEST * most, last.steps):
            return numbered
        return max(round(fewest / last.steps), 1) * last.steps

    def _bar_line(self, place: int, beat: Beat) -> None:
        start, count, unit = self.metres[-1]
        if spare := (place - start) % (count * 16 // unit):
            if place - spare == start:
                self.metres.pop()
            unit = next(unit for unit in (4, 8, 16) if spare * unit % 16 == 0)
            self.metres.append((place - spare, spare * unit // 16, unit))
        if self.metres[-1][1:] != (beat.metre.count, beat.metre.unit):
            self.metres.append((place, beat.metre.count, beat.metre.unit))

    def bar_start(self, place: float) -> int:
        start, count, unit = self.metres[self.metre_at(place)]
        bar = count * 16 // unit
        return start + int((place - start) // bar) * bar

    def metre_at(self, place: float) -> int:
        """Its index."""
        return max(bisect_right(self.metres, place, key=lambda metre: metre[0]) - 1, 0)

    def forget(self, before: float) -> None:
        spent = max(bisect_right(self.times, before) - 1, 0)
        del self.times[:spent], self.places[:spent]
        if self.places:
            del self.metres[: self.metre_at(self.places[0])]

    def copy(self) -> BarMap:
        twin = BarMap()
        twin.times = self.times[:]
        twin.places = self.places[:]
        twin.metres = self.metres[:]
        twin.last = self.last
        return twin
