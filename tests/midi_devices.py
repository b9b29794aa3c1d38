"""MIDI devices to plug in and out: on a real JACK server, and on a stand-in for Windows."""

import contextlib
import json
import socket
import threading
from collections import deque
from pathlib import Path


def left_sounding(messages):
    """What a synth would still be sounding, if it ignored "all notes off"."""
    down = set()
    for status, *data in list(messages):
        if status >> 4 == 9 and data[1]:
            down.add((status & 15, data[0]))
        elif status >> 4 in (8, 9):
            down.discard((status & 15, data[0]))
    return down


def struck(messages):
    return [message for message in list(messages) if message[0] >> 4 == 9 and message[2]]


class JackDevice:
    """One JACK client, whose port comes and goes. It keeps what it hears, as a synth with its own power would."""

    def __init__(self, name, *, plays=False, aftertouch=0):
        import jack

        self.heard, self.sent = [], 0
        self._port, self._plays, self._waiting = None, plays, deque()
        self._aftertouch, self._owed = aftertouch, 0.0  # messages a second
        self._lock = threading.Lock()
        self._client = jack.Client(name, no_start_server=True)
        self._client.set_process_callback(self._process)
        self._client.activate()
        self.plug()

    def _process(self, frames):
        with self._lock:
            if not (port := self._port):
                return
            if not self._plays:
                self.heard += [bytes(data) for _, data in port.incoming_midi_events()]
                return
            port.clear_buffer()
            self._owed += self._aftertouch * frames / self._client.samplerate
            while self._waiting or self._owed >= 1:
                self._owed -= not self._waiting
                port.write_midi_event(0, self._waiting.popleft() if self._waiting else (0xD0, self.sent % 128))
                self.sent += 1

    def send(self, *message):
        self._waiting.append(message)

    @property
    def connected(self):
        return bool(self._port.number_of_connections)

    def connect(self, other):
        self._port.connect(other)

    def plug(self):
        self._port = (self._client.midi_outports if self._plays else self._client.midi_inports).register("midi")

    def unplug(self):
        with self._lock:
            port, self._port = self._port, None
        port.unregister()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._client.deactivate()
        self._client.close()


class WinmmDevice:
    def __init__(self, name):
        self.name, self.fault, self.heard, self.openings = name, None, [], 0
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with contextlib.suppress(OSError):
            while True:
                data, self._opener = self.socket.recvfrom(9)
                self.heard += [data] * bool(data)
                self.openings += not data

    def send(self, *message):
        self.socket.sendto(bytes(message), self._opener)


class Winmm:
    """`env` gives a server the stand-in, and `plug` says which devices it now has."""

    def __init__(self, folder):
        self._file = folder / "devices.jsonl"
        self.env = {
            "PYTHONPATH": str(Path(__file__).with_name("winmm")),
            "WINMM_DEVICES": str(self._file),
            "RIPIENO_MIDI": "winmm",
        }
        self.plug()

    def plug(self, *devices):
        listed = [{"name": each.name, "port": each.socket.getsockname()[1], "fault": each.fault} for each in devices]
        with self._file.open("a") as file:
            print(json.dumps(listed), file=file)
