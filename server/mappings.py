"""From any MQTT topic, OSC address or MIDI controller to a parameter, a preset, an action or a note."""

import json
import math
from dataclasses import dataclass
from typing import Any

from paho.mqtt.client import topic_matches_sub

from ..agent.parameters import PARAMETERS, SWITCH, number_of
from ..music import RipienoError
from ..music.errors import quoted
from .desk import Desk
from .log import log

_STRIKE = 1.0  # seconds that a mapped note lasts if nothing releases it


@dataclass(frozen=True)
class Mapping:
    protocol: str  # mqtt, osc or cc
    address: str
    target: str  # parameter, preset, action or note
    name: str = ""  # of the target; for a note its pitch, or empty if the value gives the pitch
    field: str = ""  # in a JSON payload, with dots between levels
    domain: tuple[float, float] = (0.0, 1.0)
    span: tuple[float, float] | None = None  # by default the parameter's whole range
    smooth: float = 0.0  # seconds
    otherwise: str = ""  # the preset or action for "off"

    def matches(self, protocol: str, address: str) -> bool:
        return protocol == self.protocol and (
            topic_matches_sub(self.address, address) if protocol == "mqtt" else address == self.address
        )

    def fraction(self, value: Any) -> float:
        """Where a value lies in the domain, from 0 to 1. On and off are its two ends."""
        if self.field:
            try:
                value = json.loads(value)
                for key in self.field.split("."):
                    value = value[int(key) if isinstance(value, list) else key]
            except (ValueError, LookupError, TypeError, RecursionError) as error:
                raise RipienoError(
                    f"{quoted(self.address)} must be JSON with the field {quoted(self.field)}"
                ) from error
        word = str(value).strip().strip('"').lower()
        if word in SWITCH and not word.isdigit():
            return float(SWITCH[word])
        if not math.isfinite(number := number_of(word)):
            raise RipienoError(f"{quoted(self.address)} must be a number, on or off, not {quoted(value)}")
        low, high = self.domain
        return min(max((number - low) / (high - low), 0), 1)


def controller(number: int, name: str) -> Mapping:
    return Mapping("cc", str(number), "parameter", name, domain=(0, 127))


class Mapper:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.mappings: tuple[Mapping, ...] = ()
        self.learnt: dict[int, str] = {}  # MIDI controller: parameter
        self._on: dict[Mapping, bool] = {}
        self._glides: dict[str, tuple[float, float, float, float]] = {}  # from, to, start, seconds
        self._notes: dict[Mapping, tuple[int, float]] = {}  # pitch, and when to let go
        desk.conductor.every(0.1, self._move)

    def use(self, mappings: tuple[Mapping, ...]) -> None:
        self.mappings = mappings
        self._on = {mapping: on for mapping, on in self._on.items() if mapping in mappings}

    def control(self, number: int, value: int) -> bool:
        """Whether anything is mapped to this MIDI controller."""
        if name := self._desk.learning:
            self._desk.learning = None
            self.learnt = {n: p for n, p in self.learnt.items() if p != name} | {number: name}
            log.info("MIDI controller %d now sets %s", number, name)
            self._desk.conductor.tell("learnt", name, number)
        if number in self.learnt:
            self._apply(controller(number, self.learnt[number]), value, False)
            return True
        return self.hear("cc", str(number), value)

    def hear(self, protocol: str, address: str, value: Any, *, stale: bool = False) -> bool:
        """Whether anything is mapped to it. A `stale` value sets a state, but triggers nothing."""
        found = [mapping for mapping in self.mappings if mapping.matches(protocol, address)]
        for mapping in found:
            self._apply(mapping, value, stale)
        return bool(found)

    def _apply(self, mapping: Mapping, value: Any, stale: bool) -> None:
        desk, fraction = self._desk, mapping.fraction(value)
        on, (low, high) = fraction >= 0.5, mapping.span or (60, 84)
        if mapping.target == "parameter":
            known = PARAMETERS[mapping.name]
            goal = low + fraction * (high - low) if mapping.span else known.scaled(fraction)
            if mapping.smooth and not isinstance(goal, str | bool):
                self._glides[known.name] = (desk.settings[known.name], goal, desk.conductor.now(), mapping.smooth)
            else:
                desk.set(known.name, goal)
        elif mapping.target == "preset":
            # Sensors repeat themselves; only a change is news.
            if self._on.get(mapping) != on or not mapping.otherwise:
                self._on[mapping] = on
                if name := mapping.name if on else mapping.otherwise:
                    desk.handle("preset", [name], mapping.protocol)
        elif mapping.target == "action":
            if not stale and (name := mapping.name if on else mapping.otherwise):
                desk.handle(name, [], mapping.protocol)
        elif not stale:
            self._let_go(mapping)
            if on or not mapping.name:
                pitch = int(mapping.name) if mapping.name else self._in_key(round(low + fraction * (high - low)))
                self._notes[mapping] = (pitch, desk.conductor.now() + _STRIKE)
                desk.handle("note", [pitch, 80], mapping.protocol)

    def _in_key(self, pitch: int) -> int:
        key = self._desk.conductor.agent.stand.key
        return pitch if not key or pitch % 12 in key.scale else pitch - 1 if pitch else 1

    def _let_go(self, mapping: Mapping) -> None:
        if mapping in self._notes:
            self._desk.handle("note", [self._notes.pop(mapping)[0], 0], mapping.protocol)

    def _move(self) -> None:
        now = self._desk.conductor.now()
        for name, (start, goal, since, seconds) in list(self._glides.items()):
            through = min((now - since) / seconds, 1)
            if through == 1:
                del self._glides[name]
            self._desk.set(name, round(start + through * (goal - start), 4))
        for mapping in [mapping for mapping, (_, until) in self._notes.items() if until <= now]:
            self._let_go(mapping)
