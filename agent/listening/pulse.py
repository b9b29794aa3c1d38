"""When the next step falls, and where in the bar: by its own tempo, by taps, or by an outside clock."""

import math
from collections import deque
from statistics import median

from ...music import STEPS, Metre
from ...music.analysis.swing import DELAYS
from ..values import Moment

_RARITY = (2.6, 1.2, 0, 0, 0)  # how unlikely a note is, in nats, by the weight of its place


class Pulse:
    def __init__(self, metre: Metre, tempo: float, swing: float) -> None:
        self.metre = metre
        self.swing = swing
        self.step = 60 / STEPS / tempo  # seconds
        self.at = 0.0  # of the next step, before swing
        self.place = 0  # of the next step, in the bar
        self.bar = 1
        self.count = 0  # steps since the start
        self.outside: int | None = None  # the next step, as an outside clock counts
        self.limit = math.inf  # the step, so counted, that must wait for the clock
        self._taps: deque[float] = deque(maxlen=6)
        self._tapped = 0
        self._ticks = 0
        self._last_tick = -math.inf

    @property
    def tempo(self) -> float:
        return 60 / STEPS / self.step

    @property
    def on_beat(self) -> bool:
        return self.place % self.metre.beat == 0

    @property
    def beat_place(self) -> int:
        """The place of the beat that the next step is in."""
        return self.place - self.place % self.metre.beat

    @property
    def beat_seconds(self) -> float:
        return self.metre.beat * self.step

    @property
    def position(self) -> float:
        """Of the next step, in crotchets since the start."""
        return self.count / STEPS

    def moment(self, place: int | None = None) -> Moment:
        """The next step, or the same taken for another `place` in the bar."""
        return Moment(self.position, self.metre, (self.place if place is None else place) / STEPS)

    def restart(self, place: int) -> None:
        self.place = place
        self.bar = 1
        self.count = 0
        self._ticks = 0
        self._last_tick = -math.inf

    def set_place(self, place: int) -> None:
        self.place = place % self.metre.bar

    def change_metre(self, metre: Metre) -> None:
        """A bar starts with the next step, unless an outside clock has the bar lines."""
        self.metre = metre
        self.set_place(self.outside or 0)

    def wait_until(self, time: float) -> None:
        self.at = max(self.at, time)

    @property
    def stalled(self) -> bool:
        return (self.outside or 0) >= self.limit

    def time_of(self, ahead: int = 0) -> float:
        return self.at + (ahead + self.swing * self.delay(self.place + ahead)) * self.step

    def delay(self, place: int) -> float:
        """The steps by which full swing puts off this place in the bar."""
        return DELAYS[place % STEPS] if self.metre.beat == STEPS else 0

    def move(self, steps: int = 1) -> None:
        self.at += steps * self.step
        self.count += steps
        bars, self.place = divmod(self.place + steps, self.metre.bar)
        self.bar += bars
        if self.outside is not None:
            self.outside += steps

    def retime(self, tempo: float, now: float) -> None:
        step = 60 / STEPS / tempo
        self.at = now + (self.at - now) * (step / self.step if self.at > now else 1)
        self.step = step

    def nearest(self, time: float) -> int:
        """The step that a note at `time` means, counted from the next one."""
        spread = min(0.05, 0.33 * self.step)

        def cost(ahead: int) -> float:
            weight = self.metre.weight((self.place + ahead) % self.metre.bar)
            return ((time - self.time_of(ahead)) / spread) ** 2 / 2 + _RARITY[weight]

        return min(range(-2, 2), key=cost)

    def free(self, now: float, outside: bool) -> None:
        """Start again, on its own or waiting for an outside clock."""
        self.at = now
        self.outside = None
        self.limit = 0 if outside else math.inf

    def sync(self, time: float, position: float, tempo: float, ahead: float) -> bool:
        """Take an outside clock's word. True if that was a jump."""
        steps = position * STEPS
        jumped = self.outside is None or not -STEPS <= self.outside - steps <= STEPS + 1
        if self.outside is None or jumped:
            self.outside = math.ceil(steps - 0.05)
            bars, self.place = divmod(self.outside, self.metre.bar)
            self.bar = bars + 1
        self.step = 60 / STEPS / min(max(tempo, 10), 600)
        self.at = time + (self.outside - steps) * self.step
        self.limit = steps + ahead * STEPS
        return jumped

    def tick(self, time: float) -> bool:
        """One beat of an outside clock that sends nothing else. True if that was a jump."""
        beat = self.metre.beat / STEPS
        gap = time - self._last_tick
        position = self._ticks * beat
        self._ticks += 1
        self._last_tick = time
        return self.sync(time, position, 60 * beat / gap if 0.05 < gap < 4 else self.tempo, beat)

    def take_tap(self, time: float, since: int, tempo: float) -> None:
        """The next step comes `since` steps after a tap."""
        self.step = 60 / STEPS / tempo
        self.at = time + since * self.step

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
