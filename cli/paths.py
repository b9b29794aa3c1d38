"""The files that a command reads and writes.

None replaces its input, or a file that the user did not name.
"""

import glob
import os
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from ..music import RipienoError
from ..support.atomic import write_atomically


def expand(patterns: Iterable[str | Path]) -> list[Path]:
    """With `*` and `?` filled in, which Windows' shells leave to the program."""
    paths = []
    for pattern in map(str, patterns):
        wild = not os.path.lexists(pattern) and ("*" in pattern or "?" in pattern)
        matches = sorted(glob.glob(pattern.replace("[", "[[]"))) if wild else [pattern]
        if not matches:
            raise RipienoError(f"{pattern}: no file matches")
        paths += map(Path, matches)
    return paths


def _identity(path: Path) -> object:
    """The same through links, and through any spelling that the disk takes for the same name."""
    try:
        status = path.stat()
    except OSError:
        return None
    # Some network disks number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def protect(inputs: Iterable[Path], outputs: Iterable[Path | None]) -> None:
    existing = {identity: path for path in outputs if path and (identity := _identity(path))}
    for path in inputs if existing else ():
        if clash := existing.get(_identity(path)):
            raise RipienoError(f"{clash} is an input, and would be overwritten: choose another -o")


def beside(path: Path) -> Iterator[Path]:
    """`song.abc`, `song-2.abc`, `song-3.abc` and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def write_new(names: Iterator[Path], data: bytes) -> Path:
    """Write under the first free name of these, even with another command doing the same."""
    for path in names:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        try:
            write_atomically(path, data)
        except BaseException:
            path.unlink()
            raise
        return path
    raise AssertionError("the names never end")


def write_beside(path: Path, data: bytes) -> Path:
    """At `path` if it is free, and otherwise under a number.

    An earlier copy of just these bytes will do.
    """
    for name in beside(path):
        if not os.path.lexists(name):
            break
        if name.is_file() and name.stat().st_size == len(data) and name.read_bytes() == data:
            return name
    return write_new(beside(path), data)
