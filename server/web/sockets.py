"""What the page's two sockets share."""

import asyncio

from aiohttp import web


async def accept(request: web.Request, max_message: int) -> web.WebSocketResponse:
    socket = web.WebSocketResponse(heartbeat=5, max_msg_size=max_message, compress=False, timeout=1)
    await socket.prepare(request)
    return socket


async def write_backlog(socket: web.WebSocketResponse, backlog: asyncio.Queue[str]) -> None:
    try:
        while True:
            await socket.send_str(await backlog.get())
    except ConnectionError:
        return  # the reader sees it too, and clears up
