"""The machine's MIDI system, through RtMidi."""

import contextlib
import ctypes
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..music import RipienoError

Listener = Callable[[bytes], None]
_listening: dict[Any, Listener] = {}  # every open input of this process
_JACK_NO_START_SERVER = 1


def _listen(client: Any, listener: Listener) -> None:
    while waiting := client.get_message():
        listener(bytes(waiting[0]))
    client.set_callback(lambda message, *_: listener(bytes(message)))


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """For opening and closing.

    RtMidi keeps Python's lock while it waits for JACK, and JACK would wait for a callback that needs the
    lock, so inputs queue their messages meanwhile. ALSA's and JACK's complaints are kept off the terminal.
    """
    for client in _listening:
        client.cancel_callback()
    time.sleep(0.002 * bool(_listening))
    saved, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(nowhere)
        for client, listener in _listening.items():
            _listen(client, listener)


def find_port(wanted: str, ports: Sequence[str]) -> str | None:
    """By part of its name, and whatever number the system has given it this time. Never just any port."""

    def stem(name: str) -> str:
        return re.sub(r"\s+\d+:\d+$", "", name).strip().lower()

    for test in (str.__eq__, lambda a, b: stem(a) == stem(b), lambda a, b: bool(stem(a)) and stem(a) in stem(b)):
        if found := [port for port in ports if test(wanted, port)]:
            return found[0]
    return None


class Port:
    """Sending after closing does nothing, where RtMidi would crash."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def send(self, message: tuple[int, ...]) -> None:
        if self._client:
            self._client.send_message(message)

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            with _undisturbed():
                _listening.pop(client, None)
                client.close_port()
                client.delete()


class _JackWatch:
    """When the JACK server goes, RtMidi still lists its ports, and its inputs just fall silent."""

    def __init__(self, jack: ctypes.CDLL) -> None:
        self.gone, self._jack = False, jack
        jack.jack_client_open.restype = ctypes.c_void_p
        self._client = ctypes.c_void_p(jack.jack_client_open(b"Ripieno watch", _JACK_NO_START_SERVER, None))
        self._callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: setattr(self, "gone", True))
        jack.jack_on_shutdown(self._client, self._callback, None)

    def close(self) -> None:
        self._jack.jack_client_close(self._client)


class MidiSystem:
    """Raises RipienoError if there is none."""

    def __init__(self, name: str = "Ripieno") -> None:
        jack, self._watch = None, None
        if sys.platform == "linux":
            with contextlib.suppress(OSError):
                jack = ctypes.CDLL("libjack.so.0", mode=ctypes.RTLD_GLOBAL)  # RtMidi looks for its symbols there
        try:
            import supriya_midi as rtmidi
        except ImportError as error:
            raise RipienoError(f"no MIDI system ({error})") from error
        self._rtmidi, self._name, only = rtmidi, name, os.environ.get("RIPIENO_MIDI", "").lower()
        with _undisturbed():
            for api in rtmidi.get_compiled_apis():
                if api != rtmidi.RtMidiAPI.RTMIDI_DUMMY and only in rtmidi.get_api_name(api) and self._try(api):
                    self._api, self.kind = api, rtmidi.get_api_display_name(api)
                    self._watch = _JackWatch(jack) if jack and api == rtmidi.RtMidiAPI.UNIX_JACK else None
                    return
        cause = f"RIPIENO_MIDI asks for {only!r}" if only else "neither an ALSA sequencer nor a JACK server"
        raise RipienoError(f"no MIDI system ({cause})")

    def _try(self, api: Any) -> bool:
        made = []
        try:
            for kind in (self._rtmidi.MidiIn, self._rtmidi.MidiOut):
                made.append(kind(api, f"{self._name} scout"))
                made[-1].get_port_count()
        except Exception:  # each backend fails in its own way
            for client in made:
                client.delete()
            return False
        self._scouts = made
        return True

    @property
    def gone(self) -> bool:
        return self._watch is not None and self._watch.gone

    def ports(self, inputs: bool) -> list[str]:
        """Other programs' and devices' ports, never this server's own."""
        own = re.compile(re.escape(self._name) + r"( (in|out|scout))?(-\d+)?(:|$)")
        return [port for port in self._scouts[not inputs].get_ports() if not own.match(port)]

    def open(self, port: str | None, listener: Listener | None = None) -> Port:
        """An input if there is a `listener`, which is called on another thread. With no `port`, a virtual one."""
        side = "in" if listener else "out"
        client: Any = None
        with _undisturbed():
            try:
                client = (self._rtmidi.MidiIn if listener else self._rtmidi.MidiOut)(self._api, f"{self._name} {side}")
                if listener:
                    client.ignore_types(sysex=True, timing=False, active_sense=True)
                if port is None:
                    client.open_virtual_port(self._name)
                else:
                    client.open_port(client.get_ports().index(port), side)
            except Exception as error:
                if client:
                    client.delete()
                if port is None:
                    raise RipienoError(
                        "this system has no virtual MIDI ports: make one with loopMIDI, and name it with --midi-out"
                    ) from error
                raise RipienoError(
                    f"cannot open MIDI port {port!r} ({error}): close any program that holds it"
                ) from error
            if listener:
                _listening[client] = listener
        return Port(client)

    def close(self) -> None:
        with _undisturbed():
            for scout in self._scouts:
                scout.delete()
            if self._watch:
                self._watch.close()
