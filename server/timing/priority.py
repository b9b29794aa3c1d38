"""Real-time scheduling, without which another process can take 3 ms just as a beat is due."""

import contextlib
import os
import sys
import time

_BUSY = 0.5  # of a core


def set_realtime(wanted: bool) -> bool:
    """For this thread alone, at the lowest such priority, which is below any audio's.

    Returns whether it has it.
    """
    # Someone who has made it nice wants it to give way.
    if sys.platform == "linux" and os.nice(0) <= 0:
        policy = os.SCHED_FIFO if wanted else os.SCHED_OTHER
        with contextlib.suppress(OSError):  # most users have the right only in the audio group
            os.sched_setscheduler(0, policy | os.SCHED_RESET_ON_FORK, os.sched_param(int(wanted)))
            return wanted
    return False


class Priority:
    """Keeps this thread real-time unless it is busy, so that a flood cannot lock up the machine."""

    def __init__(self) -> None:
        # Whoever started it may have chosen a scheduler.
        chosen = sys.platform == "linux" and os.sched_getscheduler(0) != os.SCHED_OTHER
        self._allowed = not chosen and set_realtime(True)
        self.realtime = self._allowed
        self._last = (time.perf_counter(), time.thread_time())

    def review(self) -> None:
        (then, used) = self._last
        self._last = (time.perf_counter(), time.thread_time())
        calm = self._last[1] - used <= _BUSY * (self._last[0] - then)
        if self._allowed and calm != self.realtime:
            self.realtime = set_realtime(calm)
