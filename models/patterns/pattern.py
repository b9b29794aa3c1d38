"""One bar of accompaniment, written as a row of signs for each part. docs/textures.md explains them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ...music import Metre
from ...support.errors import RipienoError, quoted
from ...support.toml import PlacedError, under

TEXTURES = ("drone", "oompah", "arpeggio", "walking", "imitation")
USES = ("groove", "fill", "close")
RUNGS = ("low", "middle", "high")  # the notes of the chord above the bass
PARTS = ("bass", "chord", *RUNGS, "line")

STRIKE = "x"
HOLD = "-"
REST = "."
LEAD = ">"  # to the next chord
WALK = "~"
DEGREES = "13578"
_UPPER_SIGNS = STRIKE + HOLD + REST
_BASS_SIGNS = _UPPER_SIGNS + DEGREES + LEAD + WALK
_SIGN = re.compile(r"([^\s|])([!?]{0,2})")
# As people and word processors type them.
_LOOKALIKES = str.maketrans({"0": REST, "·": REST, "…": REST * 3, "×": STRIKE, "−": HOLD})
_LONE_DASH = re.compile(r"(?<![^\s|])[–—](?![^\s|])")  # among other signs, it may have been two hyphens


class Cell(NamedTuple):
    """What a part does on one sixteenth."""

    sign: str
    accent: bool = False
    optional: bool = False

    @property
    def strikes(self) -> bool:
        return self.sign not in (HOLD, REST)


@dataclass(frozen=True, eq=False)
class Pattern:
    texture: str
    metre: Metre
    rows: Mapping[str, str]  # as written, by part
    cells: Mapping[str, tuple[Cell, ...]]  # the same, for each sixteenth
    use: str = "groove"
    weight: float = 1.0  # how often it is chosen, beside others that suit as well

    @classmethod
    def of(
        cls, texture: str, metre: Metre, rows: Mapping[str, str], use: str = "groove", weight: float = 1.0
    ) -> Pattern:
        """Raises PlacedError, under the part whose row is at fault."""
        cells = {}
        for part, row in rows.items():
            with under(part):
                cells[part] = _cells(row, metre, _BASS_SIGNS if part == "bass" else _UPPER_SIGNS)
        if "chord" in rows and (rung := next((rung for rung in RUNGS if rung in rows), None)):
            raise PlacedError("chord plays this note already: give chord, or else low, middle and high", rung)
        if texture == "imitation" and (list(rows) != ["line"] or sum(cell.strikes for cell in cells["line"]) < 2):
            raise RipienoError("imitation takes only a line, of two notes or more: the rhythm of its motif")
        if all(cell.sign == REST for row in cells.values() for cell in row):
            raise RipienoError('it plays nothing: give a row such as bass = "1 . 5 ."')
        return cls(texture, metre, dict(rows), cells, use, weight)

    @cached_property
    def attacks(self) -> float:
        """Moments in the bar at which something is struck. One that is optional counts as a half."""
        columns = ([cell for cell in column if cell.strikes] for column in zip(*self.cells.values()))
        return sum(0.5 if all(cell.optional for cell in struck) else 1 for struck in columns if struck)

    @cached_property
    def shortest(self) -> int:
        """Sixteenths between the closest two attacks, as the bar comes round again."""
        bar = self.metre.bar
        steps = sorted({step for row in self.cells.values() for step, cell in enumerate(row) if cell.strikes})
        return min((b - a for a, b in pairwise([*steps, steps[0] + bar])), default=bar) if steps else bar


def _cells(row: str, metre: Metre, known: str) -> tuple[Cell, ...]:
    signs = _SIGN.findall(_LONE_DASH.sub(HOLD, row).lower().translate(_LOOKALIKES))
    if "|" in row.strip().strip("|"):
        raise RipienoError("a row is one bar, and has no | inside it: write another pattern for another bar")
    for number, (sign, marks) in enumerate(signs, 1):
        if sign not in known:
            meanings = f"{STRIKE} strikes, {HOLD} holds and {REST} rests"
            hint = "only the bass takes it" if sign in _BASS_SIGNS else meanings
            raise RipienoError(f"sign {number}, {quoted(sign)}, is not one of {' '.join(known)} ({hint})")
        if marks and sign in (HOLD, REST):
            raise RipienoError(f"sign {number} strikes no note, so it cannot take {marks}")
    if not signs or metre.bar % len(signs):
        counts = ", ".join(str(count) for count in range(1, metre.bar + 1) if metre.bar % count == 0)
        raise RipienoError(f"{len(signs)} signs do not share a bar of {metre} evenly: write one of {counts}")
    cells = []
    for sign, marks in signs:
        cells.append(Cell(sign, "!" in marks, "?" in marks))
        cells += [Cell(REST if sign == REST else HOLD)] * (metre.bar // len(signs) - 1)
    return tuple(cells)
