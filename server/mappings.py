"""From any MQTT topic, OSC address, MIDI controller or program change to a parameter, preset, action or note."""

import json
import math
from dataclasses import replace
from typing import Any

from paho.mqtt.client import topic_matches_sub

from ..agent.parameters import PARAMETERS, SWITCH, number_of
from ..music import RipienoError
from ..support.errors import quoted
from .actions import SONG_STEPS
from .config.mapping import FROM_VALUE, Mapping
from .controls import Controls
from .log import log

_NOTE_SECONDS = 1.0  # that a mapped note lasts if nothing releases it
_NOTE_VELOCITY = 80
_NOTE_SPAN = (60, 84)  # the pitches that a value picks from, unless `to` says otherwise
_DOMAINS = {"cc": (0, 127), "program": (1, 128)}
_BUTTONS = ("single", "double", "triple", "long", "hold", "press", "pressed", "click", "toggle")
_WORDS = {word: on for word, on in SWITCH.items() if not word.isdigit()}
_WORDS |= dict.fromkeys((*_BUTTONS, "open", "detected"), True)
_WORDS |= dict.fromkeys(("release", "released", "closed", "clear"), False)
# What sensors say when they have nothing to say.
_NO_READING = ("", "none", "null", "nan", "unknown", "unavailable")


def _extract(mapping: Mapping, payload: Any) -> Any:
    """The value in a payload. Raises LookupError if it is JSON without the field."""
    if not mapping.field:
        return payload
    try:
        value = json.loads(payload)
    except (ValueError, TypeError, RecursionError) as error:
        raise _lacks_field(mapping) from error
    for key in mapping.field.split("."):
        if value is None:
            return None
        if isinstance(value, list) and key.removeprefix("-").isdecimal():
            value = value[int(key[:20])]
        elif isinstance(value, dict):
            value = value[key]
        else:
            raise LookupError(key)
    return value


def _lacks_field(mapping: Mapping) -> RipienoError:
    wanted = f"JSON with the field {quoted(mapping.field)}"
    return RipienoError(f"{quoted(mapping.address)} must be {wanted}")


def _fraction(mapping: Mapping, word: str) -> float:
    """Where a value lies in the mapping's domain, from 0 to 1. On and off are its two ends."""
    number = number_of(word)
    if mapping.when:
        return float(any(word == each or number == number_of(each) for each in mapping.when))
    if word in _WORDS:
        return float(_WORDS[word])
    if not math.isfinite(number):
        raise RipienoError(
            f"{quoted(mapping.address)} must be a number, on or off, not {quoted(word)}: "
            "name any other word with `when`"
        )
    if mapping.protocol == "program" and not (mapping.domain or mapping.parameter or mapping.note == FROM_VALUE):
        return 1.0  # it has no off
    low, high = mapping.domain or _DOMAINS.get(mapping.protocol, (0, 1))
    return min(max((number - low) / (high - low), 0), 1)


