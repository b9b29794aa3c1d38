"""What every output shares: a queue of what is due, and a ledger of its sounding notes."""

import math
from collections import deque
from typing import Any, TypeGuard

from ..agent.events import Beat, NoteOut, Report

Item = NoteOut | Beat | Report
MAX_QUEUE = 1024


def is_standing(item: object) -> TypeGuard[Report]:
    """Whether it is a report that the agent makes only when there is a change, so that none may be lost."""
    return isinstance(item, Report) and item.topic in ("texture", "song")


class Output:
    """A subclass sends; this class sees that each note it starts is ended, on every way out."""

    precise = True  # whether its items are worth waking for to a fraction of a millisecond
    release_early = 0.0  # seconds, so that a chord's notes need not wait behind the releases of the last

    def __init__(self, name: str, offset: float = 0.0, ahead: float = 0.0) -> None:
        self.name = name
        self.state = "ok"
        self.offset = offset  # seconds added to each item's time
        self.ahead = ahead  # seconds by which items go early, for a receiver that keeps time itself
        self.ledger: dict[int, int] = {}  # voice: pitch
        self._queue: deque[tuple[float, Item]] = deque()
        self._latest = -math.inf

    def due(self) -> float:
        return self._queue[0][0] - self.ahead if self._queue else math.inf

    def put(self, item: Item) -> None:
        time = item.time + self.offset
        if self._queue and self._queue[-1][0] > time:
            # A reply cannot wait behind what was decided early, nor overtake it.
            self._queue = deque((min(at, time), waiting) for at, waiting in self._queue)
        if len(self._queue) >= MAX_QUEUE:
            raise OverflowError("its queue is full")
        if self.release_early and isinstance(item, NoteOut) and not item.velocity:
            self._put_early(time - self.release_early, item)
        else:
            self._queue.append((time, item))

    def _put_early(self, time: float, release: NoteOut) -> None:
        """It may pass a beat or a report, but never a note."""
        place = len(self._queue)
        for at, waiting in reversed(self._queue):
            if at <= time or isinstance(waiting, NoteOut):
                time = max(time, at)
                break
            place -= 1
        self._queue.insert(place, (time, release))

    def flush(self, now: float) -> None:
        queue = self._queue
        while queue and queue[0][0] - self.ahead <= now:
            time, item = queue.popleft()
            # A release must never be dated before its note.
            time = self._latest = max(time, self._latest)
            if isinstance(item, NoteOut):
                self._release(item.voice, time)
                if item.velocity:
                    self.ledger[item.voice] = item.pitch
                    self.note(time, item.voice, item.pitch, item.velocity)
            elif isinstance(item, Beat):
                self.beat(time, item)
            else:
                self.report(time, item.topic, item.values)

    def _release(self, voice: int, time: float) -> None:
        if voice in self.ledger:
            self.note(time, voice, self.ledger.pop(voice), 0)

    def silence(self, now: float) -> None:
        self._queue = deque((now, item) for _, item in self._queue if is_standing(item))
        self._latest = max(now, self._latest)
        for voice in list(self.ledger):
            self._release(voice, self._latest)

    def note(self, time: float, voice: int, pitch: int, velocity: int) -> None:
        """Velocity 0 releases."""

    def beat(self, time: float, beat: Beat) -> None:
        """Each beat."""

    def report(self, time: float, topic: str, values: tuple[Any, ...]) -> None:
        """What the agent is thinking."""

    def announce(self, topic: str, values: tuple[Any, ...]) -> None:
        """Outside the music, and at once, such as `param`, `running`, `played`, `songs`, `pong` or `error`."""

    def close(self) -> None:
        """After the last `silence`."""
