"""The socket on which a page sends its microphone's sound. The sound is passed on to a process, and never kept.

`/microphone?rate=48000&latency=0.01` takes binary frames of 16-bit little-endian samples, of one channel. It answers
with JSON: ["meter", level, gate, pitch or null], ["notice", text], and ["refused", text] as it closes.
"""

import asyncio
import base64
import contextlib
import json
from itertools import count
from typing import Any

from aiohttp import WSMessage, WSMsgType, web

from ...agent.parameters import Parameter
from ...music import RipienoError
from ..audio.band import BandNews
from ..audio.microphone import Microphone
from ..children.link import line_of
from ..controls import Controls
from .sockets import accept, write_backlog

MAX_MICROPHONES = 4
MAX_FRAME = 8192  # bytes
_RATE = Parameter("rate", 48000, "", 8000, 192000)
_LATENCY = Parameter("latency", 0.0, "", 0, 1)
_SAMPLE_BYTES = 2
_MAX_SPEED = 1.5  # seconds of sound in a second
_BURST = 10.0  # seconds of sound, which a network that stalled may bring all at once
_LEAST_FRAME = 0.004  # seconds that a frame counts as, however short, since each costs the loop as much
_MAX_BACKLOG = 64


class _PageMicrophone(Microphone):
    def __init__(self, controls: Controls, band: BandNews, label: str, rate: int, latency: float) -> None:
        super().__init__(controls, band, label, None, ["page", rate])
        self.backlog = asyncio.Queue[str](_MAX_BACKLOG)
        self._rate = rate
        self._latency = latency
        self._paid_until = self.conductor.now()  # when the sound so far would have come, at the top speed

    def _tell(self, *message: object) -> None:
        with contextlib.suppress(asyncio.QueueFull):
            self.backlog.put_nowait(json.dumps(message))

    def warn(self, text: str) -> None:
        self._tell("notice", text)

    def hear(self, kind: str, *values: Any) -> None:
        if kind == "meter":
            self._tell(kind, *values)
        else:
            super().hear(kind, *values)

    def feed(self, message: WSMessage) -> None:
        if message.type != WSMsgType.BINARY or not message.data or len(message.data) % _SAMPLE_BYTES:
            raise RipienoError(f"a microphone sends binary frames of 16-bit samples, of {MAX_FRAME} bytes at most")
        now = self.conductor.now()
        seconds = max(len(message.data) / _SAMPLE_BYTES / self._rate, _LEAST_FRAME)
        self._paid_until = max(self._paid_until, now) + seconds / _MAX_SPEED
        if self._paid_until > now + _BURST / _MAX_SPEED:
            raise RipienoError("the sound is coming faster than its rate, or in frames that are too short")
        if self.state not in ("opening", "restarting"):  # until then, nothing reads it
            self.send(line_of("sound", now - self._latency, base64.b64encode(message.data).decode()))


class PageMicrophones:
    def __init__(self, controls: Controls, band: BandNews) -> None:
        self._controls = controls
        self._band = band
        self._microphones: set[_PageMicrophone] = set()  # each until its process has ended
        self._numbers = count(1)

    @property
    def states(self) -> dict[str, str]:
        return {microphone.label: microphone.state for microphone in self._microphones}

    async def connect(self, request: web.Request) -> web.StreamResponse:
        # A page cannot read why a handshake failed, so it is refused only after that.
        socket = await accept(request, MAX_FRAME + 1)
        try:
            await self._listen(socket, self._open(request))
        except RipienoError as error:
            self._controls.conductor.counts["refused"] += 1
            with contextlib.suppress(ConnectionError):
                await socket.send_json(["refused", str(error)])
        return socket

    def _open(self, request: web.Request) -> _PageMicrophone:
        if len(self._microphones) >= MAX_MICROPHONES:
            raise RipienoError(f"at most {MAX_MICROPHONES} pages may use a microphone at once")
        rate = int(_RATE.checked(request.query.get("rate", "")))
        latency = float(_LATENCY.checked(request.query.get("latency", 0)))
        label = f"page microphone {next(self._numbers)}"
        microphone = _PageMicrophone(self._controls, self._band, label, rate, latency)
        self._microphones.add(microphone)
        microphone.task.add_done_callback(lambda _: self._microphones.remove(microphone))
        return microphone

    async def _listen(self, socket: web.WebSocketResponse, microphone: _PageMicrophone) -> None:
        writer = asyncio.create_task(write_backlog(socket, microphone.backlog))
        try:
            async for message in socket:
                microphone.feed(message)
                await asyncio.sleep(0)  # a burst must leave the loop to the music
        finally:
            writer.cancel()
            microphone.stop()

    async def close(self) -> None:
        for microphone in list(self._microphones):
            microphone.stop()
            await asyncio.wait([microphone.task])
