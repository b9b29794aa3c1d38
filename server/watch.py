"""Noticing edits to a file."""

import contextlib
from pathlib import Path

from ..support.toml import MAX_BYTES


class Watched:
    """Make it before the file is loaded, so that no edit is missed. It reads the disk, so keep it off the loop."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.contents = self._seen = self._read()  # None if it cannot be read

    def _read(self) -> bytes | None:
        with contextlib.suppress(OSError), self.path.open("rb") as file:
            return file.read(MAX_BYTES + 1)

    def changed(self) -> bool:
        """True once for each edit, when two looks agree: an editor may be halfway through saving."""
        before = self._seen
        self._seen = self._read()
        if self._seen != before or self._seen == self.contents:
            return False
        self.contents = self._seen
        return True
