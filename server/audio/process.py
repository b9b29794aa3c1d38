"""A process that finds the notes in one microphone's sound: a device's as it comes and goes, or a page's.

It talks to `microphone.py` over a socket, in lines of JSON, and ends when the socket does.

| From the server | To it |
|---|---|
| ["own", time, pitch, velocity] | ["sung", *the fields of a Sung] |
| ["expect", scale, coming] | ["state", state, detail] and ["trouble", name or null] |
| ["sound", time, 16-bit samples in base 64] | ["meter", level, gate, pitch or null], for a page |
"""

import base64
import contextlib
import json
import os
import socket
import threading
from collections import deque
from collections.abc import Callable
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..children.link import AFRESH, join_server, line_of, still_alive
from ..timing.priority import set_realtime
from .system import AudioError, AudioSystem
from .timed import Block, TimedTracker

_MAX_WAITING = 64  # blocks, which is half a second
_MAX_NEWS = 256
_RETRY = 1.0  # seconds between looks for a device
_FIRST_BLOCK = 5.0  # seconds for a device to start; one on Bluetooth takes a few
_STALLED = 1.0  # seconds with no block, after which it has gone
_SHUTTING_DOWN = 0.25  # seconds in which a JACK server that is ending, and so has disconnected it, stops the sound
_LOOK_EVERY = 64  # blocks
_METER_EVERY = 8
_USUAL_RATE = 48000
_FULL_SCALE = np.float32(1 << 15)


class Listener:
    def __init__(self, server: socket.socket) -> None:
        self._server = server
        self._blocks: SimpleQueue[Block | None] = SimpleQueue()
        self._has_dropped = False
        self._news: deque[list[Any]] = deque(maxlen=_MAX_NEWS)  # it waits for the next block, so wakes nothing
        self._state = ("", "")
        self._ended = threading.Event()
        threading.Thread(target=self._read, daemon=True).start()

    def listen_to_device(self, name: str, channel: int) -> None:
        while not self._ended.is_set():
            still_alive()
            try:
                with contextlib.closing(AudioSystem()) as system:
                    self._capture(system, name, channel)
            except AudioError as error:
                self._report(error.state, str(error))
            self._ended.wait(_RETRY)

    def _capture(self, system: AudioSystem, name: str, channel: int) -> None:
        if not (device := system.find(name)):
            raise AudioError("waiting", f"waiting for an input named {name!r}; `ripieno doctor` lists the devices")
        self._forget_blocks()
        with system.capture(device, channel, self._take) as is_connected:
            try:
                self._listen(device.rate, str(device), is_connected, has_meter=False)
                if not self._ended.is_set():
                    self._report("waiting", f"{device.name!r} has been disconnected; waiting for it to come back")
                    self._ended.wait(_SHUTTING_DOWN)
                    self._forget_blocks()
                    self._next_block(_STALLED)
            except Empty:
                self._report("waiting", f"no sound is coming from {device.name!r}; waiting for it to come back")
                os._exit(AFRESH)  # PortAudio hangs if it closes a stream whose JACK server has gone

    def listen_to_page(self, rate: int) -> None:
        while not self._ended.is_set():
            still_alive()
            self._report("waiting", "waiting for sound from the page")
            with contextlib.suppress(Empty):
                self._listen(rate, f"{rate} Hz", lambda: True, has_meter=True)

    def _listen(self, rate: int, detail: str, is_connected: Callable[[], bool], *, has_meter: bool) -> None:
        """Until the device is disconnected or the server goes. Raises Empty if the sound stops coming."""
        timed = TimedTracker(rate)
        trouble = None
        self._news.clear()
        for number in count():
            if not (block := self._next_block(_STALLED if number else _FIRST_BLOCK)):
                return
            if not number:
                self._report("ok", detail)
            else:
                self._pass_on_news(timed)
            if found := timed.hear(block):
                self._server.sendall(b"".join(line_of("sung", each.change.value, *each[1:]) for each in found))
            if trouble != timed.trouble:
                trouble = timed.trouble
                self._tell("trouble", trouble)
            if has_meter and number % _METER_EVERY == 0:
                tracker = timed.tracker
                self._tell("meter", float(tracker.level), float(tracker.gate), tracker.pitch)
            if number % _LOOK_EVERY == _LOOK_EVERY - 1:
                still_alive()
                if not is_connected():
                    return

    def _next_block(self, seconds: float) -> Block | None:
        """None once the server has gone."""
        return None if self._ended.is_set() else self._blocks.get(timeout=seconds)

    def _forget_blocks(self) -> None:
        while not self._blocks.empty():
            self._blocks.get()

    def _pass_on_news(self, timed: TimedTracker) -> None:
        while self._news:
            kind, *values = self._news.popleft()
            if kind == "own":
                timed.hear_own(*values)
            else:
                timed.tracker.expect(*values)

    def _take(self, block: Block) -> None:
        """It may be on a driver's thread, which must never wait."""
        is_full = self._blocks.qsize() >= _MAX_WAITING
        if not is_full:
            self._blocks.put(block._replace(follows_gap=True) if self._has_dropped else block)
        self._has_dropped = is_full

    def _read(self) -> None:
        set_realtime(True)
        try:
            with contextlib.suppress(OSError):
                for line in self._server.makefile("rb"):
                    match message := json.loads(line):
                        case "sound", time, text:
                            self._take(Block(np.frombuffer(base64.b64decode(text), "<i2") / _FULL_SCALE, time))
                        case _:
                            self._news.append(message)
        finally:
            self._ended.set()
            self._blocks.put(None)

    def _report(self, state: str, detail: str) -> None:
        if self._state != (state, detail):
            self._state = (state, detail)
            self._tell("state", state, detail)

    def _tell(self, *message: object) -> None:
        self._server.sendall(line_of(*message))


if __name__ == "__main__":
    link, (origin, *arguments) = join_server()
    TimedTracker(_USUAL_RATE)  # the first is slow to make, and an open device would have to wait
    threadpool_limits(1)  # idle BLAS threads spin
    listener = Listener(link)
    set_realtime(True)  # a driver's thread may be waiting for Python's lock, which this one holds
    with contextlib.suppress(ConnectionError):
        (listener.listen_to_page if origin == "page" else listener.listen_to_device)(*arguments)
