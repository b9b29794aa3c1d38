"""The config file's keys, with their types, limits and defaults. docs/config.md explains them."""

from pathlib import Path
from typing import Annotated, Any

from msgspec import field
from msgspec.structs import replace

from ...agent.parameters import Value, parameter
from ...music import VOICES
from ...support.toml import PlacedError, Table, Via, one_of, under, within
from ..gallery.drift import Drift, read_drift
from ..gallery.hours import Hours, read_hours
from ..presets import PRESETS
from .address import LOOPBACK, MAX_PORT, Address, checked_id, parse_address
from .broker import NOT_ANOTHER_ROOM, Broker, MqttTable, broker_of
from .mapping import Mapping

DEFAULT_ID = "main"
VIRTUAL = "(virtual)"  # in place of a port's name, for the ports that Ripieno makes
OSC_KINDS = ("plain", "bundles", "dirt")
USUAL_BEND_RANGE = 2  # semitones
MAX_AUDIO_SOURCES = 8


def _parameters(table: dict[str, Any]) -> dict[str, Value]:
    values = {}
    for key, value in table.items():
        known = parameter(key)
        with under(key):
            values[known.name] = known.checked(value)
    return values


_Parameters = Annotated[dict[str, Value], Via(dict, _parameters)]
_Port = Annotated[int, within(0, MAX_PORT)]  # 0 takes any that is free
_OffsetMs = Annotated[float, within(-500, 500)]
_Voice = Annotated[int, Via(Annotated[str, one_of(VOICES)], VOICES.index)]


class Destination(Table, frozen=True):
    address: Annotated[Address, Via(str, parse_address)] = field(name="to")
    kind: Annotated[str, one_of(OSC_KINDS)] = "plain"
    offset_ms: _OffsetMs = 0.0
    sound: str = "superpiano"  # for SuperDirt


class OscTable(Table, frozen=True):
    port: _Port = 9400
    out: tuple[Destination, ...] = (Destination(Address(LOOPBACK, 9401)),)


class WebTable(Table, frozen=True):
    port: _Port = 9402


class MidiSource(Table, frozen=True):
    name: str = field(name="port")
    voice: _Voice | None = None  # that its notes take
    channel: Annotated[int, within(0, 16)] = 0  # the only one listened to; 0 is all
    bend_range: Annotated[int, within(0, 96)] = USUAL_BEND_RANGE


class MidiTarget(Table, frozen=True):
    name: str = field(name="port")
    offset_ms: _OffsetMs = 0.0
    # By default, these are as `[midi]` says.
    clock: bool | None = None
    programs: bool | None = None


class MidiTable(Table, frozen=True):
    virtual: bool = True
    clock: bool = False
    programs: bool = False
    sources: tuple[MidiSource, ...] = field(default=(), name="in")
    targets: tuple[MidiTarget, ...] = field(default=(), name="out")

    @property
    def ports(self) -> list[MidiSource | MidiTarget]:
        """All that are to be opened, each output with its `clock` and `programs` decided."""
        virtual = [MidiSource(VIRTUAL), self._decided(MidiTarget(VIRTUAL))] * self.virtual
        return [*virtual, *self.sources, *map(self._decided, self.targets)]

    def _decided(self, target: MidiTarget) -> MidiTarget:
        unsaid = [key for key in ("clock", "programs") if getattr(target, key) is None]
        return replace(target, **{key: getattr(self, key) for key in unsaid})


class AudioSource(Table, frozen=True):
    name: str = field(name="device")
    channel: Annotated[int, within(1, 256)] = 1
    voice: _Voice | None = None  # that its notes take

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise PlacedError("give part of a device's name, or 'default'", "device")


class AudioTable(Table, frozen=True):
    sources: tuple[AudioSource, ...] = field(default=(), name="in")

    def __post_init__(self) -> None:
        if len(self.sources) > MAX_AUDIO_SOURCES:
            raise PlacedError(f"there may be {MAX_AUDIO_SOURCES} at most", "in")
        if len({(source.name, source.channel) for source in self.sources}) < len(self.sources):
            raise PlacedError("the same channel of a device is named twice", "in")


class Config(Table, frozen=True):
    id: Annotated[str, Via(str, checked_id)] = DEFAULT_ID
    host: Annotated[str, Via(str, lambda host: host or LOOPBACK)] = LOOPBACK
    state: Path | None = None
    record: Path | None = None
    log: Path | None = None
    patterns: Path | None = None
    songs: Path | None = None
    save_every: Annotated[float, within(0.05, 3600, "seconds")] = 30.0
    parameters: _Parameters = {}
    presets: dict[str, _Parameters] = {}
    osc: OscTable = OscTable()
    web: WebTable = WebTable()
    midi: MidiTable = MidiTable()
    audio: AudioTable = AudioTable()
    broker: Annotated[Broker | None, Via(MqttTable, broker_of)] = field(default=None, name="mqtt")
    mappings: tuple[Mapping, ...] = field(default=(), name="map")
    hours: Annotated[Hours | None, Via(dict, read_hours)] = None
    drift: Annotated[Drift | None, Via(dict, read_drift)] = None

    def __post_init__(self) -> None:
        if self.broker and self.broker.accompany and self.broker.accompany[0] == self.id:
            raise PlacedError(NOT_ANOTHER_ROOM, "mqtt", "accompany")
        for number, mapping in enumerate(self.mappings, 1):
            with under("map", number):
                mapping.check_presets((*PRESETS, *self.presets))
