"""Between the steady clock that times the notes, and the wall clock that OSC's time tags are in."""

import time


class WallClock:
    """The offset between the two clocks, which moves only as far as a reading proves it wrong.

    A wall clock that moves in ticks, or a reading that is held up, would otherwise jitter a tag.
    """

    def __init__(self) -> None:
        self._tick = time.get_clock_info("time").resolution
        self._offset = 0.0
        until = time.perf_counter() + self._tick
        while time.perf_counter() <= until:  # the reading just after a tick is the exact one
            self.offset()

    def offset(self) -> float:
        """What to add to `time.perf_counter` for Unix time."""
        before = time.perf_counter()
        wall = time.time()
        after = time.perf_counter()
        self._offset = min(max(self._offset, wall - after), wall + self._tick - before)
        return self._offset
