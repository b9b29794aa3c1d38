"""Noticing an output that has been wired back to an input."""

from collections import deque

_ROUND_TRIP = 0.25  # seconds
_SURE = 4  # echoes in a row that are no coincidence


class EchoGuard:
    def __init__(self) -> None:
        self._sent: deque[tuple[float, int, int]] = deque(maxlen=64)
        self._runs: dict[str, int] = {}

    def sent(self, time: float, pitch: int, velocity: int) -> None:
        self._sent.append((time, pitch, velocity))

    def is_echo(self, time: float, pitch: int, velocity: int, source: str) -> bool:
        """Whether this very note, velocity and all, has only just gone out."""
        echo = any(p == pitch and v == velocity and abs(time - at) < _ROUND_TRIP for at, p, v in self._sent)
        if echo:
            self._runs[source] = self._runs.get(source, 0) + 1
        elif self._runs.get(source, 0) < _SURE:
            self._runs.pop(source, None)
        return echo

    def just_proved(self, source: str) -> bool:
        """True once for each source."""
        return self._runs.get(source) == _SURE
