"""Getting the song that was last asked for to the agent, while the music goes on."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from ...agent import GoTo, LoadSong, Set, Song, prepare_song
from ...agent.parameters import bars_of
from ...music import Metre, RipienoError
from ...music.files.chart import parse_chart
from ...support.errors import quoted
from ..conductor import Conductor
from .process import Job
from .worker import Worker

NO_LOOP = "off"


@dataclass(eq=False)
class Request:
    """A song, and what has been said of it while it loads."""

    name: str
    source: Path | str | None  # a file, a chart's text, or no song
    tempo: float | None = None  # in place of the written one
    loop: str = NO_LOOP
    bar: int | None = None


class Loader:
    def __init__(
        self,
        conductor: Conductor,
        style: Callable[[], Awaitable[str | Path]],
        on_load: Callable[[Request], None],
        on_error: Callable[[RipienoError], None],
    ) -> None:
        self._conductor = conductor
        self._style = style
        self._on_load = on_load
        self.on_error = on_error
        self.worker = Worker()
        self.wanted: Request | None = None  # until it has loaded, or failed to
        self.task: asyncio.Task[None] | None = None

    def ask(self, request: Request) -> None:
        """In place of any that is still loading."""
        self.wanted = request
        if request.source is None:
            self._hand_over(request, None)
        elif not self.task:
            self.task = asyncio.create_task(self._load())

    def loop(self, text: str) -> None:
        """Raises RipienoError for bars that the song lacks, as does `go_to`."""
        if self.wanted:
            self.wanted.loop = text
            return
        if bars := bars_of(text):
            self._song().span_of(*bars)
        self._conductor.submit(Set(self._conductor.now(), "loop", text))

    def go_to(self, bar: int) -> None:
        if self.wanted:
            self.wanted.bar = bar
            return
        self._song().span_of(bar, bar)
        self._conductor.submit(GoTo(self._conductor.now(), bar))

    async def close(self) -> None:
        if self.task:
            self.task.cancel()
            await asyncio.wait([self.task])
        await self.worker.stop()

    def _song(self) -> Song:
        if not (song := self._conductor.agent.status.song):
            raise RipienoError("there are no bars to go by until a song is loaded")
        return song

    async def _load(self) -> None:
        try:
            while request := self.wanted:
                try:
                    song = await self._prepare(request)
                except RipienoError as error:
                    if self.wanted is request:
                        self.wanted = None
                        self.on_error(RipienoError(f"song {quoted(request.name)}: {error}"))
                else:
                    if self.wanted is request:
                        self._hand_over(request, song)
        finally:
            self.task = None
            self.wanted = None

    async def _prepare(self, request: Request) -> Song | None:
        if isinstance(request.source, Path):
            job = Job(request.source, request.name, await self._style())
            return await self.worker.prepare(job, lambda: self.wanted is request)
        # A chart is too little work to be worth waiting for a process to start.
        text = str(request.source)
        metre = Metre.parse(self._conductor.agent.settings["metre"])
        return await asyncio.to_thread(lambda: prepare_song(parse_chart(text, metre), request.name))

    def _hand_over(self, request: Request, song: Song | None) -> None:
        conductor = self._conductor
        settings = conductor.agent.settings
        self.wanted = None
        if isinstance(request.source, str):
            request.tempo = settings["tempo"]
        self.loop(NO_LOOP)
        if song or conductor.agent.status.song:
            conductor.submit(LoadSong(conductor.now(), song, request.tempo))
        self._on_load(request)
        try:
            self.loop(request.loop)
            if request.bar is not None:
                self.go_to(request.bar)
        except RipienoError as error:
            self.on_error(error)
