"""HTTP: the page and its sockets, the last take, health and OSCQuery."""

import asyncio
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.log import server_logger

from ..controls import Controls
from ..osc import query as oscquery
from ..recording.recorder import RecentRecorder
from .guard import guard
from .microphones import PageMicrophones
from .stage import Stage

PAGE = Path(__file__).parent / "page"
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


class Web:
    def __init__(
        self,
        controls: Controls,
        microphones: PageMicrophones,
        health: Callable[[], dict[str, Any]],
        token: str | None,
        name: str,
        osc_port: int,
    ) -> None:
        self._controls = controls
        self._microphones = microphones
        self._health = health
        self._token = token
        self._info = oscquery.host_info(name, osc_port)
        self._stage = Stage(controls, health)
        paths = [path for path in PAGE.iterdir() if path.suffix in _TYPES]
        self._files = {path.name: (path.read_bytes(), _TYPES[path.suffix]) for path in paths}
        self._runners: list[web.AppRunner] = []
        controls.conductor.add(self._stage)
        self._recent = RecentRecorder(controls.conductor)

    async def serve_page(self, listener: socket.socket) -> None:
        routes = [
            web.get("/socket", self._stage.connect),
            web.get("/microphone", self._microphones.connect),
            web.get("/health", self._report),
            web.get("/take.mid", self._take),
            web.get("/{path:ripieno.*}", self._query),
            web.get("/{file:.*}", self._file),
        ]
        await self._serve(listener, routes)

    async def serve_oscquery(self, listener: socket.socket) -> None:
        await self._serve(listener, [web.get("/{path:.*}", self._query)])

    async def _serve(self, listener: socket.socket, routes: list[web.RouteDef]) -> None:
        app = web.Application(middlewares=[guard(self._token)], client_max_size=4096)
        app.add_routes(routes)
        # aiohttp logs the text of a malformed request, which might hold the token.
        server_logger.disabled = True
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2, keepalive_timeout=30)
        await runner.setup()
        self._runners.append(runner)
        await web.SockSite(runner, listener).start()

    async def close(self) -> None:
        for runner in self._runners:
            await runner.cleanup()

    async def _file(self, request: web.Request) -> web.Response:
        if "HOST_INFO" in request.query:
            return web.json_response(self._info)
        if not (found := self._files.get(request.match_info["file"] or "index.html")):
            raise web.HTTPNotFound
        return web.Response(body=found[0], content_type=found[1], charset="utf-8")

    async def _report(self, request: web.Request) -> web.Response:
        return web.json_response(self._health())

    async def _take(self, request: web.Request) -> web.Response:
        if not (take := self._recent.take()):
            raise web.HTTPNotFound(text="Nothing has been played yet.")
        headers = {"Content-Disposition": 'attachment; filename="ripieno.mid"'}
        body = await asyncio.to_thread(take.midi)
        return web.Response(body=body, content_type="audio/midi", headers=headers)

    async def _query(self, request: web.Request) -> web.Response:
        if "HOST_INFO" in request.query:
            return web.json_response(self._info)
        if not (node := oscquery.node(request.path, self._controls)):
            raise web.HTTPNotFound
        asked = [name for name in request.query if name != "token"]
        answer = {name: node[name] for name in asked if name in node} if asked else node
        return web.json_response(answer)