class Mapper:
    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self.mappings: tuple[Mapping, ...] = ()
        self.learnt: dict[int, str] = {}  # MIDI controller: parameter
        self._on: dict[Mapping, bool] = {}
        self._goals: dict[Mapping, float] = {}  # of the last glide
        self._notes: dict[Mapping, int] = {}  # the last pitch
        self._pedals: dict[Mapping, float] = {}  # how far down each that runs the set list is
        self._seen: set[Mapping] = set()  # those whose field has turned up

    def use(self, mappings: tuple[Mapping, ...]) -> None:
        """Replace the mappings. Those that stay keep their state."""
        self.mappings = mappings
        self._on = {mapping: on for mapping, on in self._on.items() if mapping in mappings}
        self._goals = {each: goal for each, goal in self._goals.items() if each in mappings}
        self._pedals = {each: depth for each, depth in self._pedals.items() if each in mappings}
        self._seen &= set(mappings)

    @property
    def topics(self) -> set[str]:
        """The MQTT topics to subscribe to."""
        return {mapping.mqtt for mapping in self.mappings if mapping.mqtt}

    def matching(self, protocol: str, address: str) -> list[Mapping]:
        """The mappings of a topic, an OSC address or a controller's number."""
        if protocol == "mqtt":
            return [m for m in self.mappings if m.mqtt and topic_matches_sub(m.mqtt, address)]
        return [m for m in self.mappings if m.protocol == protocol and m.address == address]

    def control(self, number: int, value: int) -> bool:
        """Take a MIDI controller's value. Returns whether anything is mapped to it."""
        if name := self._controls.learning:
            self._controls.learning = None
            self.learnt = {n: p for n, p in self.learnt.items() if p != name} | {number: name}
            log.info("MIDI controller %d now sets %s", number, name)
            self._controls.conductor.announce("learnt", name, number)
        if number in self.learnt:
            self._apply(Mapping(cc=number, parameter=self.learnt[number]), value, stale=False)
            return True
        return self.hear("cc", str(number), value)

    def hear(self, protocol: str, address: str, payload: Any, *, stale: bool = False) -> bool:
        """Take a message. Returns whether anything is mapped to it.

        A `stale` payload sets a state, but triggers nothing. Each mapping takes what it can, and
        only then is the first error raised.
        """
        found = self.matching(protocol, address)
        errors: list[RipienoError] = []
        missing: list[Mapping] = []
        for mapping in found:
            try:
                value = _extract(mapping, payload)
                self._seen.add(mapping)
                self._apply(mapping, value, stale)
            except LookupError:
                missing.append(mapping)
            except RipienoError as error:
                errors.append(error)
        # Devices send only the fields that have changed, but one that never came may be misspelt.
        errors += [_lacks_field(m) for m in missing if m not in self._seen or missing == found]
        if errors:
            raise errors[0]
        return bool(found)

    def _apply(self, mapping: Mapping, value: Any, stale: bool) -> None:
        word = str(value).strip().strip('"').lower()
        if word in _NO_READING and word not in mapping.when:
            return
        if mapping.parameter == "song":
            self._choose_song(mapping, word)
            return
        if mapping.parameter:
            self._set(mapping, mapping.parameter, word)
            return
        fraction = _fraction(mapping, word)
        on = fraction >= 0.5
        if mapping.preset is not None:
            # Sensors repeat themselves; only a change is news.
            if self._on.get(mapping) != on or not mapping.otherwise:
                self._on[mapping] = on
                if name := mapping.preset if on else mapping.otherwise:
                    self._controls.handle("preset", [name], mapping.protocol)
        elif stale or self._is_travelling(mapping, fraction):
            return
        elif mapping.note is not None:
            self._let_go(mapping)
            if mapping.note == FROM_VALUE:
                low, high = mapping.span or _NOTE_SPAN
                self._strike(mapping, self._in_key(round(low + fraction * (high - low))))
            elif on:
                self._strike(mapping, mapping.note)
        elif name := mapping.action if on else mapping.otherwise:
            self._controls.handle(name, [], mapping.protocol)

    def _is_travelling(self, mapping: Mapping, depth: float) -> bool:
        """A continuous pedal sends many values on its way, and must not pass a song for each."""
        if mapping.protocol != "cc" or mapping.action not in SONG_STEPS:
            return False
        before = self._pedals.get(mapping, 0.0)
        self._pedals[mapping] = depth
        return depth != before and (depth >= 0.5) == (before >= 0.5)

    def _choose_song(self, mapping: Mapping, word: str) -> None:
        """A word is its name, and a program its number. A knob goes across them all."""
        controls = self._controls
        is_program = mapping.protocol == "program"
        if mapping.when or mapping.domain or not (is_program or math.isnan(number_of(word))):
            known = replace(PARAMETERS["song"], choices=tuple(controls.songs.set_list.choices))
            word = str(known.scaled(_fraction(mapping, word)))
        name = controls.song_named([word])
        if is_program or not controls.songs.is_chosen(name):  # knobs and sensors repeat themselves
            controls.set("song", name)

    def _set(self, mapping: Mapping, name: str, word: str) -> None:
        known = PARAMETERS[name]
        is_bars = name == "loop" and math.isnan(number_of(word))
        if not mapping.when and (is_bars or word in map(str.lower, known.choices)):
            self._controls.set(name, word)
            return
        fraction = _fraction(mapping, word)
        span = mapping.span
        goal = span[0] + fraction * (span[1] - span[0]) if span else known.scaled(fraction)
        if mapping.smooth <= 0 or isinstance(goal, str | bool):
            self._controls.set(name, goal)
        # A sensor that repeats itself must not undo a change by hand.
        elif self._goals.get(mapping) != goal:
            self._goals[mapping] = goal
            self._controls.glide(name, goal, mapping.smooth)

    def _in_key(self, pitch: int) -> int:
        key = self._controls.conductor.agent.status.key
        return pitch if not key or pitch % 12 in key.scale else pitch - 1 if pitch else 1

    def _strike(self, mapping: Mapping, pitch: int) -> None:
        conductor = self._controls.conductor
        self._notes[mapping] = pitch
        self._controls.handle("note", [pitch, _NOTE_VELOCITY], mapping.protocol)
        conductor.at(mapping, conductor.now() + _NOTE_SECONDS, lambda: self._let_go(mapping))

    def _let_go(self, mapping: Mapping) -> None:
        if mapping in self._notes:
            self._controls.handle("note", [self._notes.pop(mapping), 0], mapping.protocol)
