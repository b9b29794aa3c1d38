"""`[drift]`: slow change over hours."""

import math
import random
from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from ...agent.parameters import PARAMETERS
from ...support.toml import Pair, Table, check_known, convert, convert_key, under

_FIXED = ("seed", "intro", "verses")
_NUMERIC = [n for n, p in PARAMETERS.items() if p.kind in ("float", "int") and n not in _FIXED]
_USUAL_SPANS = (
    ("novelty", 0.0, 0.5),
    ("density", 0.25, 0.7),
    ("tempo", 58.0, 84.0),
    ("pause", 0.0, 40.0),
)
_Period = Annotated[float, Meta(ge=0.01, description="must be at least 0.01")]


class Drift(Table, frozen=True):
    spans: tuple[tuple[str, float, float], ...] = _USUAL_SPANS  # a parameter, and its range
    key: bool = True
    hours: _Period = 1.5  # between one turning point and the next
    hold: float = 20.0  # minutes for which a value that someone has set is left alone

    def wander(self, name: str, room: str, when: datetime) -> float:
        """From 0 to 1: smooth, different each day, and the same after a restart."""
        turn, through = divmod(when.timestamp() / 3600 / self.hours, 1)
        before, after = (random.Random(f"{room} {name} {turn + n}").random() for n in (0, 1))
        return before + (after - before) * (1 - math.cos(math.pi * through)) / 2


def read_drift(table: dict[str, Any]) -> Drift:
    """Check the table, in which each numeric parameter's name is a key that gives its span."""
    check_known("key", table, ("key", "hours", "hold", *_NUMERIC))
    drift = convert({key: table[key] for key in table if key not in _NUMERIC}, Drift)
    spans = [(name, *convert_key(table, name, Pair)) for name in _NUMERIC if name in table]
    for name, *ends in spans:
        with under(name):
            for end in ends:
                PARAMETERS[name].checked(end)
    return replace(drift, spans=tuple(spans) or drift.spans)
