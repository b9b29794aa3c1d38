"""Patterns as TOML: a list of tables for each texture."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from ...music import Metre
from ...support.toml import Table, Via, check_known, convert_key, one_of, opened, under, within
from .pattern import PARTS, TEXTURES, USES, Pattern

SHIPPED = Path(__file__).parent / "shipped"


class _PatternTable(Table, frozen=True):
    metre: Annotated[Metre, Via(str, Metre.parse)]
    use: Annotated[str, one_of(USES)] = "groove"
    weight: Annotated[float, within(0.001, 1000)] = 1.0
    bass: str | None = None
    chord: str | None = None
    low: str | None = None
    middle: str | None = None
    high: str | None = None
    line: str | None = None


def read_patterns(top: dict[str, Any]) -> tuple[Pattern, ...]:
    """From a file's top table. Raises RipienoError with the place and the cause of a fault."""
    check_known("texture", top, TEXTURES)
    patterns = []
    for texture in top:
        for number, table in enumerate(convert_key(top, texture, tuple[_PatternTable, ...]), 1):
            rows = {part: row for part in PARTS if (row := getattr(table, part)) is not None}
            with under(texture, number):
                patterns.append(Pattern.of(texture, table.metre, rows, table.use, table.weight))
    return tuple(patterns)


def load_patterns(path: str | Path) -> tuple[Pattern, ...]:
    with opened(Path(path)) as top:
        return read_patterns(top)


@cache
def shipped_patterns() -> tuple[Pattern, ...]:
    return tuple(pattern for path in sorted(SHIPPED.glob("*.toml")) for pattern in load_patterns(path))


def toml_of(patterns: Iterable[Pattern]) -> str:
    tables = []
    for pattern in patterns:
        lines = [f"[[{pattern.texture}]]", f'metre = "{pattern.metre}"']
        lines += [f'use = "{pattern.use}"'] * (pattern.use != "groove")
        lines += [f"weight = {pattern.weight:.3g}"] * (pattern.weight != 1)
        width = max(map(len, pattern.rows))
        lines += [f'{part:{width}} = "{" ".join(row.split())}"' for part, row in pattern.rows.items()]
        tables.append("\n".join(lines) + "\n")
    return "\n".join(tables)
