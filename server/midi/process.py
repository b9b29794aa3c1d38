"""A process that keeps one MIDI port open as devices come and go, so no driver can stop the music.

It talks to `ports.py` over a socket, a line at a time. Lines from the server are MIDI messages in
hex. Lines to it are JSON: ["midi", time, bytes], ["dropped", count] or ["state", state, detail]. It
ends when the socket does.
"""

import contextlib
import socket
import threading
from queue import SimpleQueue
from time import perf_counter

from ..children.link import join_server, line_of, still_alive
from ..timing.priority import set_realtime
from .system import MidiSystem, Port, find_port

MAX_WAITING = 2048
_SCAN = 0.1  # seconds between looks at the ports
_RETRY = 1.0  # seconds between tries at what has failed


class PortKeeper:
    def __init__(
        self,
        server: socket.socket,
        client_name: str,
        inputs: bool,
        wanted: str | None,
    ) -> None:
        self._server = server
        self._client_name = client_name
        self._inputs = inputs
        self._wanted = wanted  # None for a virtual port
        self._system: MidiSystem | None = None
        self._port: Port | None = None
        self._state = ("", "")
        self._dropped = 0
        self._outbox: SimpleQueue[list[object]] = SimpleQueue()
        self._ended = threading.Event()

    def run(self) -> None:
        # The ports are looked at on the main thread, which is the only one that macOS tells of
        # changes.
        for work in (self._read, self._write):
            threading.Thread(target=work, daemon=True).start()
        wait = 0.0
        while not self._ended.wait(wait):
            still_alive()
            try:
                wait = self._keep()
            except Exception as error:  # whatever a driver can raise
                self._close_port("unavailable" if self._system else "no MIDI system", str(error))
                wait = _RETRY
        if self._system:
            self._system.close()

    def _keep(self) -> float:
        """Open or close the port, as it is there or not.

        Returns the seconds until the next look.
        """
        if self._system and self._system.gone:
            self._report("no MIDI system", "the JACK server has gone; waiting for it to come back")
            system = self._system
            self._system = None
            self._port = None
            system.close()
            return _RETRY
        system = self._system = self._system or MidiSystem(self._client_name)
        name = None
        if self._wanted is not None:
            # The one that is open goes first, so that only a closer match takes its place.
            current = self._port.name if self._port else None
            present = sorted(system.ports(self._inputs), key=lambda each: each != current)
            name = find_port(self._wanted, present)
            if not name or (self._port and (current != name or not system.connected(self._port))):
                side = "input" if self._inputs else "output"
                advice = "`ripieno doctor` lists the ports"
                detail = f"waiting for an {side} named {self._wanted!r}; {advice}"
                self._close_port("waiting", detail)
                return _SCAN
        if not self._port:
            self._port = system.open(name, inputs=self._inputs)
            self._report("ok", f"{repr(name) if name else 'a virtual port'} ({system.kind})")
            if self._inputs:
                self._port.listen(self._arrive)
        return _SCAN if name else _RETRY

    def _close_port(self, state: str, detail: str) -> None:
        self._report(state, detail)
        port = self._port
        self._port = None
        if port:
            port.close()

    def _report(self, state: str, detail: str) -> None:
        if self._state != (state, detail):
            self._state = (state, detail)
            self._outbox.put(["state", state, detail])

    def _arrive(self, message: bytes) -> None:
        """On RtMidi's thread, which must never wait for the server."""
        if self._outbox.qsize() < MAX_WAITING:
            self._outbox.put(["midi", perf_counter(), list(message)])
        else:
            self._dropped += 1

    def _write(self) -> None:
        set_realtime(True)
        told = 0
        with contextlib.suppress(OSError):
            while True:
                self._server.sendall(line_of(*self._outbox.get()))
                if (dropped := self._dropped) > told and self._outbox.empty():
                    self._outbox.put(["dropped", dropped - told])
                    told = dropped

    def _read(self) -> None:
        set_realtime(True)
        sounding: set[tuple[int, int]] = set()  # channel and pitch
        try:
            with contextlib.suppress(OSError):
                for line in self._server.makefile():
                    self._send(message := bytes.fromhex(line))
                    if message[0] >> 4 == 9:
                        sounding.add((message[0] & 15, message[1]))
                    elif message[0] >> 4 == 8:
                        sounding.discard((message[0] & 15, message[1]))
        finally:
            for channel, pitch in sounding:  # the server was killed
                self._send(bytes([0x80 | channel, pitch, 0]))
            self._ended.set()

    def _send(self, message: bytes) -> None:
        if port := self._port:
            with contextlib.suppress(Exception):  # the device has gone, as the next look will find
                port.send(message)


if __name__ == "__main__":
    link, arguments = join_server()
    PortKeeper(link, *arguments).run()
