"""Reading users' TOML files, with errors that give the place and the cause."""

import math
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from .errors import RipienoError, quoted, unknown

MAX_BYTES = 1 << 20
T = TypeVar("T")
_KINDS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false",
          list: "a list", dict: "a table"}  # fmt: skip


class Table:
    def __init__(self, values: dict[str, Any], file: str, place: str = "") -> None:
        self.values, self.file, self.place = values, file, place

    @classmethod
    def read(cls, path: Path) -> "Table":
        try:
            if path.stat().st_size > MAX_BYTES:
                raise RipienoError(f"it is larger than {MAX_BYTES >> 20} MB")
            return cls(tomllib.loads(path.read_text("utf-8-sig")), str(path))
        except OSError as error:
            raise RipienoError(f"{path}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise RipienoError(f"{path}: it is not UTF-8 text: save it as UTF-8") from error
        except (ValueError, RecursionError) as error:
            raise RipienoError(f"{path}: {error}") from error

    def _at(self, key: str) -> str:
        return ".".join(filter(None, (self.place, key if key.isprintable() else quoted(key))))

    def error(self, key: str, cause: object) -> RipienoError:
        return RipienoError(": ".join(filter(None, (self.file, self._at(key), str(cause)))))

    def only(self, *keys: str) -> "Table":
        for key in self.values:
            if key not in keys:
                raise self.error("", unknown("key", key, keys))
        return self

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        """With no default, the key must be there."""
        value: Any = self.values.get(key, default)
        if value is None:
            raise self.error(key, "this key is missing")
        if kind is float and type(value) is int and abs(value) < 1e18:
            value = float(value)
        if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
            raise self.error(key, f"must be {_KINDS[kind]}")  # never the value, which may be a secret
        return value

    def choice(self, key: str, choices: tuple[str, ...], default: str | None = None) -> str:
        value = self.get(key, str, default)
        if value not in choices:
            raise self.error(key, unknown("value", value, choices))
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        """One text, a list of them, or none."""
        value = self.values.get(key, [])
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) for each in values):
            raise self.error(key, "must be text in quotes, or a list of such texts")
        return tuple(values)

    def table(self, key: str) -> "Table":
        return Table(self.get(key, dict, {}), self.file, self._at(key))

    def tables(self, key: str) -> list["Table"]:
        """`[[key]]` tables. One written as `[key]` counts too."""
        value = self.values.get(key, [])
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(each, dict) for each in values):
            raise self.error(key, f"must be written as [[{self._at(key)}]] tables")
        return [Table(each, self.file, f"{self._at(key)}[{n}]") for n, each in enumerate(values, 1)]
