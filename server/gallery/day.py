"""The shape of a day: opening and closing, and slow change over hours."""

import math
from collections.abc import Callable
from datetime import datetime
from functools import partial

from ...agent import Centre, Report
from ...agent.parameters import PARAMETERS
from ...music import Key
from ..controls import Controls
from ..log import log
from ..output import Item, Output
from .drift import Drift
from .hours import Hours

_KEY_RANGE = 4  # sharps or flats, as far as the key drifts
_STEPS_ACROSS = 20  # at least, from one end of a span to the other, so that taking over is no jolt


class Gallery(Output):
    """It listens as an output does, in order to change key only between pieces."""

    precise = False

    def __init__(
        self,
        controls: Controls,
        room: str,
        wall: Callable[[], datetime] = datetime.now,
    ) -> None:
        super().__init__("")
        self._controls = controls
        self._room = room
        self._wall = wall
        self.hours: Hours | None = None
        self.drift: Drift | None = None
        self.open: bool | None = None
        controls.conductor.every(0.5, self.keep_hours)
        controls.conductor.every(5.0, self._drift)

    def keep_hours(self) -> None:
        """It acts only as the doors open and close, so start and stop by hand still work."""
        conductor = self._controls.conductor
        level = self.hours.level(self._wall()) if self.hours else 1.0
        conductor.fade = level or 1.0
        if self.open != (level > 0):
            self.open = level > 0
            conductor.do("start" if self.open else "stop")
            if self.hours:
                log.info("Open: playing" if self.open else "Closed: silent until the next opening")

    def _may_drift(self, name: str, drift: Drift) -> bool:
        """Not while someone is playing, nor soon after someone has set this parameter."""
        conductor = self._controls.conductor
        if name in ("tempo", "key") and conductor.agent.status.song:  # it has its own
            return False
        held = conductor.now() - self._controls.set_by_hand.get(name, -math.inf) < 60 * drift.hold
        return not held and not conductor.agent.status.with_player

    def _drift(self) -> None:
        if not (drift := self.drift):
            return
        for name, low, high in drift.spans:
            if self._may_drift(name, drift):
                goal = low + (high - low) * drift.wander(name, self._room, self._wall())
                present = self._controls.settings[name]
                most = max(abs(high - low) / _STEPS_ACROSS, PARAMETERS[name].kind == "int")
                value = min(max(goal, present - most), present + most)
                self._controls.set(name, round(value, 3), by_hand=False)

    def put(self, item: Item) -> None:
        """Between pieces the tonal centre moves, and `auto` picks a key next to it."""
        drift = self.drift
        piece_ends = isinstance(item, Report) and item.topic == "phrase" and item.values[1]
        if piece_ends and drift and drift.key and self._may_drift("key", drift):
            position = drift.wander("key", self._room, self._wall())
            sharps = round(-_KEY_RANGE + 2 * _KEY_RANGE * position)
            conductor = self._controls.conductor
            move = Centre(conductor.now(), Key.from_signature(sharps))
            # Not at once, since the agent's output is still being handed round.
            conductor.at("centre", move.time, partial(conductor.submit, move))
