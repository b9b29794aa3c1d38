"""The machine's audio inputs, through PortAudio.

The server uses it only from `process.py`, where a crash is harmless.
"""

import contextlib
import ctypes
import sys
from collections.abc import Callable, Iterator
from functools import cache
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from ...models.hearing.frames import HOP
from ..jack import JackWatch
from ..libraries import cannot_load
from ..midi.system import find_port
from .timed import Block

DEFAULT = "default"  # in place of a device's name
_JACK = "JACK Audio Connection Kit"
_WASAPI = "Windows WASAPI"
_QUICK_HOSTS = (_JACK, _WASAPI)  # where a device is listed more than once, these have the smallest buffers
_JACK_NAME = b"Ripieno microphone"  # PortAudio keeps only a pointer to this
_LONGEST_LATENCY = 1.0  # seconds, past which a driver's time stamps are nonsense


class AudioError(Exception):
    """The message names the cause, and is fit to show."""

    def __init__(self, state: str, message: str) -> None:
        super().__init__(message)
        self.state = state


class Device(NamedTuple):
    number: int
    name: str
    host: str
    channels: int
    rate: int
    is_default: bool

    def __str__(self) -> str:
        channels = f"{self.channels} channel" + "s" * (self.channels > 1)
        return f"{self.name!r} ({self.host.removesuffix(' Audio Connection Kit')}, {self.rate} Hz, {channels})"


@cache
def _library() -> Any:
    """sounddevice, with PortAudio not running."""
    try:
        import sounddevice
    except ImportError as error:
        raise AudioError("no audio system", cannot_load(error)) from error
    except Exception as error:  # OSError for a missing library, or its own if PortAudio will not start
        advice = ": install PortAudio, which on Debian and Ubuntu is libportaudio2" * isinstance(error, OSError)
        raise AudioError("no audio system", f"no audio system ({error}){advice * (sys.platform == 'linux')}") from error
    library: Any = sounddevice
    library._terminate()
    with contextlib.suppress(AttributeError, OSError):  # it was built without JACK
        ctypes.CDLL(library._libname).PaJack_SetClientName(_JACK_NAME)
    return library


class AudioSystem:
    """The devices that there are now. To see any that come later, close it and make another."""

    def __init__(self) -> None:
        self._library = _library()
        try:
            self._library._initialize()
        except self._library.PortAudioError as error:
            raise AudioError("no audio system", f"no audio system ({error})") from error

    def close(self) -> None:
        self._library._terminate()

    def devices(self) -> list[Device]:
        """Those with an input, best first."""
        library = self._library
        hosts = library.query_hostapis()
        wasapi = [host["default_input_device"] for host in hosts if host["name"] == _WASAPI]
        default = next((number for number in wasapi if number >= 0), library.default.device[0])
        found = [
            Device(
                each["index"],
                each["name"],
                hosts[each["hostapi"]]["name"],
                each["max_input_channels"],
                round(each["default_samplerate"]),
                each["index"] == default,
            )
            for each in library.query_devices()
            if each["max_input_channels"]
        ]
        return sorted(found, key=lambda device: device.host not in _QUICK_HOSTS)

    def find(self, wanted: str) -> Device | None:
        devices = self.devices()
        if wanted.strip().lower() == DEFAULT:
            return next((device for device in devices if device.is_default), None)
        name = find_port(wanted, [device.name for device in devices])
        return next((device for device in devices if device.name == name), None)

    @contextlib.contextmanager
    def capture(self, device: Device, channel: int, take: Callable[[Block], object]) -> Iterator[Callable[[], bool]]:
        """`take` is called with each hop of one channel, from 1, on the driver's thread.

        Yields a test of whether the device is still connected. One that only stops sending passes it.
        """
        if channel > device.channels:
            raise AudioError("unavailable", f"{device.name!r} has no channel {channel}: it has {device.channels}")

        def arrive(data: Any, frames: int, times: Any, status: Any) -> None:
            now = perf_counter()
            age = times.currentTime - times.inputBufferAdcTime - frames / device.rate  # of the last sample
            is_known = times.inputBufferAdcTime > 0 and age < _LONGEST_LATENCY
            samples = np.frombuffer(data, np.float32)[channel - 1 :: channel].copy()
            take(Block(samples, now - (max(age, 0) if is_known else latency), status.input_overflow))

        with contextlib.ExitStack() as undo:
            try:
                stream = self._library.RawInputStream(
                    device.rate, round(HOP * device.rate), device.number, channel, "float32", "low", callback=arrive
                )
                undo.callback(stream.close)
                latency = stream.latency
                is_connected = self._watch(channel, undo) if device.host == _JACK else lambda: True
                stream.start()
            except (self._library.PortAudioError, OSError) as error:
                message = f"cannot open {device.name!r} ({error}): close any program that holds it"
                raise AudioError("unavailable", message) from error
            yield is_connected

    def _watch(self, channel: int, undo: contextlib.ExitStack) -> Callable[[], bool]:
        """When a JACK program goes, all that shows is silence and a port with no connection."""
        client = ctypes.c_char_p()
        ctypes.CDLL(self._library._libname).PaJack_GetClientName(ctypes.byref(client))
        port = f"{(client.value or _JACK_NAME).decode()}:in_{channel - 1}"
        jack = undo.enter_context(contextlib.closing(JackWatch()))
        return lambda: jack.gone or bool(jack.connections(port))
