"""Stands in for RtMidi on Windows: indexes after names, no virtual ports, and drivers that crash.

A server gets it through PYTHONPATH. `midi_devices.Winmm` lists the devices in a file, and each is a UDP socket.
"""

import ctypes
import enum
import json
import os
import socket
import threading
from pathlib import Path

RtMidiAPI = enum.Enum("RtMidiAPI", "WINDOWS_MM UNIX_JACK RTMIDI_DUMMY")


class RtMidiError(Exception):
    pass


def get_compiled_apis():
    return [RtMidiAPI.WINDOWS_MM]


def get_api_name(api):
    return "winmm"


def get_api_display_name(api):
    return "Windows MultiMedia"


def devices():
    """The file is only ever added to, so its last whole line is the present list."""
    return json.loads(Path(os.environ["WINMM_DEVICES"]).read_text().split("\n")[-2])


class Client:
    def __init__(self, api, name):
        self.device = None
        self.callback = None

    def get_ports(self):
        return [f"{device['name']} {index}" for index, device in enumerate(devices())]

    def get_port_count(self):
        return len(devices())

    def open_virtual_port(self, name):
        raise NotImplementedError("Virtual ports are not supported by the Windows MultiMedia API.")

    def open_port(self, index, name):
        device = devices()[index]
        if device["fault"] == "held":
            raise RtMidiError("error creating Windows MM MIDI port")
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.connect(("127.0.0.1", device["port"]))
        self.socket.send(b"")  # so that the device knows where to send
        self.device = device

    def close_port(self):
        self.device = None

    def delete(self):
        pass


class MidiOut(Client):
    def send_message(self, message):
        now = next((device for device in devices() if device["port"] == self.device["port"]), None)
        if not now:
            raise RtMidiError("error sending MIDI message")
        if now["fault"] == "crash":
            os._exit(139)
        if now["fault"] == "hang":  # with Python's lock held, as RtMidi holds it
            ctypes.PyDLL("kernel32").Sleep(60_000) if os.name == "nt" else ctypes.PyDLL(None).sleep(60)
        self.socket.send(bytes(message))


class MidiIn(Client):
    def ignore_types(self, **kinds):
        pass

    def get_message(self):
        return None

    def set_callback(self, callback):
        if not hasattr(self, "thread"):
            self.thread = threading.Thread(target=self.read, daemon=True)
            self.thread.start()
        self.callback = callback

    def cancel_callback(self):
        self.callback = None

    def read(self):
        while True:
            message = self.socket.recv(9)
            if callback := self.callback:
                callback(list(message), 0.0, None)

    def close_port(self):
        if self.device and self.device["port"] not in [device["port"] for device in devices()]:
            os._exit(139)  # the double free on closing an input that has been unplugged
        super().close_port()
