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


@contextlib.contextmanager
def _hushed() -> Iterator[None]:
    """ALSA and JACK print their complaints straight to the terminal."""
    saved, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(nowhere)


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

    def __init__(self, client: Any, listening: bool) -> None:
        self._client, self._listening = client, listening

    def send(self, message: tuple[int, ...]) -> None:
        if self._client:
            self._client.send_message(message)

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            if self._listening:
                client.cancel_callback()
            time.sleep(0.02)  # for the last messages to leave, and a callback in flight to return
            with _hushed():
                client.close_port()
                client.delete()


class MidiSystem:
    """Raises RipienoError if there is none."""

    def __init__(self, name: str = "Ripieno") -> None:
        if sys.platform == "linux":
            with contextlib.suppress(OSError):
                ctypes.CDLL("libjack.so.0", mode=ctypes.RTLD_GLOBAL)  # RtMidi looks for its symbols there
        try:
            import supriya_midi as rtmidi
        except ImportError as error:
            raise RipienoError(f"no MIDI system ({error})") from error
        self._rtmidi, self._name = rtmidi, name
        for api in rtmidi.get_compiled_apis():
            if api != rtmidi.RtMidiAPI.RTMIDI_DUMMY and self._try(api):
                self._api, self.kind = api, rtmidi.get_api_display_name(api)
                return
        raise RipienoError("no MIDI system (neither an ALSA sequencer nor a JACK server)")

    def _try(self, api: Any) -> bool:
        made = []
        try:
            with _hushed():
                for kind in (self._rtmidi.MidiIn, self._rtmidi.MidiOut):
                    made.append(kind(api, f"{self._name} scout"))
                    made[-1].get_port_count()
        except Exception:  # each backend fails in its own way
            for client in made:
                client.delete()
            return False
        self._scouts = made
        return True

    def ports(self, inputs: bool) -> list[str]:
        """Other programs' and devices' ports, never this server's own."""
        own = re.compile(re.escape(self._name) + r"( (in|out|scout))?(-\d+)?(:|$)")
        return [port for port in self._scouts[not inputs].get_ports() if not own.match(port)]

    def open(self, port: str | None, listener: Callable[[bytes], None] | None = None) -> Port:
        """An input if there is a `listener`, which is called on another thread. With no `port`, a virtual one."""
        side, client = "in" if listener else "out", None
        try:
            with _hushed():
                client = (self._rtmidi.MidiIn if listener else self._rtmidi.MidiOut)(self._api, f"{self._name} {side}")
                if port is None:
                    client.open_virtual_port(self._name)
                else:
                    client.open_port(client.get_ports().index(port), side)
            if listener and isinstance(client, self._rtmidi.MidiIn):
                client.ignore_types(sysex=True, timing=False, active_sense=True)
                client.set_callback(lambda message, *_: listener(bytes(message)))
        except Exception as error:
            if client:
                client.delete()
            if port is None:
                raise RipienoError("this system has no virtual MIDI ports: make one with loopMIDI, and name it with --midi-out") from error
            raise RipienoError(f"cannot open MIDI port {port!r} ({error}): close any program that holds it") from error
        return Port(client, listener is not None)

    def close(self) -> None:
        for scout in self._scouts:
            scout.delete()
