"""The song that a server starts with."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...agent.parameters import NO_SONG, Value
from ...music import RipienoError
from ..controls import Controls

_OF_A_SONG = ("tempo", "loop")


class SongFlags(NamedTuple):
    """What only the command line can give."""

    file: Path | None = None
    chart: str | None = None
    style: Path | None = None  # a style's file, for the process that prepares songs


class Opening(NamedTuple):
    settings: Mapping[str, Value]  # as `song_settings` gives them
    flags: SongFlags
    insists: bool  # a flag asked for it, so the server must not start without it

    async def load(self, controls: Controls) -> None:
        """Returns when the agent has the song, or it is known why not."""
        songs = controls.songs
        loader = songs.loader
        controls.style_file = self.flags.style
        if self.flags.file:
            songs.set_list.give(self.flags.file)
        songs.set_list.chart = self.flags.chart or ""
        errors: list[RipienoError] = []
        report = loader.on_error
        loader.on_error = errors.append
        try:
            self._ask(controls)
        except RipienoError as error:
            errors.append(error)
        if loader.task:
            await asyncio.wait([loader.task])
        loader.on_error = report
        if errors and self.insists:
            raise errors[0]
        if errors:
            controls.set_by_hand.pop("song", None)  # or `none` would be saved, and outrank the config file
            report(errors[0])

    def _ask(self, controls: Controls) -> None:
        if "song" in self.settings:
            controls.songs.choose(controls.song_named([self.settings["song"]]))
        if "tempo" in self.settings:
            controls.songs.give_tempo(float(self.settings["tempo"]))
        if "loop" in self.settings:
            controls.songs.loader.loop(str(self.settings["loop"]))


def song_settings(sources: Sequence[Mapping[str, Value]]) -> dict[str, Value]:
    """The song, if any, and the tempo and loop that were given with it. Later sources outrank earlier ones.

    What a source below the song's says was not meant for that song.
    """
    found: dict[str, Value] = {}
    for source in sources:
        if "song" in source:
            found = {"song": source["song"]} if source["song"] != NO_SONG else {}
        found |= {name: source[name] for name in _OF_A_SONG if name in source}
    return found
