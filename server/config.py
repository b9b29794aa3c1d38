"""A whole set-up, from a TOML file and the flags that override it."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from ..agent.parameters import ACTIONS, PARAMETERS, Value, parameter
from ..music import VOICES, RipienoError
from ..support.errors import quoted
from ..support.toml import Table
from .desk import PRESETS
from .gallery.day import Drift
from .gallery.hours import Hours, read_hours
from .mappings import Mapping
from .midi.ports import VIRTUAL
from .midi.receiver import MidiSource
from .midi.sender import MidiTarget
from .notes_in import PITCH
from .osc.sender import KINDS, Destination, host_and_port

T = TypeVar("T")
MAX_ENTRIES = 256  # of each kind: outputs, ports, presets, mappings
_TOP = ("id", "host", "state", "record", "log", "save_every", "parameters", "presets", "osc", "web", "midi", "mqtt",
        "map", "hours", "drift")  # fmt: skip


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: bool = False
    ca_file: Path | None = None
    accompany: tuple[str, str] | None = None  # another room, and its voice


@dataclass(frozen=True)
class Config:
    id: str = "main"
    host: str = "127.0.0.1"
    osc_port: int = 9400
    web_port: int = 9402
    state: Path | None = None
    record: Path | None = None
    log: Path | None = None
    save_every: float = 30.0
    parameters: dict[str, Value] = field(default_factory=dict)
    presets: dict[str, dict[str, Value]] = field(default_factory=dict)
    osc_out: tuple[Destination, ...] = (Destination(),)
    midi: tuple[MidiSource | MidiTarget, ...] = ()
    broker: Broker | None = None
    mappings: tuple[Mapping, ...] = ()
    hours: Hours | None = None
    drift: Drift = field(default_factory=Drift)


def load_config(path: Path | None, flags: dict[str, Any] | None = None) -> Config:
    """`flags` has the file's own layout, and overrides it."""
    top = Table.read(path) if path else Table({}, "")
    for key in top.values.keys() & PARAMETERS.keys():
        raise top.error(key, "a parameter goes under [parameters]")
    for key, value in (flags or {}).items():
        top.values[key] = top.table(key).values | value if isinstance(value, dict) else value
    top.only(*_TOP)
    folder = path.parent if path else Path()
    osc, web = top.table("osc").only("port", "out"), top.table("web").only("port")
    presets = {name: _parameters(top.table("presets").table(name)) for name in top.table("presets").values}
    room = _room(top, "id", top.get("id", str, "main"))
    if not 0.05 <= (save_every := top.get("save_every", float, 30.0)) <= 3600:
        raise top.error("save_every", "must be 0.05 to 3600 seconds")
    return Config(
        room,
        top.get("host", str, "127.0.0.1") or "127.0.0.1",
        _whole(osc, "port", 0, 65535, 9400),
        _whole(web, "port", 0, 65535, 9402),
        *(_path(top, key, folder) for key in ("state", "record", "log")),
        save_every=save_every,
        parameters=_parameters(top.table("parameters")),
        presets=presets,
        osc_out=tuple(map(_destination, _entries(osc, "out", "to"))) if "out" in osc.values else (Destination(),),
        midi=_midi(top.table("midi").only("virtual", "clock", "in", "out")),
        broker=_broker(top.table("mqtt"), folder, room),
        mappings=tuple(_mapping(table, (*PRESETS, *presets)) for table in _entries(top, "map", "mqtt")),
        hours=read_hours(top.table("hours")),
        drift=_drift(top.table("drift"), "drift" in top.values),
    )


def _placed(table: Table, key: str, read: Callable[..., T], *arguments: Any) -> T:
    try:
        return read(*arguments)
    except RipienoError as error:
        raise table.error(key, error) from None


def _whole(table: Table, key: str, low: int, high: int, default: int | None = None) -> int:
    if not low <= (value := table.get(key, int, default)) <= high:
        raise table.error(key, f"must be {low} to {high}")
    return value


def _path(table: Table, key: str, folder: Path) -> Path | None:
    if key not in table.values:
        return None
    if "\0" in (text := table.get(key, str)):
        raise table.error(key, "that is not a path")
    return folder / os.path.expanduser(text)


def _room(table: Table, key: str, name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,31}", name) or name == "all":
        raise table.error(key, f"{quoted(name)} is not an id: use up to 32 letters, digits, _ . or -, and not 'all'")
    return name


def _entries(table: Table, key: str, short: str) -> list[Table]:
    """A list of tables, where text alone stands for a table with just the key `short`."""
    value = table.values.get(key, [])
    values = [
        {short: each} if isinstance(each, str) else each for each in (value if isinstance(value, list) else [value])
    ]
    if len(values) > MAX_ENTRIES:
        raise table.error(key, f"there may be at most {MAX_ENTRIES}")
    return Table({key: values}, table.file, table.place).tables(key)


def _parameters(table: Table) -> dict[str, Value]:
    known = {key: _placed(table, "", parameter, key) for key in table.values}
    return {p.name: _placed(table, key, p.checked, table.values[key]) for key, p in known.items()}


def _offset(table: Table) -> float:
    if not -500 <= (milliseconds := table.get("offset_ms", float, 0.0)) <= 500:
        raise table.error("offset_ms", "must be -500 to 500")
    return milliseconds / 1000


def _destination(table: Table) -> Destination:
    table.only("to", "kind", "offset_ms", "sound")
    host, port = _placed(table, "to", host_and_port, table.get("to", str))
    return Destination(
        host, port, table.choice("kind", KINDS, "plain"), _offset(table), table.get("sound", str, "superpiano")
    )


