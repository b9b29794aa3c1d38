"""Writing a file so that a crash leaves the old one or the new one, never a part of either."""

import os
from pathlib import Path


def write_atomically(path: Path, data: bytes, *, keep: Path | None = None) -> None:
    """`keep`, if given, becomes the file as it was before."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if keep and path.exists():
            path.replace(keep)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
