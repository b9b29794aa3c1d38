"""When the next step falls, and where in the bar: by its own tempo, by taps, or by an outside clock."""

import math
from collections import deque
from statistics import median

from ...music import STEPS, Metre

_SWUNG = (0, 0.5, 1, 0.5)  # steps of delay at full swing, through a crotchet
_RARITY = (2.6, 1.2, 0, 0, 0)  # how unlikely a note is, in nats, by the weight of its place


class Pulse:
    def __init__(self, metre: Metre, tempo: float, swing: float) -> None:
        self.metre, self.swing = metre, swing
        self.step = 60 / STEPS / tempo  # seconds
        self.at = 0.0  # of the next step, before swing
        self.place, self.bar, self.count = 0, 1, 0
        self.outside: int | None = None  # the next step, as an outside clock counts
        self.limit = math.inf  # the step, so counted, that must wait for the clock
        self._taps: deque[float] = deque(maxlen=6)
        self._tapped = 0

    @property
    def tempo(self) -> float:
        return 60 / STEPS / self.step

    @property
    def on_beat(self) -> bool:
        return self.place % self.metre.beat == 0

    @property
    def stalled(self) -> bool:
        return (self.outside or 0) >= self.limit

    def time_of(self, ahead: int = 0) -> float:
        swung = self.swing * _SWUNG[(self.place + ahead) % STEPS] if self.metre.beat == STEPS else 0
        return self.at + (ahead + swung) * self.step

    def move(self, steps: int = 1) -> None:
        self.at += steps * self.step
        self.count += steps
        bars, self.place = divmod(self.place + steps, self.metre.bar)
        self.bar += bars
        if self.outside is not None:
            self.outside += steps

    def retime(self, tempo: float, now: float) -> None:
        step = 60 / STEPS / tempo
        self.at, self.step = now + (self.at - now) * (step / self.step if self.at > now else 1), step

    def nearest(self, time: float) -> int:
        """The step that a note at `time` means, counted from the next one."""
        spread = min(0.05, 0.33 * self.step)

        def cost(ahead: int) -> float:
            weight = self.metre.weight((self.place + ahead) % self.metre.bar)
            return ((time - self.time_of(ahead)) / spread) ** 2 / 2 + _RARITY[weight]

        return min(range(-2, 2), key=cost)

    def free(self, now: float, outside: bool) -> None:
        """Start again, on its own or waiting for an outside clock."""
        self.at, self.outside, self.limit = now, None, 0 if outside else math.inf

    def sync(self, time: float, position: float, tempo: float, ahead: float) -> bool:
        """Take an outside clock's word. True if that was a jump."""
        steps = position * STEPS
        jumped = self.outside is None or not -STEPS <= self.outside - steps <= STEPS + 1
        if self.outside is None or jumped:
            self.outside = math.ceil(steps - 0.05)
            bars, self.place = divmod(self.outside, self.metre.bar)
            self.bar = bars + 1
        self.step = 60 / STEPS / min(max(tempo, 10), 600)
        self.at, self.limit = time + (self.outside - steps) * self.step, steps + ahead * STEPS
        return jumped

    def tap(self, time: float) -> float | None:
        """The tapped tempo, once there is one. A pause starts a new count."""
        if self._taps and time - self._taps[-1] < 0.08:
            return None  # a bouncing switch
        gaps = [b - a for a, b in zip(self._taps, list(self._taps)[1:])]
        if self._taps and time - self._taps[-1] > (2.2 * median(gaps) if gaps else 3.2):
            self._taps.clear()
            gaps = []
        gaps += [time - self._taps[-1]] if self._taps else []
        self._tapped = self._tapped + 1 if self._taps else 0
        self._taps.append(time)
        return 60 * self.metre.beat / STEPS / median(gaps[-4:]) if gaps else None

    def counted(self, time: float) -> int | None:
        """The place in the bar at `time` by the taps, the first of which was beat 1; None if they are stale."""
        steps = round((time - self._taps[-1]) / self.step / 2) * 2 if len(self._taps) > 1 else math.inf
        if steps > 2 * self.metre.bar:
            return None
        return (self._tapped * self.metre.beat + int(steps)) % self.metre.bar
