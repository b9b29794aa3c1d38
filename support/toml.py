"""Reading users' TOML files into structs, with errors that give the file, the place and the cause.

A schema is a `Table` whose annotations say what each key takes, and msgspec checks each value.
The tables are walked here, since msgspec's errors leave out the keys that a user chose.
"""

import os
import sys
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import msgspec
from msgspec import Meta

from .errors import RipienoError, quoted, unknown

MAX_BYTES = 1 << 20
MAX_ENTRIES = 256  # in a list of tables

Texts = tuple[str, ...]
_Moderate = Annotated[float, Meta(gt=-1e12, lt=1e12)]
Pair = tuple[_Moderate, _Moderate]
_Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
_IN_WORDS = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    dict: "a table",
    Texts: "text in quotes, or a list of such texts",
    Pair: "two numbers, such as [0, 1]",
}


class Table(msgspec.Struct, frozen=True):
    """A TOML table. Checks that involve several keys go in `__post_init__`."""


class Via(NamedTuple):
    """In `Annotated`: the file holds a `kind`, which `read` turns into the field's value."""

    kind: Any
    read: Callable[[Any], Any]


class PlacedError(RipienoError):
    """A cause, under its keys and list numbers, as in `osc.out[2].kind: ...`."""

    def __init__(self, cause: object, *place: str | int) -> None:
        self.cause = cause
        self.place = place
        keys = (quoted(k) if isinstance(k, str) and not k.isprintable() else k for k in place)
        steps = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
        super().__init__(f"{''.join(steps)[1:]}: {cause}")


@contextmanager
def under(*place: str | int) -> Iterator[None]:
    """Put these keys and list numbers before the place of any error raised inside."""
    try:
        yield
    except PlacedError as error:
        raise PlacedError(error.cause, *place, *error.place) from None
    except RipienoError as error:
        raise PlacedError(error, *place) from None


@contextmanager
def opened(path: Path) -> Iterator[dict[str, Any]]:
    """Give a file's top table, and put its name before any error raised inside."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise RipienoError(f"it is larger than {MAX_BYTES >> 20} MB")
        yield tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise RipienoError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise RipienoError(f"{path}: it is not UTF-8 text: save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise RipienoError(f"{path}: {error}") from error


def within(low: float, high: float, unit: str = "") -> Meta:
    """In `Annotated`: a range. Any other `Meta` also needs its error as its `description`."""
    return Meta(ge=low, le=high, description=f"must be {low} to {high} {unit}".strip())


def one_of(choices: Collection[str]) -> Via:
    """In `Annotated`: text that is one of these."""
    return Via(str, lambda text: check_known("value", [text], choices) or text)


def check_known(what: str, names: Iterable[str], known: Collection[str]) -> None:
    """Raise an error that suggests the nearest name, for the first that is not known."""
    for name in names:
        if name not in known:
            raise unknown(what, name, known)


def convert(value: Any, kind: Any, folder: Path = Path()) -> Any:
    """Check a TOML value against an annotation, and return it as that type.

    Paths are taken from `folder`. One item may stand for a list of them.
    """
    origin = get_origin(kind)
    arguments = get_args(kind)
    if origin is Annotated:
        base, rule = arguments
        if isinstance(rule, Via):
            return rule.read(convert(value, rule.kind, folder))
        return _checked(convert(value, base), kind, rule.description)
    if NoneType in arguments:  # TOML has no null, so None is only ever a default
        return convert(value, arguments[0], folder)
    if ... in arguments:
        value = value if isinstance(value, list) else [value]
    if kind in _IN_WORDS:
        return _checked(value, _Finite if kind is float else kind, f"must be {_IN_WORDS[kind]}")
    if origin is tuple:
        return tuple(_entries(value, arguments[0], folder))
    if origin is dict:
        table = convert(value, dict)
        return {key: convert_key(table, key, arguments[1], folder) for key in table}
    if kind is Path:
        if "\0" in convert(value, str):
            raise RipienoError("that is not a path")
        return folder / os.path.expanduser(value)
    return value if kind is Any else _struct(convert(value, dict), kind, folder)


def convert_key(table: dict[str, Any], key: str, kind: Any, folder: Path = Path()) -> Any:
    """`convert` the value of one key, which must be there."""
    with under(key):
        if key not in table:
            raise RipienoError("this key is missing")
        return convert(table[key], kind, folder)


def _checked(value: Any, kind: Any, cause: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise RipienoError(cause) from None  # never the value, which may be a secret


def _struct(table: dict[str, Any], schema: type[Table], folder: Path) -> Table:
    fields = {field.encode_name: field for field in msgspec.structs.fields(schema)}
    check_known("key", table, fields)
    given = {
        field.name: convert_key(table, key, field.type, folder)
        for key, field in fields.items()
        if key in table or field.required
    }
    return schema(**given)


def _entries(entries: list[Any], schema: type[Table], folder: Path) -> Iterator[Table]:
    """A list of tables, where text alone stands for a table with just the first key."""
    if len(entries) > MAX_ENTRIES:
        raise RipienoError(f"there may be at most {MAX_ENTRIES}")
    first_key = schema.__struct_encode_fields__[0]
    for number, entry in enumerate(entries, 1):
        with under(number):
            table = convert({first_key: entry} if isinstance(entry, str) else entry, schema, folder)
        yield table
