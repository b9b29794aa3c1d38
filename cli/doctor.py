"""`ripieno doctor`"""

import contextlib
import os
import select
import socket
import sys
import time
from argparse import Namespace
from collections import deque
from collections.abc import Iterator

import mido

from ..agent.events import NoteOut
from ..agent.parameters import DEFAULTS
from ..models.patterns import load_patterns
from ..music import RipienoError
from ..server.audio.system import AudioError, AudioSystem, Device
from ..server.audio.timed import TROUBLES, Block, TimedTracker
from ..server.config import AudioSource, Config, MidiSource, MidiTarget, load_config
from ..server.config.schema import VIRTUAL
from ..server.midi.sender import MidiOut
from ..server.midi.system import MidiError, MidiSystem, Port, find_port
from ..server.osc.packets import decode
from ..server.osc.receiver import bind
from ..server.osc.sender import OscOut
from ..server.output import Output
from .display import printable
from .options import overrides

_NOTE_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
_METER_EVERY = 0.25  # seconds
_METER_FLOOR = -70  # dBFS
_METER_WIDTH = 20
_MAX_BLOCKS = 256


@contextlib.contextmanager
def _no_stderr() -> Iterator[None]:
    """ALSA and JACK complain there at length."""
    saved = os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _described(pitch: float) -> str:
    note = round(pitch)
    return f"{_NOTE_NAMES[note % 12]}{note // 12 - 1} {round(100 * (pitch - note)):+d} cents"


class _Meter:
    """One open microphone's level and pitch."""

    def __init__(self, device: Device) -> None:
        self.name = device.name
        self.timed = TimedTracker(device.rate)
        self.blocks: deque[Block] = deque(maxlen=_MAX_BLOCKS)
        self.has_clipped = False
        self.has_sound = False
        self._shown = 0.0

    def reading(self) -> tuple[str, str] | None:
        """A verdict and its text, when the next is due."""
        while self.blocks:
            block = self.blocks.popleft()
            self.timed.hear(block)
            self.has_sound |= bool(block.samples.any())
        tracker = self.timed.tracker
        self.has_clipped |= tracker.is_clipping
        if tracker.time < self._shown + _METER_EVERY:
            return None
        self._shown = tracker.time
        bar = "#" * round(_METER_WIDTH * (1 - tracker.level / _METER_FLOOR))
        text = f"{self.name}: [{bar:{_METER_WIDTH}}] {tracker.level:4.0f} dB, gate {tracker.gate:4.0f} dB"
        return ("level", text) if tracker.pitch is None else ("heard", f"{text}, {_described(tracker.pitch)}")


