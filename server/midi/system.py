"""The machine's MIDI system, through RtMidi.

The server uses it only from `process.py`, where a crash is harmless.
"""

import contextlib
import os
import re
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from ..jack import JackWatch, load_jack
from ..libraries import cannot_load

Listener = Callable[[bytes], object]


class MidiError(Exception):
    """The message names the cause, and is fit to show."""


def find_port(wanted: str, ports: Sequence[str]) -> str | None:
    """By its name, else by part of it, whatever address ALSA has given it this time.

    Never just any port.
    """

    def stem(name: str) -> str:
        return " ".join(re.sub(r"\s+\d+:\d+$", "", name).split()).lower()

    if not (part := stem(wanted)):
        return None
    # "Port 1" is no part of "Port 10".
    within = re.compile(re.escape(part) + r"(?!\d)" * part[-1].isdigit())
    exact = [port for port in ports if port == wanted]
    renumbered = [port for port in ports if stem(port) == part]
    partial = [port for port in ports if within.search(stem(port))]
    return next(iter(exact + renumbered + partial), None)


def _without_indexes(names: Sequence[str]) -> list[str]:
    """Drop the list position that RtMidi adds on Windows, which changes as devices come and go."""
    bare = [name.removesuffix(f" {index}") for index, name in enumerate(names)]
    twins = [bare[:index].count(name) for index, name in enumerate(bare)]
    return [f"{name} #{earlier + 1}" if earlier else name for name, earlier in zip(bare, twins)]


class Port:
    """Once closed it does nothing, where RtMidi would crash."""

    def __init__(self, client: Any, name: str | None, label: str) -> None:
        self.name = name  # of the port at the other end; None for a virtual port
        self.label = label  # of this end
        self.client: Any = client
        self._listening = False
        self._closing = False
        self._cancelled = threading.Event()

    def send(self, message: Sequence[int]) -> None:
        if client := self.client:
            client.send_message(message)

    def receive(self) -> bytes | None:
        """The next message that is waiting, on an input with no listener."""
        waiting = self.client and self.client.get_message()
        return bytes(waiting[0]) if waiting else None

    def listen(self, listener: Listener) -> None:
        """`listener` is called on RtMidi's thread.

        From now on, this process must open and close no other port.

        RtMidi keeps Python's lock while it waits for JACK, and JACK would be waiting for the
        listener.
        """

        def arrive(message: list[int], *_: object) -> None:
            if self._closing:
                self._cancel()
            else:
                listener(bytes(message))

        while message := self.receive():
            listener(message)
        self._listening = True
        self.client.set_callback(arrive)

    def _cancel(self) -> None:
        if self._listening:
            self._listening = False
            self.client.cancel_callback()
            self._cancelled.set()

    def close(self) -> None:
        # Cancelling frees a callback that may be about to run, so on a busy port the callback
        # cancels itself.
        self._closing = True
        if self._listening and not self._cancelled.wait(0.03):
            self._cancel()
        client = self.client
        self.client = None
        if client:
            with contextlib.suppress(Exception):  # a device that has gone cannot be closed properly
                client.close_port()


class MidiSystem:
    """Has at most one input and one output open. Raises MidiError if the machine has no MIDI."""

    def __init__(self, name: str = "Ripieno") -> None:
        if sys.platform == "linux":
            with contextlib.suppress(OSError):
                load_jack()
        try:
            import supriya_midi as rtmidi
        except ImportError as error:
            raise MidiError(f"no MIDI system: {cannot_load(error)}") from error
        self._rtmidi = rtmidi
        self._name = name
        # By whether it is the input. Each is kept, since closing a JACK client can hang if another
        # is just opening.
        self._clients: dict[bool, Any] = {}
        self._jack: JackWatch | None = None
        self._open: dict[bool, Port] = {}
        self._api = self._find_api()
        self.kind: str = rtmidi.get_api_display_name(self._api)
        self.has_virtual_ports = self._api != rtmidi.RtMidiAPI.WINDOWS_MM

    def _find_api(self) -> Any:
        rtmidi = self._rtmidi
        only = os.environ.get("RIPIENO_MIDI", "").lower()
        for api in rtmidi.get_compiled_apis():
            if api != rtmidi.RtMidiAPI.RTMIDI_DUMMY and only in rtmidi.get_api_name(api):
                with contextlib.suppress(Exception):  # each backend fails in its own way
                    if api == rtmidi.RtMidiAPI.UNIX_JACK:
                        self._jack = JackWatch()
                    else:
                        rtmidi.MidiIn(api, f"{self._name} scout").get_port_count()
                    return api
        cause = "neither an ALSA sequencer nor a JACK server"
        if only:
            cause = f"RIPIENO_MIDI asks for {only!r}"
        raise MidiError(f"no MIDI system ({cause})")

    @property
    def gone(self) -> bool:
        return self._jack is not None and self._jack.gone

    def _client(self, inputs: bool) -> Any:
        if inputs not in self._clients:
            kind, side = (self._rtmidi.MidiIn, "in") if inputs else (self._rtmidi.MidiOut, "out")
            self._clients[inputs] = kind(self._api, f"{self._name} {side}")
        return self._clients[inputs]

    def _names(self, inputs: bool) -> list[str]:
        """In RtMidi's order."""
        try:
            names = self._client(inputs).get_ports()
        except self._rtmidi.RtMidiError:
            names = self._client(inputs).get_ports()  # a port went while they were being listed
        return _without_indexes(names) if self._api == self._rtmidi.RtMidiAPI.WINDOWS_MM else names

    def ports(self, inputs: bool) -> list[str]:
        """Other programs' and devices' ports, never this server's own."""
        own = re.compile(re.escape(self._name) + r"( (in|out|scout))?(-\d+)?(:|$)")
        return [port for port in self._names(inputs) if not own.match(port)]

    def connected(self, port: Port) -> bool:
        """False if the system can tell that the other end has gone and come back."""
        if not (self._jack and port.name):
            return True
        ending = f":{port.label}".encode()
        return any(name.endswith(ending) for name in self._jack.connections(port.name))

    def open(self, name: str | None, *, inputs: bool = False) -> Port:
        """With no `name`, a virtual port."""
        if name is None and not self.has_virtual_ports:
            raise MidiError(
                "this system has no virtual MIDI ports: make one with loopMIDI, and name it with --midi-out"
            )
        label = f"{'in' if inputs else 'out'} {os.getpid()}" if name else self._name
        port = self._open[inputs] = Port(self._client(inputs), name, label)
        try:
            if inputs:
                port.client.ignore_types(sysex=True, timing=False, active_sense=True)
            if name is None:
                port.client.open_virtual_port(label)
                return port
            index = self._names(inputs).index(name)
            port.client.open_port(index, label)
            if self._names(inputs).index(name) != index:
                raise MidiError("the list of ports changed")
        except Exception as error:
            port.close()
            self._clients.pop(inputs).delete()  # or it would keep what it had taken so far
            raise MidiError(
                f"cannot open MIDI port {name or label!r} ({error}): close any program that holds it"
            ) from error
        return port

    def close(self) -> None:
        for inputs in (True, False):  # the input first, since it may have a listener
            if port := self._open.pop(inputs, None):
                port.close()
            if client := self._clients.pop(inputs, None):
                client.delete()
        if jack := self._jack:
            self._jack = None
            jack.close()
