"""MIDI clock: following one, and sending one."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from ...agent.events import Beat, Do, Event, Sync
from .messages import fourteen_bits

CLOCK = 0xF8
START = 0xFA
CONTINUE = 0xFB
STOP = 0xFC
POSITION = 0xF2
_PER_CROTCHET = 24
_PER_STEP = 6
_SILENT = 0.5  # seconds without a clock, after which it has stopped


class ClockIn:
    """The position comes from counting clocks, and the tempo from a line through their times.

    One serves every input, so that it outlasts a replug, and follows whichever input has the clock.
    """

    def __init__(self, tempo: float) -> None:
        self._source = ""
        self._joining = False
        self._times: deque[float] = deque(maxlen=4 * _PER_CROTCHET)
        self._period = 60 / tempo / _PER_CROTCHET
        self._next = 0  # the position that the next clock marks
        self._running = False

    def ticking(self, now: float) -> bool:
        return bool(self._times) and now - self._times[-1] < _SILENT

    def join(self) -> None:
        """Take the next clock as the first of a bar, if no Start has said where the bars are."""
        self._joining = not self._running

    def hear(self, time: float, message: bytes, source: str) -> Iterator[Event]:
        status = message[0]
        if source != self._source:
            if self.ticking(time) and (self._running or status in (CLOCK, STOP)):
                return
            self._source = source
            self._times.clear()
        if status == CLOCK:
            time = self._smoothed(time)
            if self._joining:
                self._running = True
                self._joining = False
                self._next = 0
            if self._running:
                # It may run on for half a beat without a clock, and then waits.
                yield Sync(time, self._next / _PER_CROTCHET, 60 / self._period / _PER_CROTCHET, 0.5)
                self._next += 1
        elif status == POSITION:
            self._next = fourteen_bits(message[1], message[2]) * _PER_STEP
        elif status in (START, CONTINUE, STOP):
            self._running = status != STOP
            self._joining = False
            self._next = 0 if status == START else self._next
            yield Do(time, "stop")
            if self._running:
                yield Do(time, "start")

    def _smoothed(self, time: float) -> float:
        times = self._times
        if times and time - times[-1] > max(0.2, 4 * self._period):
            times.clear()
        times.append(time)
        if len(times) < 4:
            return time
        recent = np.array(times) - time
        back = np.arange(len(times)) - (len(times) - 1) / 2
        period = float(back @ recent / (back @ back))
        line = recent.mean() + period * back
        self._period = max(period, 0.002)
        if len(times) > 12 and abs((recent - line)[-6:].mean()) > 0.004:
            for _ in range(len(times) - 8):  # the tempo has changed, so the older clocks mislead
                times.popleft()
        return time + float(line[-1])


class ClockOut:
    """Just 24 clocks for each crotchet, whatever the tempo does."""

    def __init__(self) -> None:
        self._waiting: deque[float] = deque()
        self._place = 0  # the steps into its bar at which a follower of these clocks will be next
        self.running = False

    def due(self) -> float:
        return self._waiting[0] if self._waiting else math.inf

    def beat(self, time: float, beat: Beat, *, in_song: bool = False) -> Iterator[tuple[int, ...]]:
        """When a song jumps to another place in the bar, the clock stops and starts again there."""
        steps = (beat.beat - 1) * beat.steps
        if in_song and steps != self._place:
            yield from self.stop()
        yield from self.until(math.inf)  # left over from a beat that the player cut short
        self._place = ((self._place if self.running else steps) + beat.steps) % beat.metre.bar
        if not self.running:
            self.running = True
            yield from [(POSITION, steps, 0), (CONTINUE,)] if steps else [(START,)]
        period = 60 / beat.tempo / _PER_CROTCHET
        self._waiting.extend(time + n * period for n in range(beat.steps * _PER_STEP))
        yield from self.until(time)

    def until(self, now: float) -> Iterator[tuple[int, ...]]:
        while self._waiting and self._waiting[0] <= now:
            self._waiting.popleft()
            yield (CLOCK,)

    def stop(self) -> Iterator[tuple[int, ...]]:
        self._waiting.clear()
        if self.running:
            self.running = False
            yield (STOP,)
