"""`[[map]]`: a topic, an address, a controller or a program change, and what it sets or does."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from ...agent.parameters import PARAMETERS, parameter
from ...music import RipienoError
from ...support.toml import (
    Pair,
    PlacedError,
    Table,
    Via,
    check_known,
    convert,
    one_of,
    under,
    within,
)
from ..actions import ACTIONS
from ..notes_in import PITCH

_PROTOCOLS = ("mqtt", "osc", "cc", "program")
_TARGETS = ("parameter", "preset", "action", "note")
_TOPIC = Meta(
    pattern=r"\A(?!\Z)((\+|[^/+#\0]*)/)*(\+|#|[^/+#\0]*)\Z",
    description="is not a topic: + must fill a level, and # the last",
)
_OSC_ADDRESS = Meta(pattern=r"\A/", description="an OSC address starts with /")
FROM_VALUE = -1  # for `note = true`: the value picks the pitch


def _pitch(value: Any) -> int:
    return FROM_VALUE if value is True else convert(value, Annotated[int, within(0, 127)])


def _words(value: Any) -> tuple[str, ...]:
    values = value if isinstance(value, list) else [value]
    if any(isinstance(each, list | dict) for each in values):
        raise RipienoError('must be a word or a number, or a list of them, such as ["single", "double"]')
    return tuple(str(each).strip().lower() for each in values)


class Mapping(Table, frozen=True):
    # Just one source,
    mqtt: Annotated[str, _TOPIC] | None = None
    osc: Annotated[str, _OSC_ADDRESS] | None = None
    cc: Annotated[int, within(0, 119)] | None = None
    program: Annotated[bool | None, Via(bool, lambda on: on or None)] = None  # any program change
    # and just one target.
    parameter: Annotated[str, Via(str, lambda name: parameter(name).name)] | None = None
    preset: str | None = None
    action: Annotated[str, one_of(ACTIONS)] | None = None
    note: Annotated[int, Via(Any, _pitch)] | None = None

    field: str = ""  # in a JSON payload, with dots between levels
    domain: Pair | None = msgspec.field(default=None, name="from")  # by default the protocol's
    span: Pair | None = msgspec.field(default=None, name="to")  # by default the target's
    smooth: float = 0.0  # seconds
    otherwise: str | None = None  # the preset or action for "off"
    when: Annotated[tuple[str, ...], Via(Any, _words)] = ()  # the only values that are "on"

    def __post_init__(self) -> None:
        for keys in (_PROTOCOLS, _TARGETS):
            if sum(getattr(self, key) is not None for key in keys) != 1:
                raise RipienoError("needs just one of " + ", ".join(keys))
        if self.domain and self.domain[0] == self.domain[1]:
            raise PlacedError("its two ends must differ", "from")
        with under("to"):
            for end in self.span or ():
                (PARAMETERS[self.parameter] if self.parameter else PITCH).checked(end)
        if self.action and self.otherwise is not None:
            with under("otherwise"):
                check_known("value", [self.otherwise], ACTIONS)

    def check_presets(self, presets: tuple[str, ...]) -> None:
        """Raise an error if it names a preset that is not among these."""
        for key, name in (("preset", self.preset), ("otherwise", self.otherwise)):
            if self.preset is not None and name is not None:
                with under(key):
                    check_known("value", [name], presets)

    @property
    def protocol(self) -> str:
        return "mqtt" if self.mqtt else "osc" if self.osc else "program" if self.program else "cc"

    @property
    def address(self) -> str:
        return self.mqtt or self.osc or ("program" if self.program else str(self.cc))
