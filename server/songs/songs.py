"""What the messages about songs mean."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

from ...agent.parameters import Parameter, number_of
from ...music import RipienoError
from ...music.files.limits import MAX_BARS
from ..conductor import Conductor
from ..log import log
from .folder import CHART
from .loader import NO_LOOP, Loader, Request
from .set_list import SetList

_BAR = Parameter("bar", 1, "", 0, MAX_BARS)


def text_of(arguments: Sequence[Any]) -> str:
    """Max and Pure Data send each word as an argument, and Pure Data sends 5 as 5.0."""
    whole = (int(each) if isinstance(each, float) and each.is_integer() else each for each in arguments)
    return " ".join(map(str, whole))


def loop_of(arguments: Sequence[Any]) -> str:
    """A lone 0 is a switch that is off."""
    return NO_LOOP if len(arguments) == 1 and number_of(arguments[0]) == 0 else text_of(arguments)


class Songs:
    def __init__(
        self,
        conductor: Conductor,
        style: Callable[[], Awaitable[str | Path]],
        on_own_tempo: Callable[[], object],
        on_error: Callable[[RipienoError], None],
    ) -> None:
        """`on_own_tempo` is called when a song is loaded at its written tempo."""
        self._conductor = conductor
        self._on_own_tempo = on_own_tempo
        self.set_list = SetList()
        self.loader = Loader(conductor, style, self._loaded, on_error)

    @property
    def unsaved(self) -> set[str]:
        """The parameters that would mean nothing at the next start."""
        return {"loop"} if self.set_list.lasts(self._conductor.agent.settings["song"]) else {"loop", "song"}

    def is_chosen(self, text: str) -> bool:
        """Whether that song is playing or loading. To choose it again would start it again."""
        wanted = self.loader.wanted
        return self.set_list.find(text) == (wanted.name if wanted else self._conductor.agent.settings["song"])

    def choose(self, text: str) -> None:
        name = self.set_list.find(text)
        self.loader.ask(Request(name, self.set_list.take(name)))

    def play_chart(self, text: str) -> None:
        self.loader.ask(Request(CHART, text))

    def go_to(self, arguments: Sequence[Any]) -> None:
        if len(arguments) != 1:
            raise RipienoError("bar takes the number of one of the song's bars")
        self.loader.go_to(int(_BAR.checked(arguments[0])))

    def give_tempo(self, tempo: float) -> None:
        """One that is set while a song loads is meant for that song."""
        if self.loader.wanted:
            self.loader.wanted.tempo = tempo

    async def look(self, folder: Path | None) -> None:
        """Take up any change to the folder. Its first song then need not wait for a process to start."""
        try:
            changed = await self.set_list.look(folder)
        except RipienoError as error:
            self.loader.on_error(error)
            return
        if changed:
            self._conductor.announce("songs", self.set_list.choices)
        if changed and folder:
            log.info("Songs: %d in %s", len(self.set_list), folder)
            self.loader.worker.start()

    def _loaded(self, request: Request) -> None:
        log.info("Song: %s", request.name)
        if isinstance(request.source, str):
            self.set_list.chart = request.source
        elif request.source and request.tempo is None:
            self._on_own_tempo()