class _Doctor:
    def __init__(self, config: Config, undo: contextlib.ExitStack) -> None:
        self.config = config
        self.undo = undo
        self.faults = 0
        self.heard = 0
        self.inputs: list[Port] = []
        self.meters: list[_Meter] = []

    def say(self, verdict: str, text: object) -> None:
        self.faults += verdict == "FAULT"
        self.heard += verdict == "heard"
        print(f"{verdict:6}{printable(text)}", flush=True)

    def port(self, what: str, port: int, kind: int, flag: str) -> socket.socket | None:
        try:
            bound = self.undo.enter_context(bind(self.config.host, port, kind, flag))
        except RipienoError as error:
            return self.say("FAULT", f"{what}: {error}")
        self.say("ok", f"{what}: {self.config.host}:{port} is free")
        return bound

    def test_note(self, output: Output) -> None:
        try:
            for pitch in (60, 64, 67):
                output.put(NoteOut(now := time.perf_counter(), 0, pitch, 80))
                output.flush(now + 1)
                time.sleep(0.15)
        finally:
            output.silence(time.perf_counter())
        if output.state == "ok":
            self.say("ok", f"{output.name}: played C E G. If you heard nothing, check the synth's input and volume")
        else:
            self.say(
                "note", f"{output.name}: {output.state}. Open a patch from `ripieno patches`, or check the address"
            )

    def midi_system(self) -> MidiSystem:
        return self.undo.enter_context(contextlib.closing(MidiSystem("Ripieno doctor")))

    def midi(self) -> None:
        named = [wanted for wanted in self.config.midi.ports if wanted.name != VIRTUAL]
        try:
            system = self.midi_system()
        except MidiError as error:
            advice = " Run `modprobe snd-seq`, or start JACK." * (sys.platform == "linux")
            self.say("FAULT" if named else "note", f"MIDI: {error}.{advice} OSC and the page work without")
            return
        for inputs, kind in ((True, MidiSource), (False, MidiTarget)):
            side = "input" if inputs else "output"
            ports = system.ports(inputs)
            self.say("ok", f"MIDI {side}s ({system.kind}): {', '.join(map(repr, ports)) or 'none'}")
            for name in [wanted.name for wanted in named if isinstance(wanted, kind)] or ports:
                try:
                    if not (port := find_port(name, ports)):
                        raise MidiError(
                            f"no MIDI {side} has {name!r} in its name: plug it in, or name one of the above"
                        )
                    opened = self.midi_system().open(port, inputs=inputs)
                except MidiError as error:
                    self.say("FAULT", error)
                    continue
                if inputs:
                    self.inputs.append(opened)
                else:
                    time.sleep(0.15)  # a note sent the moment that a port is connected can be lost
                    self.test_note(MidiOut(MidiTarget(port), DEFAULTS, opened.send))

    def show_midi(self) -> None:
        for port in self.inputs:
            for data in iter(port.receive, None):
                if (message := mido.parse(data)) and message.type != "clock":
                    self.say("heard", f"{port.name}: {str(message).removesuffix(' time=0')}")

    def audio(self) -> None:
        """It opens only the microphones that it is asked to."""
        wanted = self.config.audio.sources
        try:
            system = self.undo.enter_context(contextlib.closing(AudioSystem()))
        except AudioError as error:
            self.say("FAULT" if wanted else "note", f"Audio: {error}. The page's Microphone button works without")
            return
        devices = [str(each) + ", the default" * each.is_default for each in system.devices()]
        advice = ". --audio-in NAME shows the level and the pitch" * bool(devices and not wanted)
        self.say("ok", f"Audio inputs: {'; '.join(devices) or 'none'}{advice}")
        for source in wanted:
            self.microphone(system, source)

    def microphone(self, system: AudioSystem, source: AudioSource) -> None:
        if not (device := system.find(source.name)):
            self.say("FAULT", f"there is no audio input named {source.name!r}: plug it in, or name one of the above")
            return
        meter = _Meter(device)
        try:
            self.undo.enter_context(system.capture(device, source.channel, meter.blocks.append))
        except AudioError as error:
            self.say("FAULT", error)
        else:
            self.meters.append(meter)

    def show_meters(self) -> None:
        for meter in self.meters:
            if reading := meter.reading():
                self.say(*reading)

    def judge_meters(self) -> None:
        for meter in self.meters:
            if not meter.has_sound:
                self.say("FAULT", f"{meter.name}: {TROUBLES['silent']}")
            elif meter.has_clipped:
                self.say("FAULT", f"{meter.name}: {TROUBLES['clipping']}")

    def broker(self) -> None:
        if broker := self.config.broker:
            try:
                socket.create_connection(broker.address, 3).close()
                self.say("ok", f"MQTT: {broker.address} answers; `serve` will say if it refuses the login")
            except OSError as error:
                self.say(
                    "FAULT",
                    f"MQTT: cannot reach {broker.address} ({error}): start the broker, or check the address",
                )

    def patterns(self) -> None:
        if path := self.config.patterns:
            try:
                self.say("ok", f"{path}: {len(load_patterns(path))} patterns")
            except RipienoError as error:
                self.say("FAULT", error)

    def listen(self, osc: socket.socket | None, seconds: float) -> None:
        print(f"Listening for {seconds:g} s: play or send something.", flush=True)
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self.show_midi()
            self.show_meters()
            if not osc:
                time.sleep(min(left, 0.02))
            elif select.select([osc], [], [], min(left, 0.02))[0]:
                try:
                    for _, address, arguments in decode(osc.recv(65536)):
                        self.say("heard", f"OSC {address} {arguments}")
                except RipienoError as error:
                    self.say("FAULT", error)
        self.judge_meters()
        if not self.heard:
            self.say("note", f"Nothing came in. OSC goes by UDP to port {self.config.osc.port}; --listen waits longer")


def run(args: Namespace) -> int:
    config = load_config(args.config, overrides(args))
    with contextlib.ExitStack() as undo:
        doctor = _Doctor(config, undo)
        osc = doctor.port("OSC in", config.osc.port, socket.SOCK_DGRAM, "--osc-port")
        doctor.port("Stage page", config.web.port, socket.SOCK_STREAM, "--web-port")
        for destination in config.osc.out:
            doctor.test_note(undo.enter_context(contextlib.closing(OscOut(destination))))
        with _no_stderr():
            doctor.midi()
        doctor.broker()
        doctor.patterns()
        with _no_stderr():
            doctor.audio()
        doctor.listen(osc, args.listen)
    return int(doctor.faults > 0)
