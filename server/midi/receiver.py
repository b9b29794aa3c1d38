"""What the messages from one MIDI input mean."""

from functools import partial

from ...agent.events import LetGo, Pedal, Played, Swell
from ..config.schema import USUAL_BEND_RANGE, MidiSource
from ..controls import Controls
from ..mappings import Mapper
from .channel import (
    BEND_RANGE,
    DATA,
    MPE_ZONE,
    NO_PARAMETER,
    NRPN_HIGH,
    NRPN_LOW,
    RPN_HIGH,
    RPN_LOW,
    Channel,
    Held,
)
from .clock import CLOCK, CONTINUE, POSITION, START, STOP
from .messages import (
    BEND_CENTRE,
    CONTROL,
    NOTE_OFF,
    NOTE_ON,
    PITCH_BEND,
    PROGRAM_CHANGE,
    RESET,
    SOUND_OFF,
    SUSTAIN,
    fourteen_bits,
    split_status,
)

_MPE_RANGE = 48  # semitones of bend, until a controller says otherwise
_IN_TUNE = 0.35  # semitones within which a bend has reached another note
_SETTLED = 0.07  # seconds that it must stay there, so that vibrato and slides are no notes
_SWELL_EVERY = 0.15  # seconds


class MidiIn:
    def __init__(self, controls: Controls, mapper: Mapper, source: MidiSource) -> None:
        self._controls = controls
        self._conductor = controls.conductor
        self._mapper = mapper
        self._source = source
        self.name = f"midi {source.name}" + (f" channel {source.channel}" if source.channel else "")
        self._channels = [Channel(source.bend_range) for _ in range(16)]
        self._zone_masters = (self._channels[0], self._channels[-1])  # all that MPE allows
        self._bends: dict[Channel, int] = {}  # the whole semitones that each is settling on

    def hear(self, time: float, message: bytes) -> None:
        """Take one message. One that is cut short, or on another channel, is ignored."""
        status = message[0] if message else 0
        kind, index = split_status(status)
        whole = len(message) == 3 and message[1] < 128 and message[2] < 128
        if status in (CLOCK, START, CONTINUE, STOP) or (status == POSITION and whole):
            for event in self._controls.midi_clock.hear(time, message, self.name):
                if self._controls.settings["clock"] == "midi":
                    self._conductor.submit(event)
        elif kind == PROGRAM_CHANGE and len(message) == 2 and self._source.channel in (0, index + 1):
            self._mapper.hear("program", "program", message[1] + 1)
        elif whole and self._source.channel in (0, index + 1):
            channel = self._channels[index]
            (_, number, value) = message
            self._controls.heard["midi"] = time
            if kind == NOTE_ON and value:
                self._press(time, channel, number, value)
            elif kind in (NOTE_ON, NOTE_OFF):
                if held := channel.keys.pop(number, None):
                    self._release(time, held.pitch)
            elif kind == PITCH_BEND:
                channel.wheel = fourteen_bits(number, value) / BEND_CENTRE - 1
                self._watch_bends(time)
            elif kind == CONTROL:
                self._control(time, channel, number, value)

    def gone(self) -> None:
        """The device has gone, so release its keys and its pedal."""
        self._let_go(self._conductor.now(), gone=True)

    def _let_go(self, time: float, *, gone: bool) -> None:
        for channel in self._channels:
            channel.keys.clear()
        self._conductor.submit(LetGo(time, self.name, gone))

    def _play(self, time: float, pitch: int, velocity: int, *, bent: bool = False) -> None:
        note = Played(time, pitch, velocity, self._source.voice, self.name, bent=bent)
        self._conductor.submit(note)

    def _press(self, time: float, channel: Channel, key: int, velocity: int) -> None:
        before = channel.keys.get(key)
        held = channel.keys[key] = Held(velocity, _pitch(key + round(channel.bend)))
        if before:
            self._release(time, before.pitch)
        loudness = channel.loudness(velocity, attack=True)
        self._play(time, held.pitch, loudness or velocity)
        self._bends.pop(channel, None)
        self._conductor.alarms.cancel((channel, "bend"))
        if loudness:
            self._watch_loudness(time, channel)

    def _release(self, time: float, pitch: int) -> None:
        """Unless another key, perhaps on another channel, still sounds that pitch."""
        if all(held.pitch != pitch for channel in self._channels for held in channel.keys.values()):
            self._play(time, pitch, 0)

    def _control(self, time: float, channel: Channel, number: int, value: int) -> None:
        if number == SUSTAIN:
            self._conductor.submit(Pedal(time, value >= 64, self.name))
        elif number == RESET:
            channel.reset_controllers()
            self._watch_bends(time)
            self._conductor.submit(Pedal(time, False, self.name))
        elif number >= SOUND_OFF:
            self._let_go(time, gone=False)  # some keyboards send this whenever the last key rises
        elif self._set_up(channel, number, value) or self._mapper.control(number, value):
            return
        elif number in channel.levels:
            for member in (each for each in self._channels if channel in (each, each.master)):
                member.levels[number].move(value)
                self._watch_loudness(time, member)

    def _set_up(self, channel: Channel, number: int, value: int) -> bool:
        """Whether this was data for a registered parameter: the bend range, or an MPE zone."""
        if number == RPN_HIGH:
            channel.parameter = (value, channel.parameter[1])
        elif number == RPN_LOW:
            channel.parameter = (channel.parameter[0], value)
        elif number in (NRPN_HIGH, NRPN_LOW):
            channel.parameter = NO_PARAMETER
        elif number == DATA and channel.parameter == BEND_RANGE:
            for each in self._channels:  # sent to one member of a zone, it is for them all
                if each is channel or (channel.master and each.master is channel.master):
                    each.bend_range = value
            return True
        elif number == DATA and channel.parameter == MPE_ZONE and channel in self._zone_masters:
            others = self._channels[1:] if channel is self._channels[0] else self._channels[14::-1]
            channel.master = None
            channel.bend_range = USUAL_BEND_RANGE
            for distance, other in enumerate(others):
                if distance < value:
                    other.master = channel
                    other.bend_range = _MPE_RANGE
                elif other.master is channel:
                    other.master = None
                    other.bend_range = self._source.bend_range
            return True
        return False

    def _watch_bends(self, time: float) -> None:
        for channel in self._channels:
            semitones = round(channel.bend)
            if not channel.keys or abs(channel.bend - semitones) > _IN_TUNE:
                self._bends.pop(channel, None)
                self._conductor.alarms.cancel((channel, "bend"))
            elif self._bends.get(channel) != semitones:
                self._bends[channel] = semitones
                self._conductor.at((channel, "bend"), time + _SETTLED, partial(self._bend, channel))

    def _bend(self, channel: Channel) -> None:
        now = self._conductor.now()
        for key, held in channel.keys.items():
            before = held.pitch
            held.pitch = _pitch(key + round(channel.bend))
            if held.pitch != before:
                velocity = channel.loudness(held.velocity, attack=True) or held.velocity
                self._play(now, held.pitch, velocity, bent=True)
                self._release(now, before)

    def _watch_loudness(self, time: float, channel: Channel) -> None:
        if channel.keys and (channel, "swell") not in self._conductor.alarms:
            due = time + _SWELL_EVERY
            self._conductor.at((channel, "swell"), due, partial(self._swell, channel))

    def _swell(self, channel: Channel) -> None:
        now = self._conductor.now()
        velocities = [held.velocity for held in channel.keys.values()]
        if velocities and (loudness := channel.loudness(max(velocities))):
            self._conductor.submit(Swell(now, loudness))
            self._watch_loudness(now, channel)


def _pitch(number: int) -> int:
    return min(max(number, 0), 127)
