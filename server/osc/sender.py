"""One OSC destination."""

import socket
import struct
import threading
from itertools import chain
from typing import Any

from ...agent.events import Beat
from ...music import VOICES
from ..config import Destination
from ..log import log
from ..output import Item, Output
from .packets import bundle, encode
from .wall_clock import WallClock

AHEAD = 0.05  # seconds by which time-tagged bundles go early
_RELEASE_EARLY = 0.0005  # seconds: time to send four, and far too little to hear
_SENDING = 0.00005  # seconds that a packet takes to send, so a plain one is begun that much sooner
_DIRT_ZERO = 60  # the pitch that SuperDirt calls 0
_DIRT_FULL_VELOCITY = 400  # for an amplitude of 1, so that four voices together do not clip
# Few notes are in the cache, and encoding one whole would keep the rest of its chord waiting.
_NOTE_NUMBERS = struct.Struct(">ii")
_NOTE_HEADS = [encode("/ripieno/out/note", voice, 0, 0)[: -_NOTE_NUMBERS.size] for voice in VOICES]


def resolve(host: str, port: int, flags: int = 0) -> tuple[int, Any]:
    """IPv4 if there is one, since most music programs listen on nothing else."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM, flags=flags)
    family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    return family, address


class OscOut(Output):
    def __init__(self, to: Destination, wall: WallClock | None = None) -> None:
        ahead = _SENDING if to.kind == "plain" else AHEAD
        super().__init__(f"osc {to.address}", to.offset_ms / 1000, ahead)
        self.to = to
        self.precise = to.kind == "plain"
        self.release_early = _RELEASE_EARLY if self.precise else 0.0
        self._wall = wall or WallClock()
        self.address: tuple[str, int] | None = None
        self._socket: socket.socket | None = None
        self._closed = threading.Event()
        self._beat_seconds = 0.75
        self._unrefused = 0
        try:
            self._connect(socket.AI_NUMERICHOST)
        except OSError, UnicodeError:
            self.state = "looking for the host"
            threading.Thread(target=self._look_up, daemon=True).start()

    def _connect(self, flags: int) -> None:
        family, address = resolve(*self.to.address, flags)
        connection = socket.socket(family, socket.SOCK_DGRAM)
        try:
            connection.setblocking(False)
            if family == socket.AF_INET:  # without it, an address such as 192.168.1.255 is refused
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            connection.connect(address)
        except OSError:
            connection.close()
            raise
        self._socket = connection
        self.address = address[:2]
        self.state = "ok"

    def _look_up(self) -> None:
        """A name server can be slow, or not yet up when the power comes on."""
        told = False
        while not self._socket:
            try:
                self._connect(0)
            except (OSError, UnicodeError) as error:
                if not told:
                    log.warning("Cannot reach %s (%s): trying every 5 s", self.name, error)
                told = True
                if self._closed.wait(5):
                    return

    def _send(self, message: bytes, time: float | None = None) -> None:
        if not self._socket:
            return
        if not self.precise and time is not None:
            message = bundle(time + self._wall.offset(), message)
        for _ in range(2):  # a refusal belongs to an earlier packet, and costs this one its turn
            try:
                self._socket.send(message)
            except ConnectionError:
                self.state = "nobody is listening"
                self._unrefused = 0
            except OSError as error:
                if self.state != (state := f"unreachable: {error.strerror}"):
                    log.warning("%s is %s", self.name, state)
                self.state = state
                return
            else:
                self._unrefused += 1
                if self._unrefused > 3:
                    self.state = "ok"
                return

    def put(self, item: Item) -> None:
        super().put(item)
        # Encoded now, so that it is ready in the cache when it is due; unless notes would wait for that.
        if isinstance(item, Beat) and len(self._queue) == 1:
            encode("/ripieno/out/beat", item.bar, item.beat, item.tempo)

    def note(self, time: float, voice: int, pitch: int, velocity: int) -> None:
        if self.to.kind != "dirt":
            self._send(_NOTE_HEADS[voice] + _NOTE_NUMBERS.pack(pitch, velocity), time)
        elif velocity:  # SuperDirt has no releases: each note is given a beat
            fields = {
                "s": self.to.sound,
                "n": float(pitch - _DIRT_ZERO),
                "amp": velocity / _DIRT_FULL_VELOCITY,
                "sustain": self._beat_seconds,
                "pan": 0.35 + 0.1 * voice,  # the four voices close round the centre
                "orbit": 0,
            }
            self._send(encode("/dirt/play", *chain(*fields.items())), time)

    def beat(self, time: float, beat: Beat) -> None:
        self._beat_seconds = 15 * beat.steps / beat.tempo
        self.report(time, "beat", (beat.bar, beat.beat, beat.tempo))

    def report(self, time: float | None, topic: str, values: tuple[Any, ...]) -> None:
        if self.to.kind != "dirt":
            self._send(encode(f"/ripieno/out/{topic}", *values), time)

    def announce(self, topic: str, values: tuple[Any, ...]) -> None:
        if topic in ("param", "pong", "error", "running", "texture", "song"):
            self.report(None, topic, values)

    def silence(self, now: float) -> None:
        super().silence(now)
        self.report(self._latest, "silence", ())

    def close(self) -> None:
        self._closed.set()
        if self._socket:
            self._socket.close()
            self._socket = None
