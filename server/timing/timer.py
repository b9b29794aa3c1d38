"""Waking the conductor on time, on an event loop whose own timers are a millisecond or two late."""

import asyncio
import math
import sys

from ..conductor import Conductor

# The loop's timer is set this much early, and the rest is spent going round the loop, still reading
# input.
_EARLY = 0.017 if sys.platform == "win32" else 0.0022
_BUSY = 0.0001  # the very last stretch is not worth another trip round the loop
# A core that has slept for long takes much longer over a reply, so while someone plays it only dozes.
_DOZE = 0.001
_PLAYING = 4.0  # seconds since their last note


class Timer:
    def __init__(self, conductor: Conductor) -> None:
        self._conductor = conductor
        self._loop = asyncio.get_running_loop()
        self._handle: asyncio.Handle | None = None
        self._due = self._exact = self._alarm = math.inf
        conductor.wake = self.arm
        self.arm()

    def arm(self) -> None:
        conductor = self._conductor
        self._due = conductor.due()
        self._exact = conductor.exact_due()
        now = conductor.now()
        longest = _DOZE if now - conductor.last_played < _PLAYING else 1
        alarm = min(self._due, self._exact - _EARLY, now + longest)
        if self._handle and self._alarm <= alarm:
            return  # it will wake soon enough, and look again
        self.cancel()
        wait = alarm - now
        self._alarm = alarm
        loop = self._loop
        self._handle = loop.call_later(wait, self._ring) if wait > 0 else loop.call_soon(self._ring)

    def _ring(self) -> None:
        now = self._conductor.now
        self._handle = None
        left = self._exact - now()
        if _BUSY < left < _EARLY and self._due >= self._exact:
            self._handle = self._loop.call_soon(self._ring)
            return
        while left <= _BUSY and now() < self._exact:
            pass
        try:
            if self._due <= now():  # a timer may also wake early
                self._conductor.tick()
        finally:
            self.arm()

    def cancel(self) -> None:
        if self._handle:
            self._handle.cancel()
        self._handle = None

    def close(self) -> None:
        self.cancel()
        self._conductor.wake = lambda: None
