"""Patterns as TOML: a list of tables for each texture."""

import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from ...music import Metre
from ...support.errors import RipienoError, quoted
from ...support.toml import PlacedError, Table, Via, check_known, convert, one_of, opened, under, within
from .pattern import PARTS, TEXTURES, USES, Pattern

SHIPPED = Path(__file__).parent / "shipped"
_SYNONYMS = {"meter": "metre", "time": "metre", "time_signature": "metre", "chords": "chord"}
_HEADING = "start each pattern with its texture in double brackets, such as [[oompah]]"
_LINE = 'write a line such as metre = "3/4", with straight quotes and plain spaces, or start a comment with #'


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


def _respelt(entry: Any) -> Any:
    """A table, or a list of them, in lower case and with the schema's own name for each key."""
    if isinstance(entry, list):
        return [_respelt(each) for each in entry]
    if not isinstance(entry, dict):
        return entry
    table = {}
    for key, value in entry.items():
        name = _SYNONYMS.get(key.lower(), key.lower())
        if name in table:
            raise RipienoError(f"a pattern gives {quoted(name)} twice")
        table[name] = value.lower() if isinstance(value, str) else value
    return table


def read_patterns(top: dict[str, Any]) -> tuple[Pattern, ...]:
    """From a file's top table. Raises RipienoError with the place and the cause of a fault."""
    patterns = []
    for heading, entries in top.items():
        texture = heading.lower()
        if not isinstance(entries, list | dict):
            raise PlacedError(f"it belongs to no pattern: {_HEADING}", heading)
        if texture in ("auto", "chorale", "pad"):
            raise RipienoError(f"{texture} takes no patterns: those that do are {', '.join(TEXTURES)}")
        check_known("texture", [texture], TEXTURES)
        with under(texture):
            tables = convert(_respelt(entries), tuple[_PatternTable, ...])
        for number, table in enumerate(tables, 1):
            rows = {part: row for part in PARTS if (row := getattr(table, part)) is not None}
            with under(texture, number):
                patterns.append(Pattern.of(texture, table.metre, rows, table.use, table.weight))
    return tuple(patterns)


def load_patterns(path: str | Path) -> tuple[Pattern, ...]:
    try:
        with opened(Path(path)) as top:
            return read_patterns(top)
    except RipienoError as error:
        if not isinstance(error.__cause__, tomllib.TOMLDecodeError):
            raise
        # The parser gives the place, but not what a musician should type there.
        about_tables = str(error.__cause__).startswith(("Cannot", "Expected ']"))
        raise RipienoError(f"{error}: {_HEADING if about_tables else _LINE}") from error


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