def _midi(midi: Table) -> tuple[MidiSource | MidiTarget, ...]:
    clock = midi.get("clock", bool, False)
    ports = [MidiSource(VIRTUAL), MidiTarget(VIRTUAL, clock=clock)] if midi.get("virtual", bool, True) else []
    for table in _entries(midi, "in", "port"):
        table.only("port", "voice", "channel", "bend_range")
        voice = VOICES.index(table.choice("voice", VOICES)) if "voice" in table.values else None
        channel, bend_range = _whole(table, "channel", 0, 16, 0) or None, _whole(table, "bend_range", 0, 96, 2)
        ports.append(MidiSource(table.get("port", str), voice, channel, bend_range))
    for table in _entries(midi, "out", "port"):
        table.only("port", "offset_ms", "clock")
        ports.append(MidiTarget(table.get("port", str), _offset(table), table.get("clock", bool, clock)))
    return tuple(ports)


def _broker(table: Table, folder: Path, room: str) -> Broker | None:
    if "password" in table.values:
        raise table.error("password", "keep it out of this file: use password_file, or RIPIENO_MQTT_PASSWORD")
    if not table.only("broker", "username", "password_file", "tls", "ca_file", "accompany").values:
        return None
    ca_file, password = _path(table, "ca_file", folder), os.environ.get("RIPIENO_MQTT_PASSWORD")
    tls = table.get("tls", bool, ca_file is not None)
    if ca_file:
        try:
            ca_file.open("rb").close()
        except OSError as error:
            raise table.error("ca_file", error.strerror) from None
    if file := _path(table, "password_file", folder):
        try:
            password = file.read_text("utf-8-sig").rstrip("\r\n")
        except (OSError, ValueError) as error:
            raise table.error("password_file", getattr(error, "strerror", "it is not UTF-8 text")) from None
    accompany = None
    if "accompany" in table.values:
        other, _, voice = table.get("accompany", str).partition("/")
        accompany = (_room(table, "accompany", other), voice or "soprano")
        if accompany[1] not in VOICES or other == room:
            raise table.error("accompany", 'must be another room and a voice, such as "hall/soprano"')
    host, port = _placed(table, "broker", host_and_port, table.get("broker", str), 8883 if tls else 1883)
    username = table.get("username", str, os.environ.get("RIPIENO_MQTT_USERNAME", "")) or None
    return Broker(host, port, username, password, tls, ca_file, accompany)


def _pair(table: Table, key: str, check: Callable[[Any], Any] | None = None) -> tuple[float, float]:
    pair = table.get(key, list)
    if len(pair) != 2 or any(type(each) not in (int, float) or not abs(each) < 1e12 for each in pair):
        raise table.error(key, "must be two numbers, such as [0, 1]")
    for each in pair if check else ():
        _placed(table, key, check or float, each)
    return float(pair[0]), float(pair[1])


def _one_of(table: Table, keys: tuple[str, ...]) -> str:
    found = [key for key in keys if key in table.values]
    if len(found) != 1:
        raise table.error("", "needs just one of " + ", ".join(keys))
    return found[0]


def _mapping(table: Table, presets: tuple[str, ...]) -> Mapping:
    protocols, targets = ("mqtt", "osc", "cc"), ("parameter", "preset", "action", "note")
    table.only(*protocols, *targets, "field", "from", "to", "smooth", "otherwise", "when")
    protocol, target = _one_of(table, protocols), _one_of(table, targets)
    address = str(_whole(table, "cc", 0, 119)) if protocol == "cc" else table.get(protocol, str)
    if protocol == "osc" and not address.startswith("/"):
        raise table.error("osc", "an OSC address starts with /")
    if protocol == "mqtt" and not (address and re.fullmatch(r"((\+|[^/+#\0]*)/)*(\+|#|[^/+#\0]*)", address)):
        raise table.error("mqtt", "is not a topic: + must fill a level, and # the last")
    check, otherwise = PITCH.checked, ""
    if target == "parameter":
        known = _placed(table, target, parameter, table.get(target, str))
        name, check = known.name, known.checked
    elif target == "note":
        name = "" if table.values["note"] is True else str(_whole(table, "note", 0, 127))
    else:
        choices = presets if target == "preset" else tuple(ACTIONS)
        name = table.choice(target, choices)
        otherwise = table.choice("otherwise", choices) if "otherwise" in table.values else ""
    domain = _pair(table, "from") if "from" in table.values else (0.0, 127.0 if protocol == "cc" else 1.0)
    if domain[0] == domain[1]:
        raise table.error("from", "its two ends must differ")
    span = _pair(table, "to", check) if "to" in table.values else None
    smooth = max(table.get("smooth", float, 0.0), 0)
    field, when = table.get("field", str, ""), table.values.get("when", [])
    values = when if isinstance(when, list) else [when]
    if any(isinstance(each, list | dict) for each in values):
        raise table.error("when", 'must be a word or a number, or a list of them, such as ["single", "double"]')
    words = tuple(str(each).strip().lower() for each in values)
    return Mapping(protocol, address, target, name, field, domain, span, smooth, otherwise, words)


def _drift(table: Table, present: bool) -> Drift:
    numeric = [name for name, p in PARAMETERS.items() if p.kind in ("float", "int") and name != "seed"]
    table.only("key", "hours", "hold", *numeric)
    spans = tuple((name, *_pair(table, name, PARAMETERS[name].checked)) for name in numeric if name in table.values)
    usual = (("novelty", 0.0, 0.5), ("density", 0.25, 0.7), ("tempo", 58.0, 84.0), ("pause", 0.0, 40.0))
    if (hours := table.get("hours", float, 1.5)) < 0.01:
        raise table.error("hours", "must be at least 0.01")
    return Drift(spans or usual * present, table.get("key", bool, present), hours, table.get("hold", float, 20.0))
