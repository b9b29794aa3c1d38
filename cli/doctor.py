"""`ripieno doctor`"""

import contextlib
import os
import select
import socket
import sys
import time
from argparse import Namespace
from collections.abc import Iterator

import mido

from ..agent.events import NoteOut
from ..agent.parameters import DEFAULTS
from ..models.patterns import load_patterns
from ..music import RipienoError
from ..server.config import Config, MidiSource, MidiTarget, load_config
from ..server.config.schema import VIRTUAL
from ..server.midi.sender import MidiOut
from ..server.midi.system import MidiError, MidiSystem, Port, find_port
from ..server.osc.packets import decode
from ..server.osc.receiver import bind
from ..server.osc.sender import OscOut
from ..server.output import Output
from .display import printable
from .options import overrides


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


class _Doctor:
    def __init__(self, config: Config, undo: contextlib.ExitStack) -> None:
        self.config = config
        self.undo = undo
        self.faults = 0
        self.heard = 0
        self.inputs: list[Port] = []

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
            if not osc:
                time.sleep(min(left, 0.02))
            elif select.select([osc], [], [], min(left, 0.02))[0]:
                try:
                    for _, address, arguments in decode(osc.recv(65536)):
                        self.say("heard", f"OSC {address} {arguments}")
                except RipienoError as error:
                    self.say("FAULT", error)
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
        doctor.listen(osc, args.listen)
    return int(doctor.faults > 0)
