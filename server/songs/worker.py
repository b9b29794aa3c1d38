"""The server's end of `process.py`. It starts that when it is needed, and again if it dies."""

import asyncio
import multiprocessing
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from time import monotonic
from typing import Any

from ...agent import Song
from ...music import RipienoError
from . import pieces, process
from .process import Job

PATIENCE = 120.0  # seconds for one song
_WORTH_FINISHING = 1.0  # seconds for a song that is no longer wanted, since starting afresh takes longer
_LOOK_EVERY = 0.01  # seconds


class Worker:
    def __init__(self, target: Callable[[Any], None] = process.run) -> None:
        self._target = target
        self._started: asyncio.Task[tuple[BaseProcess, Any]] | None = None
        self._ready = False

    def start(self) -> asyncio.Task[tuple[BaseProcess, Any]]:
        """Unless it has been started. The task gives the process, and the connection to it."""
        if not self._started:
            self._ready = False
            self._started = asyncio.create_task(asyncio.to_thread(self._spawn))
        return self._started

    def _spawn(self) -> tuple[BaseProcess, Any]:
        # A fork would take the server's sockets and the lock on its state with it.
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        with theirs:
            child = context.Process(target=self._target, args=(theirs,), daemon=True)
            child.start()
        return child, ours

    async def prepare(self, job: Job, is_wanted: Callable[[], bool]) -> Song | None:
        """One at a time. It may give None if the song stops being wanted, and raises RipienoError with any cause."""
        try:
            link = await self._connect()
            if not is_wanted():
                return None
            link.send(job)
            if not await _answers(link, is_wanted):
                await self.stop()
                return None
            answer = await asyncio.to_thread(pieces.receive, link)
        except (EOFError, OSError) as error:
            await self.stop()
            cause = f"took more than {PATIENCE:g} s" if isinstance(error, TimeoutError) else "stopped"
            raise RipienoError(f"the process that reads it {cause}") from error
        if isinstance(answer, str):
            raise RipienoError(answer)
        return answer

    async def _connect(self) -> Any:
        child, link = await asyncio.shield(self.start())
        if not child.is_alive():  # it ended while it had nothing to do, which is no fault of this song's
            await self.stop()
            _, link = await asyncio.shield(self.start())
        if not self._ready:
            await _answers(link, lambda: True)
            link.recv()
            self._ready = True
        return link

    async def stop(self) -> None:
        started = self._started
        self._started = None
        if started:
            await asyncio.wait([started])
            if not started.exception():
                child, _ = started.result()
                child.kill()
                await asyncio.to_thread(child.join)


async def _answers(link: Any, is_wanted: Callable[[], bool]) -> bool:
    """Wait until there is something to read, or nobody wants it. On Windows, the loop cannot watch a pipe."""
    since = monotonic()
    while not link.poll():
        waited = monotonic() - since
        if waited > PATIENCE:
            raise TimeoutError
        if waited > _WORTH_FINISHING and not is_wanted():
            return False
        await asyncio.sleep(_LOOK_EVERY)
    return True
