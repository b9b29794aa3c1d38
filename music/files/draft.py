"""What a reader found in a file, before voices, key, metre and phrases are settled."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..key import Key
from ..metre import Metre
from ..score import Note


@dataclass
class Part:
    name: str
    notes: list[Note]  # may overlap


@dataclass
class Draft:
    parts: list[Part]
    title: str = ""
    signature: Key | None = None
    metres: list[tuple[float, Metre]] = field(default_factory=list)
    tempos: list[tuple[float, float]] = field(default_factory=list)
    phrase_ends: list[float] = field(default_factory=list)
    # How far into its bar time 0 falls. None where the format cannot say, as in most MIDI files.
    lead_in: float | None = None


# A reader gives a function for each piece in a file, so that one bad tune spoils no other.
Drafts = list[Callable[[], Draft]]
