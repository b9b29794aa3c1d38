"""Noticing an output that has been wired back to an input, without ever losing a player's note."""

from collections import deque
from dataclasses import dataclass, field

from ..agent.events import Played

ECHO_WAIT = 0.008  # seconds for which a note that may be an echo waits for the rest of its chord
_ROUND_TRIP = 0.25  # seconds, at the most
_EARLY = 0.5  # seconds by which an output's offset can send a note before its time
_SAME_DELAY = 0.03  # seconds within which a loop's delays agree
_PITCHES = 3  # different ones that must come back in a row: a player may well double one or two
_UNANSWERED = 24  # notes sent with none coming back, after which the loop has been unplugged


@dataclass
class _Run:
    """One source's latest notes, each of which was a copy of one sent."""

    delay: float
    pitches: set[int] = field(default_factory=set)
    sent: int = 0  # how many notes had gone out when the last came back

    @property
    def proved(self) -> bool:
        return len(self.pitches) >= _PITCHES


class EchoGuard:
    def __init__(self) -> None:
        # Each note's time, pitch and velocity, and the sources that have returned it.
        self._sent: deque[tuple[float, int, int, set[str]]] = deque(maxlen=64)
        self._count = 0
        self._runs: dict[str, _Run] = {}
        self._player_velocities: deque[int] = deque(maxlen=2)

    def send(self, time: float, pitch: int, velocity: int) -> int:
        """Record a note going out.

        Returns its velocity, moved just off a player's so that the two can be told apart.
        """
        nudge = -1 if velocity > 64 else 1
        while velocity in self._player_velocities:
            velocity += nudge
        self._sent.append((time, pitch, velocity, set()))
        self._count += 1
        return velocity

    def accept(self, note: Played) -> None:
        """This one is taken to be a player's."""
        if note.velocity not in self._player_velocities:
            self._player_velocities.append(note.velocity)

    def is_copy(self, note: Played) -> bool:
        """Whether this very note, velocity and all, has only just gone out.

        If its source is a loop, it is an echo.
        """
        oldest = self._count - _UNANSWERED
        self._runs = {source: run for source, run in self._runs.items() if run.sent >= oldest}
        run = self._runs.get(note.source)
        copies = [
            (note.time - time, returned)
            for time, pitch, velocity, returned in self._sent
            if pitch == note.pitch and velocity == note.velocity and note.source not in returned
            if -_EARLY < note.time - time < _ROUND_TRIP
        ]
        if not copies:
            if run and not run.proved:
                del self._runs[note.source]
            return False
        delay, returned = min(copies, key=lambda copy: abs(copy[0] - (run.delay if run else 0)))
        returned.add(note.source)
        if not run or (not run.proved and abs(delay - run.delay) > _SAME_DELAY):
            run = self._runs[note.source] = _Run(delay)
        run.pitches.add(note.pitch)
        run.sent = self._count
        return True

    def is_loop(self, source: str) -> bool:
        return source in self._runs and self._runs[source].proved
