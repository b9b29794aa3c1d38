"""The server's end of `process.py`: the notes that one microphone hears, for the agent, the page and the recorder."""

import math
from collections.abc import Sequence
from typing import Any

from ...agent import events_of
from ...agent.events import LetGo
from ...models.hearing import Change, Sung
from ..children.child import Child
from ..controls import Controls
from .band import BandNews
from .timed import TROUBLES


class Microphone(Child):
    """Its label is its notes' source."""

    what = "the microphone's process"

    def __init__(
        self,
        controls: Controls,
        band: BandNews,
        label: str,
        voice: int | None,
        arguments: Sequence[object],
    ) -> None:
        super().__init__(controls.conductor, label, f"{__package__}.process", arguments)
        self._controls = controls
        self._band = band
        self._voice = voice
        self._is_connected = False
        self._warned: set[str] = set()
        self._shown = -math.inf  # the latest start or end that has been announced

    def warn(self, text: str) -> None:
        """Of a trouble with the sound, once for each time that the microphone is connected."""

    def connect(self, detail: str) -> None:
        self._is_connected = True
        self._warned.clear()
        self._band.subscribe(self.send)

    def disconnect(self) -> None:
        if self._is_connected:
            self._is_connected = False
            self._band.unsubscribe(self.send)
            now = self.conductor.now()
            self.conductor.submit_sung(LetGo(now, self.label, gone=True))
            self._show(0, 0, now)

    def hear(self, kind: str, *values: Any) -> None:
        match kind, values:
            case "sung", (change, *fields):
                self._sing(Sung(Change(change), *fields))
            case "trouble", (trouble,):
                self.state = trouble or "ok"
                if trouble and trouble not in self._warned:
                    self._warned.add(trouble)
                    self.warn(TROUBLES[trouble])

    def _sing(self, sung: Sung) -> None:
        self._controls.heard["audio"] = sung.time
        for event in events_of(sung, 0.0, self._voice, self.label):
            self.conductor.submit_sung(event)
        if sung.change is Change.START:
            self._show(sung.pitch, sung.velocity, sung.began)
            self._band.tell()  # a song now expects its next note
        elif sung.change is Change.END:
            self._show(sung.pitch, 0, min(sung.ended, sung.time))
        elif sung.change is Change.CORRECT:
            self.conductor.announce("corrected", self.label, sung.pitch)

    def _show(self, pitch: int, velocity: int, time: float) -> None:
        """At its real time, but never overlapping the note before."""
        self._shown = max(time, self._shown)
        self.conductor.announce("sung", self.label, pitch, velocity, self._shown)
