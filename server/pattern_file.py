"""The user's own patterns, kept up with their file."""

import asyncio
from pathlib import Path

from ..agent import Repattern
from ..models.patterns import load_patterns
from ..music import RipienoError
from .controls import Controls
from .log import log
from .watch import Watched


class PatternFile:
    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._conductor = controls.conductor
        self._file: Watched | None = None
        self.states: dict[str, str] = {}  # so that a page that opens later still shows a fault

    async def look(self, path: Path | None) -> None:
        """Take up the file if it is new or has changed. With none, the shipped patterns play."""
        file = self._file
        if path and not (file and file.path == path):
            self._file = await asyncio.to_thread(Watched, path)
            await self._load(path)
        elif path and file and await asyncio.to_thread(file.changed):
            await self._load(path)
        elif file and not path:
            self._file = None
            self.states = {}
            self._conductor.submit(Repattern(self._conductor.now(), ()))

    async def _load(self, path: Path) -> None:
        try:
            patterns = await asyncio.to_thread(load_patterns, path)
        except RipienoError as error:
            cause = str(error).removeprefix(f"{path}: ")  # only the log may name the file
            refusal = RipienoError(f"the pattern file is refused: {cause}")
            self._controls.refuse(refusal, str(path))
            self.states = {"patterns": f"refused: {cause}"}
        else:
            self._conductor.submit(Repattern(self._conductor.now(), patterns))
            self.states = {"patterns": "ok"}
            log.info("Patterns: %d from %s", len(patterns), path)
