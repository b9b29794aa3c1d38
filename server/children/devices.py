"""The devices that the config names, each with its process, kept up with edits."""

import asyncio
import contextlib
from collections.abc import Hashable, Sequence

from ..log import log
from .child import PATIENCE, Child


class Devices[Wanted: Hashable]:
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._children: dict[Wanted, Child] = {}
        self._closing: set[asyncio.Task[None]] = set()

    def start(self, wanted: Wanted) -> Child:
        raise NotImplementedError

    @property
    def states(self) -> dict[str, str]:
        return {child.label: child.state for child in self._children.values()}

    def want(self, devices: Sequence[Wanted]) -> None:
        for unwanted in self._children.keys() - set(devices):
            child = self._children.pop(unwanted)
            child.stop()
            child.task.add_done_callback(self._closing.discard)
            self._closing.add(child.task)
        for wanted in devices:
            if wanted not in self._children:
                self._children[wanted] = self.start(wanted)

    def say(self, detail: str) -> None:
        """Once, however many devices it is true of."""
        if all(child.detail != detail for child in self._children.values()):
            log.info("%s: %s", self._kind, detail)

    async def settle(self) -> None:
        """Wait until each is open or known to be missing, so synths hear the first chord."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE):
                for child in self._children.values():
                    await child.settled.wait()

    async def close(self) -> None:
        """One at a time, since JACK clients that close together can hang."""
        while self._children or self._closing:
            self.want(list(self._children)[1:])
            await asyncio.wait(self._closing)
