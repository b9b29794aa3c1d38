"""Keeping the wanted MIDI ports open, as devices come and go."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence

from ..music import RipienoError
from .desk import Desk
from .log import log
from .mappings import Mapper
from .midi_in import MidiIn, MidiSource
from .midi_out import MidiOut, MidiTarget
from .midi_system import MidiSystem, Port, find_port

VIRTUAL = "(virtual)"
MAX_WAITING = 2048
Wanted = MidiSource | MidiTarget


class MidiPorts:
    def __init__(self, desk: Desk, mapper: Mapper, connect: Callable[[], MidiSystem]) -> None:
        self._desk, self._mapper, self._conductor, self._connect = desk, mapper, desk.conductor, connect
        self._loop = asyncio.get_running_loop()
        self._system: MidiSystem | None = None
        self._open: dict[Wanted, tuple[str | None, Port, MidiIn | MidiOut]] = {}
        self._inbox: deque[tuple[MidiIn, float, bytes]] = deque()
        self._called = self._lost = False
        self._said: dict[object, str] = {}
        self._wanted: Sequence[Wanted] = ()
        self.states: dict[str, str] = {}
        self._conductor.every(1.0, self.scan)

    def want(self, ports: Sequence[Wanted]) -> None:
        self._wanted = ports
        self.scan()

    def _say(self, about: object, text: str) -> None:
        if self._said.get(about) != text:
            self._said[about] = text
            log.info("MIDI: %s", text)

    def scan(self) -> None:
        named = any(wanted.name != VIRTUAL for wanted in self._wanted)
        if self._system and self._system.gone:
            self.close()
            self._lost = True
            self._say(None, "the JACK server has gone; waiting for it to come back")
        if not self._system and self._wanted and (named or self._lost or None not in self._said):
            try:
                self._system, self._lost = self._connect(), False
            except RipienoError as error:
                if not self._lost:
                    self._say(None, f"{error}, so playing on over OSC")
        if not self._system:
            self.states = {
                _label(wanted): "no MIDI system" for wanted in self._wanted if wanted.name != VIRTUAL or self._lost
            }
            return
        present = {inputs: self._system.ports(inputs) if named else [] for inputs in (True, False)}
        for wanted, (port, _, _) in list(self._open.items()):
            if wanted not in self._wanted or (port is not None and port not in present[isinstance(wanted, MidiSource)]):
                self._close(wanted)
        self.states = {_label(w): self._keep(self._system, w, present[isinstance(w, MidiSource)]) for w in self._wanted}

    def _keep(self, system: MidiSystem, wanted: Wanted, present: list[str]) -> str:
        if wanted in self._open:
            return "ok"
        port = None if wanted.name == VIRTUAL else find_port(wanted.name, present)
        side = "input" if isinstance(wanted, MidiSource) else "output"
        if port is None and wanted.name != VIRTUAL:
            self._say(wanted, f"waiting for an {side} named {wanted.name!r}; `ripieno doctor` lists the ports")
            return "waiting"
        if port is None and wanted in self._said:
            return "unavailable"  # a system without virtual ports will not grow them
        try:
            if isinstance(wanted, MidiSource):
                reader = MidiIn(self._desk, self._mapper, wanted)
                self._open[wanted] = (port, system.open(port, lambda message: self._arrive(reader, message)), reader)
            else:
                opened = system.open(port)
                output = MidiOut(wanted, self._desk.settings, opened.send)
                self._open[wanted] = (port, opened, output)
                self._conductor.add(output)
        except RipienoError as error:
            self._say(wanted if port else VIRTUAL, str(error))
            self._said.setdefault(wanted, "")
            return "unavailable"
        log.info("MIDI %s: %s (%s)", side, repr(port) if port else "a virtual port", system.kind)
        self._said.pop(wanted, None)
        return "ok"

    def _arrive(self, reader: MidiIn, message: bytes) -> None:
        """On RtMidi's thread."""
        if len(self._inbox) >= MAX_WAITING:
            self._conductor.counts["dropped"] += 1
            return
        self._inbox.append((reader, self._conductor.now(), message))
        if not self._called:
            self._called = True
            self._loop.call_soon_threadsafe(self._deliver)

    def _deliver(self) -> None:
        self._called = False
        for _ in range(min(len(self._inbox), 16)):  # a few at a time, so that a flood delays no beat
            reader, time, message = self._inbox.popleft()
            try:
                reader.hear(time, message)
            except RipienoError as error:
                self._desk.refuse(error, "MIDI")
        if self._inbox:
            self._loop.call_soon(self._deliver)

    def _close(self, wanted: Wanted) -> None:
        _, port, user = self._open.pop(wanted)
        if isinstance(user, MidiIn):
            user.gone()
        elif user in self._conductor.outputs:
            self._conductor.remove(user)
        port.close()

    def close(self) -> None:
        for wanted in list(self._open):
            self._close(wanted)
        if self._system:
            self._system.close()
            self._system = None


def _label(wanted: Wanted) -> str:
    return f"midi {'in' if isinstance(wanted, MidiSource) else 'out'} {wanted.name}"
