"""The songs that can be chosen: those of the folder, kept up with it, and any that was given another way."""

import asyncio
from pathlib import Path

from ...agent.parameters import NO_SONG
from ...music import RipienoError
from ...support.errors import quoted
from .folder import CHART, Names, files_of, name_of, songs_among


class SetList:
    def __init__(self) -> None:
        self.given: dict[str, Path] = {}  # the file of `--song`, which hides one of its name in the folder
        self.chart = ""  # the last that was played
        self.states: dict[str, str] = {}
        self._folder: Path | None = None
        self._files: list[str] = []
        self._in_folder: dict[str, Path] = {}
        self._names = Names({})
        self._place = ""  # the last song in the folder to be asked for, even if it would not load

    def __len__(self) -> int:
        return len(self._in_folder)

    @property
    def choices(self) -> list[str]:
        """In the order of their numbers."""
        return [NO_SONG, *self._names.songs]

    def give(self, path: Path) -> None:
        self.given = {name_of(path): path}
        self._names = Names(self._in_folder | self.given)

    def lasts(self, name: str) -> bool:
        """Whether the name will mean the same at the next start."""
        return name != CHART and name not in self.given

    async def look(self, folder: Path | None) -> bool:
        """Take up any change to the folder, and return whether there was one.

        Raises RipienoError, once, when it cannot be read. The last list then stands.
        """
        try:
            files = await asyncio.to_thread(files_of, folder) if folder else []
        except RipienoError as error:
            if self.states != (states := {"songs": str(error)}):
                self.states = states
                raise
            return False
        self.states = {"songs": "ok"} if folder else {}
        if (folder, files) == (self._folder, self._files):
            return False
        songs = await asyncio.to_thread(songs_among, folder, files) if folder else {}
        self._names = await asyncio.to_thread(Names, songs | self.given)
        self._in_folder = songs
        self._folder = folder
        self._files = files
        return True

    def find(self, text: str) -> str:
        """A song's own name, from one as it was typed. Raises RipienoError unless just one fits."""
        if text.lower() == CHART and self.chart:
            return CHART
        return text if text == NO_SONG else self._names.find(text)

    def take(self, name: str) -> Path | str | None:
        """A song's file, a chart's text, or None for no song. The set goes on from there."""
        if name in self._in_folder:
            self._place = name
        return self.chart if name == CHART else self._names.songs.get(name)

    def neighbour(self, step: int) -> str:
        """The name of the song after the last one that was taken from the folder, or with -1 the one before."""
        names = list(self._in_folder)
        if not names:
            raise RipienoError("there is no set list: `songs` in the config file must name a folder of them")
        if self._place not in self._in_folder:
            return names[0 if step > 0 else -1]
        index = names.index(self._place) + step
        if not 0 <= index < len(names):
            raise RipienoError(f"{quoted(self._place)} is the {'last' if step > 0 else 'first'} song of the set")
        return names[index]
