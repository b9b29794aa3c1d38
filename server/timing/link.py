"""Ableton Link, through the optional aalink package.

It joins a session only while `clock` is `link`.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ...agent.events import Sync
from ...music import RipienoError
from ..conductor import Conductor

_INTERRUPTED = 0.0005  # seconds: a reading that took longer has no known time


def require_link() -> None:
    if not find_spec("aalink"):
        raise RipienoError("the link clock needs the optional extra: install Ripieno as `.[link]`")


class LinkClock:
    def __init__(self, conductor: Conductor) -> None:
        self._conductor = conductor
        self._link: Any = None
        self._tempo = 0.0
        self._conductor.every(0.05, self._poll)

    def _poll(self) -> None:
        settings = self._conductor.agent.settings
        now = self._conductor.now
        if settings["clock"] != "link":
            self.close()
            return
        if not self._link:
            self._link = import_module("aalink").Link(settings["tempo"])
            self._tempo = settings["tempo"]
        link = self._link
        if not link.enabled:
            link.enabled = True
        if link.quantum != (bar := self._conductor.agent.status.metre.crotchets):
            link.quantum = bar
        if settings["tempo"] != self._tempo:  # set here, so offered to the session
            link.tempo = settings["tempo"]
        before = now()
        beat = link.beat
        after = now()
        if after - before < _INTERRUPTED:
            self._conductor.submit(Sync((before + after) / 2, beat, link.tempo, 8.0))
        self._tempo = settings["tempo"]

    def close(self) -> None:
        if self._link and self._link.enabled:
            self._link.enabled = False
