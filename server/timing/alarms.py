"""Things to do at set times, on the conductor's clock."""

import math
from bisect import bisect_left, insort
from collections.abc import Callable, Hashable
from itertools import count


class Alarms:
    """Each has a key, and setting a key again moves its alarm."""

    def __init__(self) -> None:
        self._queue: list[tuple[float, int, Hashable, Callable[[], object]]] = []
        self._places: dict[Hashable, tuple[float, int]] = {}
        # So that alarms for one moment ring in the order that they were set.
        self._numbers = count()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._places

    def due(self) -> float:
        return self._queue[0][0] if self._queue else math.inf

    def set(self, key: Hashable, time: float, work: Callable[[], object]) -> None:
        self.cancel(key)
        place = self._places[key] = (time, next(self._numbers))
        insort(self._queue, (*place, key, work))

    def cancel(self, key: Hashable) -> None:
        if place := self._places.pop(key, None):
            del self._queue[bisect_left(self._queue, place)]

    def pop(self) -> Callable[[], object]:
        _, _, key, work = self._queue.pop(0)
        del self._places[key]
        return work
