"""The shape of a day: opening and closing, and slow change over hours."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from ...agent import Centre
from ...agent.parameters import PARAMETERS
from ...music import Key
from ..desk import Desk
from ..log import log
from ..output import Output
from .hours import Hours


@dataclass(frozen=True)
class Drift:
    spans: tuple[tuple[str, float, float], ...] = ()  # a parameter, and the range that it wanders in
    key: bool = False
    hours: float = 1.5  # between one turning point and the next
    hold: float = 20.0  # minutes for which a value that someone has set is left alone

    def wander(self, name: str, room: str, when: datetime) -> float:
        """From 0 to 1: smooth, different each day, and the same after a restart."""
        turn, through = divmod(when.timestamp() / 3600 / self.hours, 1)
        before, after = (random.Random(f"{room} {name} {turn + n}").random() for n in (0, 1))
        return before + (after - before) * (1 - math.cos(math.pi * through)) / 2


class Gallery(Output):
    """It listens as an output does, in order to change key only between pieces."""

    precise = False

    def __init__(self, desk: Desk, room: str, wall: Callable[[], datetime] = datetime.now) -> None:
        super().__init__("")
        self._desk, self._room, self._wall = desk, room, wall
        self.hours: Hours | None = None
        self.drift = Drift()
        self.open: bool | None = None
        desk.conductor.every(0.5, self.keep_hours)
        desk.conductor.every(5.0, self._drift)

    def keep_hours(self) -> None:
        """It acts only as the doors open and close, so start and stop by hand still work."""
        conductor, level = self._desk.conductor, self.hours.level(self._wall()) if self.hours else 1.0
        conductor.fade = level or 1.0
        if self.open != (level > 0):
            self.open = level > 0
            conductor.do("start" if self.open else "stop")
            if self.hours:
                log.info("Open: playing" if self.open else "Closed: silent until the next opening")

    def _free(self, name: str) -> bool:
        desk = self._desk
        held = desk.conductor.now() - desk.touched.get(name, -math.inf) < 60 * self.drift.hold
        return not held and not desk.conductor.agent.status.with_player

    def _drift(self) -> None:
        for name, low, high in self.drift.spans:
            if self._free(name):
                goal, now = (
                    low + (high - low) * self.drift.wander(name, self._room, self._wall()),
                    self._desk.settings[name],
                )
                most = max(abs(high - low) / 20, PARAMETERS[name].kind == "int")  # so that taking over is no jolt
                self._desk.set(name, round(min(max(goal, now - most), now + most), 3), by_hand=False)

    def put(self, item: Any) -> None:
        if self.drift.key and getattr(item, "topic", "") == "phrase" and item.values[1] and self._free("key"):
            # Between pieces the tonal centre moves, and `auto` picks a key next to it.
            when = self._wall()
            sharps = round(-4 + 8 * self.drift.wander("key", self._room, when))
            conductor = self._desk.conductor
            move = Centre(conductor.now(), Key.from_signature(sharps))
            conductor.at("centre", move.time, partial(conductor.submit, move))  # the agent is still speaking
