"""What each microphone is told of the band: the notes that it sounds, and those that it expects."""

from collections.abc import Callable

from ..children.link import line_of
from ..conductor import Conductor
from ..output import Output

Send = Callable[[bytes], object]


class BandNews(Output):
    """It follows the band from the start, since a microphone may be opened under a drone."""

    precise = False

    def __init__(self, conductor: Conductor) -> None:
        super().__init__("")
        self._conductor = conductor
        self._listeners: list[Send] = []
        self._sounding: dict[int, tuple[int, int]] = {}  # by voice, its pitch and velocity
        self._hints: tuple[int, int] | None = None
        self._lines: list[bytes] = []
        conductor.add(self)

    def subscribe(self, send: Send) -> None:
        now = self._conductor.now()
        send(b"".join(line_of("own", now, *note) for note in self._sounding.values()))
        self._listeners.append(send)
        self._hints = None
        self.tell()

    def unsubscribe(self, send: Send) -> None:
        self._listeners.remove(send)

    def note(self, time: float, voice: int, pitch: int, velocity: int) -> None:
        if velocity:
            self._sounding[voice] = (pitch, velocity)
        else:
            del self._sounding[voice]
        if self._listeners:
            self._lines.append(line_of("own", time, pitch, velocity))

    def flush(self, now: float) -> None:
        super().flush(now)
        self.tell()

    def silence(self, now: float) -> None:
        super().silence(now)
        self.tell()

    def tell(self) -> None:
        """All that is new, in one write."""
        if not self._listeners:
            return
        status = self._conductor.agent.status
        if (hints := (status.scale, status.coming)) != self._hints:
            self._hints = hints
            self._lines.append(line_of("expect", *hints))
        if lines := b"".join(self._lines):
            self._lines.clear()
            for send in self._listeners:
                send(lines)
