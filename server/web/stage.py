"""The stage page's socket: music out to every open tab, and each tab's keys and controls in."""

import asyncio
import json
from collections.abc import Callable
from itertools import count
from typing import Any

from aiohttp import WSMsgType, web

from ...agent.events import Beat, LetGo, Pedal
from ...agent.parameters import PARAMETERS
from ...music import RipienoError
from ..actions import ACTIONS
from ..controls import Controls
from ..output import Output
from .sockets import accept, write_backlog

MAX_TABS = 64
MAX_BACKLOG = 512
MAX_MESSAGE = 8192  # bytes, which hold the longest chart
AHEAD = 0.06  # seconds by which notes reach a tab early, so that its audio clock can place them


class Stage(Output):
    precise = False

    def __init__(self, controls: Controls, health: Callable[[], dict[str, Any]]) -> None:
        super().__init__("page")
        self._controls = controls
        self._conductor = controls.conductor
        self._tabs: dict[asyncio.Queue[str], web.Request] = {}
        self._batch: list[Any] = []
        self._reports: dict[str, list[Any]] = {}  # the latest of each, for a new tab
        self._numbers = count(1)
        self._health = health
        self._conductor.every(1.0, self._send_health)

    def _add(self, *event: Any) -> None:
        if self._tabs:
            if not self._batch:
                asyncio.get_running_loop().call_soon(self._broadcast)
            self._batch.append(event)

    def _send_health(self) -> None:
        if self._tabs:
            self._add("health", 0, self._health() | {"tabs": len(self._tabs)})

    def _broadcast(self) -> None:
        text = json.dumps({"now": self._conductor.now(), "events": self._batch})
        self._batch = []
        for backlog, request in list(self._tabs.items()):
            if not backlog.full():
                backlog.put_nowait(text)
            elif request.transport:  # it has stopped reading
                self._conductor.counts["dropped"] += 1
                request.transport.abort()

    def note(self, time: float, voice: int, pitch: int, velocity: int) -> None:
        self._add("note", time, voice, pitch, velocity)

    def beat(self, time: float, beat: Beat) -> None:
        self._add("beat", time, beat.bar, beat.beat, beat.tempo)

    def report(self, time: float, topic: str, values: tuple[Any, ...]) -> None:
        self._reports[topic] = [topic, 0, *values]
        self._add(topic, time, *values)

    def announce(self, topic: str, values: tuple[Any, ...]) -> None:
        if (topic, values) == ("running", (False,)):
            self._reports.pop("next", None)  # once stopped, it expects nothing
        elif topic == "sung":  # its time is past, and a tab takes any such time for now
            values = (*values[:-1], self._conductor.now() - values[-1])
        self._add(topic, 0, *values)

    def close(self) -> None:
        for request in self._tabs.values():
            if request.transport:
                request.transport.close()

    def _hello(self, source: str) -> str:
        table = [
            {
                "name": p.name,
                "kind": p.kind,
                "help": p.help,
                "low": p.low,
                "high": p.high,
                "choices": self._controls.choices_of(p),
            }
            for p in PARAMETERS.values()
        ]
        events = [
            [
                "hello",
                0,
                {
                    "source": source,
                    "parameters": table,
                    "actions": ACTIONS,
                    "presets": self._controls.presets.names,
                },
            ],
            ["running", 0, self._conductor.agent.status.running],
            *(["param", 0, *item] for item in self._controls.settings.items()),
            *self._reports.values(),
        ]
        return json.dumps({"now": self._conductor.now(), "events": events})

    def _count_tabs(self) -> None:
        self.ahead = AHEAD if self._tabs else 0
        self._conductor.update_lead()

    async def connect(self, request: web.Request) -> web.StreamResponse:
        if len(self._tabs) >= MAX_TABS:
            raise web.HTTPServiceUnavailable(text=f"At most {MAX_TABS} tabs may be open.")
        socket = await accept(request, MAX_MESSAGE)
        backlog = asyncio.Queue[str](MAX_BACKLOG)
        source = f"page {next(self._numbers)}"
        backlog.put_nowait(self._hello(source))
        self._tabs[backlog] = request
        self._count_tabs()
        writer = asyncio.create_task(write_backlog(socket, backlog))
        try:
            async for message in socket:
                self.receive(message.data if message.type == WSMsgType.TEXT else "", source)
                await asyncio.sleep(0)  # a flood from one tab must leave the loop to the music
        finally:
            writer.cancel()
            del self._tabs[backlog]
            self._count_tabs()
            self._conductor.submit(LetGo(self._conductor.now(), source, gone=True))
        return socket

    def receive(self, text: str, source: str) -> None:
        try:
            message = json.loads(text)
        except ValueError, RecursionError:
            message = None
        try:
            if not (isinstance(message, list) and message and isinstance(message[0], str)):
                raise RipienoError('a message is a JSON list, such as ["tempo", 90]')
            if message[0] == "pedal":
                self._conductor.submit(Pedal(self._conductor.now(), message[1:] == [True], source))
            else:
                self._controls.handle(message[0], message[1:], source)
        except RipienoError as error:
            self._controls.refuse(error, "page")
