"""From any MQTT topic, OSC address or MIDI controller to a parameter, a preset, an action or a note."""

import json
import math
from dataclasses import dataclass
from typing import Any

from paho.mqtt.client import topic_matches_sub

from ..agent.parameters import PARAMETERS, SWITCH, number_of
from ..music import RipienoError
from ..support.errors import quoted
from .desk import Desk
from .log import log

_STRIKE = 1.0  # seconds that a mapped note lasts if nothing releases it
_WORDS = {word: on for word, on in SWITCH.items() if not word.isdigit()}
_WORDS |= dict.fromkeys(("single", "double", "triple", "long", "hold", "press", "pressed", "click", "toggle"), True)
_WORDS |= {"release": False, "released": False, "open": True, "closed": False, "detected": True, "clear": False}
_NO_READING = ("", "none", "null", "nan", "unknown", "unavailable")  # what sensors say when they have nothing to say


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
    when: tuple[str, ...] = ()  # the only values that are "on", in lower case

    def matches(self, protocol: str, address: str) -> bool:
        return protocol == self.protocol and (
            topic_matches_sub(self.address, address) if protocol == "mqtt" else address == self.address
        )

    def extract(self, payload: Any) -> Any:
        """The value in a payload. Raises LookupError if it is JSON without the field."""
        if not self.field:
            return payload
        try:
            value = json.loads(payload)
        except (ValueError, TypeError, RecursionError) as error:
            raise self.lacks_field() from error
        for key in self.field.split("."):
            if value is None:
                return None
            if isinstance(value, list) and key.removeprefix("-").isdecimal():
                value = value[int(key[:20])]
            elif isinstance(value, dict):
                value = value[key]
            else:
                raise LookupError(key)
        return value

    def lacks_field(self) -> RipienoError:
        return RipienoError(f"{quoted(self.address)} must be JSON with the field {quoted(self.field)}")

    def fraction(self, word: str) -> float:
        """Where a value lies in the domain, from 0 to 1. On and off are its two ends."""
        if self.when:
            return float(any(word == each or number_of(word) == number_of(each) for each in self.when))
        if word in _WORDS:
            return float(_WORDS[word])
        if not math.isfinite(number := number_of(word)):
            raise RipienoError(
                f"{quoted(self.address)} must be a number, on or off, not {quoted(word)}: "
                "name any other word with `when`"
            )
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
        self._goals: dict[Mapping, float] = {}  # of the last glide
        self._notes: dict[Mapping, int] = {}  # the last pitch
        self._seen: set[Mapping] = set()  # those whose field has turned up

    def use(self, mappings: tuple[Mapping, ...]) -> None:
        self.mappings = mappings
        self._on = {mapping: on for mapping, on in self._on.items() if mapping in mappings}
        self._goals = {mapping: goal for mapping, goal in self._goals.items() if mapping in mappings}
        self._seen &= set(mappings)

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

    def hear(self, protocol: str, address: str, payload: Any, *, stale: bool = False) -> bool:
        """Whether anything is mapped to it. A `stale` payload sets a state, but triggers nothing.

        Each mapping takes what it can, and only then is the first error raised.
        """
        found = [mapping for mapping in self.mappings if mapping.matches(protocol, address)]
        errors: list[RipienoError] = []
        missing: list[Mapping] = []
        for mapping in found:
            try:
                value = mapping.extract(payload)
                self._seen.add(mapping)
                self._apply(mapping, value, stale)
            except LookupError:
                missing.append(mapping)
            except RipienoError as error:
                errors.append(error)
        # Devices send only the fields that have changed, but one that has never come may be misspelt.
        errors += [each.lacks_field() for each in missing if each not in self._seen or missing == found]
        if errors:
            raise errors[0]
        return bool(found)

    def _set(self, mapping: Mapping, word: str) -> None:
        known = PARAMETERS[mapping.name]
        if not mapping.when and word in map(str.lower, known.choices):
            self._desk.set(known.name, word)
            return
        fraction = mapping.fraction(word)
        goal = (
            mapping.span[0] + fraction * (mapping.span[1] - mapping.span[0]) if mapping.span else known.scaled(fraction)
        )
        if not mapping.smooth or isinstance(goal, str | bool):
            self._desk.set(known.name, goal)
        elif self._goals.get(mapping) != goal:  # a sensor that repeats itself must not undo a change by hand
            self._goals[mapping] = goal
            self._desk.glide(known.name, goal, mapping.smooth)

    def _apply(self, mapping: Mapping, value: Any, stale: bool) -> None:
        word = str(value).strip().strip('"').lower()
        if word in _NO_READING and word not in mapping.when:
            return
        if mapping.target == "parameter":
            self._set(mapping, word)
            return
        desk, fraction = self._desk, mapping.fraction(word)
        on, (low, high) = fraction >= 0.5, mapping.span or (60, 84)
        if mapping.target == "preset":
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
                self._notes[mapping] = pitch
                desk.handle("note", [pitch, 80], mapping.protocol)
                desk.conductor.at(mapping, desk.conductor.now() + _STRIKE, lambda: self._let_go(mapping))

    def _in_key(self, pitch: int) -> int:
        key = self._desk.conductor.agent.status.key
        return pitch if not key or pitch % 12 in key.scale else pitch - 1 if pitch else 1

    def _let_go(self, mapping: Mapping) -> None:
        if mapping in self._notes:
            self._desk.handle("note", [self._notes.pop(mapping), 0], mapping.protocol)
