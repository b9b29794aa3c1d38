"""What the messages from one MIDI input mean."""

from dataclasses import dataclass

from ..agent.events import LetGo, Pedal, Played
from .desk import Desk
from .mappings import Mapper
from .midi_clock import CLOCK, CONTINUE, POSITION, START, STOP, ClockIn

SUSTAIN, SOUND_OFF, RESET, NOTES_OFF = 64, 120, 121, 123


@dataclass(frozen=True)
class MidiSource:
    name: str
    voice: int | None = None  # that its notes take
    channel: int | None = None  # the only one listened to, from 1


class MidiIn:
    def __init__(self, desk: Desk, mapper: Mapper, source: MidiSource) -> None:
        self._desk, self._mapper, self._source = desk, mapper, source
        self.name = f"midi {source.name}" + (f" channel {source.channel}" if source.channel else "")
        self._clock = ClockIn(desk.settings["tempo"])

    def hear(self, time: float, message: bytes) -> None:
        conductor, status = self._desk.conductor, message[0] if message else 0
        whole = len(message) == 3 and message[1] < 128 and message[2] < 128
        if status in (CLOCK, START, CONTINUE, STOP) or (status == POSITION and whole):
            for event in self._clock.hear(time, message):
                if self._desk.settings["clock"] == "midi":
                    conductor.submit(event)
        elif whole and self._source.channel in (None, (status & 15) + 1):
            kind, (_, number, value) = status >> 4, message
            self._desk.heard["midi"] = time
            if kind in (8, 9):
                conductor.submit(Played(time, number, value if kind == 9 else 0, self._source.voice, self.name))
            elif kind == 11 and number in (SUSTAIN, RESET):
                conductor.submit(Pedal(time, number == SUSTAIN and value >= 64, self.name))
            elif kind == 11 and number >= SOUND_OFF:
                conductor.submit(LetGo(time, self.name))  # some keyboards send this whenever the last key rises
            elif kind == 11:
                self._mapper.control(number, value)

    def gone(self) -> None:
        self._desk.conductor.submit(LetGo(self._desk.conductor.now(), self.name, gone=True))
