"""The tracker on the server's clock, and what can be wrong with the sound that it is given."""

from collections import deque
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ...models.hearing import Sung, Tracker

TROUBLES = {
    "silent": "nothing but digital silence is coming in: check that the input is not muted, that this is the right "
    "channel, and that the system lets this program use the microphone",
    "clipping": "the input is clipping: turn its gain down, or move back from the microphone",
}
_SILENT = 3.0  # seconds of zeros, which no room gives
_DOZING = 0.1  # seconds of sound under the gate that are heard in one go, which costs a quarter as much
_READINGS = 128  # about a second of blocks


class Block(NamedTuple):
    samples: np.ndarray
    time: float  # by `perf_counter`, of its last sample. It may be late, but is never early
    follows_gap: bool = False  # whether some sound before it was lost


class TimedTracker:
    """The gap between the two clocks is the least of the latest readings.

    So a block that is held up moves nothing, while drift and sound that is lost unnoticed are followed.
    """

    def __init__(self, rate: int) -> None:
        self.tracker = Tracker(rate)
        self._gaps: deque[float] = deque(maxlen=_READINGS)
        self._rate = rate
        self._unheard: list[np.ndarray] = []
        self._time = self._last_sound = 0.0  # on the tracker's clock

    def hear(self, block: Block) -> list[Sung]:
        """Each is dated now, so that its delay counts every buffer on the way."""
        tracker = self.tracker
        self._unheard.append(block.samples)
        self._time += len(block.samples) / self._rate
        if block.follows_gap:
            self._gaps.clear()
        self._gaps.append(block.time - self._time)
        power = float(block.samples @ block.samples) / max(len(block.samples), 1)
        if power:
            self._last_sound = self._time
        if tracker.pitch is None and power < 10 ** (tracker.gate / 10) and self._time < tracker.time + _DOZING:
            return []
        found = tracker.hear(np.concatenate(self._unheard))
        self._unheard.clear()
        if not found:
            return found
        gap = min(self._gaps)
        now = perf_counter()
        return [each._replace(time=now, began=min(each.began + gap, now), ended=each.ended + gap) for each in found]

    def hear_own(self, time: float, pitch: int, velocity: int) -> None:
        """Only after the first block."""
        self.tracker.hear_own(time - min(self._gaps), pitch, velocity)

    @property
    def trouble(self) -> str | None:
        """A key of `TROUBLES`."""
        if self._time - self._last_sound > _SILENT:
            return "silent"
        return "clipping" if self.tracker.is_clipping else None
