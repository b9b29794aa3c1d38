"""Moving the pulse to fit a player: the follower says where they are, and their steadiness whether to believe it."""

from typing import NamedTuple

from ...music.analysis.follower import Follower
from .metre_finder import Reading
from .pulse import Pulse
from .steadiness import Steadiness
from .waiting import best_wait

TRILL = 0.22  # seconds between the notes of an ornament, at the most
_ORNAMENT = 0.72  # of a step: notes that come quicker lie between the steps
_FLOURISH = 4.0  # seconds after which notes that quick are the music itself
_NO_PULSE = 1.2  # a log likelihood below which a note fits no rhythm
# Steps between notes.
_LONGEST_GAP = 30
_LONGEST_COUNTED = 72
_SAME_STEP = 0.12  # the share by which two measures of one tempo may differ


class _Onset(NamedTuple):
    time: float
    pitch: int
    step: int


class TempoTracker:
    def __init__(self) -> None:
        self.loose = False  # whether the last note belonged to no pulse
        self.is_counted = False  # whether the bar line is still the one that a count-in gave
        self.is_afresh = False  # whether the last note was followed from nothing
        self.is_conducted = False  # whether the next player comes in on the pulse as it stands
        self._swing = 0.0
        self._fit = 3.0
        self._is_leading = False  # whether the pulse has the follower's tempo
        self._waits: dict[int, float] = {}  # for each beat since the last note, by its step
        self._follower: Follower | None = None
        self._steadiness = Steadiness()
        self._trusted: float | None = None  # the last tempo that there was no doubt of
        self._too_quick = False  # whether the last note came sooner than a step allows
        self._last = _Onset(-1e9, 0, 0)  # that the follower heard

    @property
    def is_proved(self) -> bool:
        return self._steadiness.proved

    @property
    def _longest_gap(self) -> int:
        """In steps, after which a note starts afresh. A count-in holds through long notes and bars of rest."""
        return _LONGEST_COUNTED if self.is_counted else _LONGEST_GAP

    def wait_for(self, count: int, pulse: Pulse) -> float | None:
        """Seconds for which the beat at this step should wait for a note. None if the pulse is not a player's."""
        follower = self._follower
        steps = count - self._last.step
        if not (follower and self._is_leading and 0 < steps <= self._longest_gap):
            return None
        if count not in self._waits:
            due = pulse.time_of(count - pulse.count)
            self._waits[count] = best_wait(follower.outlook(steps, self._swing), due, pulse.beat_seconds)
        return self._waits[count]

    def prepare(self) -> None:
        if self._follower:
            self._follower.prepare()
            self._steadiness.prepare()

    def forget(self) -> None:
        self._follower = None
        self._trusted = None
        self.is_counted = False

    def expect_swing(self, swing: float) -> None:
        self._swing = swing

    def vouch(self) -> None:
        self._steadiness.vouch()

    def move_to(self, reading: Reading, now: float, pulse: Pulse) -> None:
        """Follow on from a recent note that stands where this reading has it."""
        follower = self._follower
        since = pulse.count - self._last.step
        if follower and self._last.time == reading.time and abs(pulse.step / reading.step - 1) < _SAME_STEP:
            reading = reading._replace(time=follower.time, step=(pulse.step + reading.step) / 2)
        else:
            since = max(round((now - reading.time) / reading.step), 1)
        pulse.metre = reading.metre
        pulse.step = reading.step
        pulse.at = reading.time + since * reading.step
        pulse.set_place(reading.place + since)
        self._follower = Follower(reading.metre, pulse.tempo, reading.time, self._last.pitch, reading.place, sure=True)
        self._last = _Onset(reading.time, self._last.pitch, pulse.count - since)
        self._waits = {}
        self._trusted = pulse.tempo
        self._fit = 3.0
        self.vouch()

    def leave(self, time: float, pulse: Pulse) -> None:
        """The players have stopped. A tempo that their notes never bore out goes with them."""
        if self._trusted and not self._steadiness.fair:
            pulse.retime(self._trusted, time)

    def hear(self, time: float, pitch: int, gap: float, pulse: Pulse) -> int | None:
        """The step that a note means, counted from the next, with the pulse moved to fit. `gap` is since the last.

        None for a note that leaves the pulse as it is: an ornament, or a quick one with no steadiness behind it.
        """
        self.loose = False
        self.is_afresh = False
        if self._is_ornament(gap, pulse):
            if time - self._last.time < _FLOURISH:
                return None
            self.forget()
        if self._trusted is None:
            self._trusted = pulse.tempo
            self._steadiness = Steadiness(counted_in=self._counted(time, pulse) is not None)
        else:
            self._steadiness.hear(self._unswung_gap(time, pulse), pitch - self._last.pitch)
        steadiness = self._steadiness
        if steadiness.erratic:
            pulse.retime(self._trusted, time)
        self._waits = {}
        self._is_leading = steadiness.likely and (steadiness.proved or not steadiness.busy)
        follower, ahead = self._follow(time, pitch, gap, pulse)
        if steadiness.busy and not steadiness.proved:
            self._last = _Onset(time, pitch, pulse.count + pulse.nearest(time))
            return None
        if steadiness.likely:
            pulse.step = follower.step
        if steadiness.sure:
            self._trusted = pulse.tempo
        pulse.at = follower.time - (ahead + self._swing * pulse.delay(follower.place)) * pulse.step
        pulse.place = (follower.place - ahead) % pulse.metre.bar
        self._last = _Onset(time, pitch, pulse.count + ahead)
        return ahead

    def _counted(self, time: float, pulse: Pulse) -> int | None:
        """The place in the bar that a count-in gives to a note."""
        return (pulse.place + pulse.nearest(time)) % pulse.metre.bar if self.is_conducted else pulse.counted(time)

    def _unswung_gap(self, time: float, pulse: Pulse) -> float:
        gap = time - self._last.time
        if not (self._swing and self._follower):
            return gap
        delay = pulse.delay(pulse.place + pulse.nearest(time)) - pulse.delay(self._follower.place)
        return max(gap - self._swing * delay * pulse.step, gap / 2)

    def _is_ornament(self, gap: float, pulse: Pulse) -> bool:
        in_a_run = self._too_quick
        self._too_quick = gap < min(_ORNAMENT * pulse.step, TRILL)
        if not (self._too_quick and self._follower and self._steadiness.proved):
            return False
        # After an off-beat semiquaver it may only be that a dotted rhythm was played sharply.
        return in_a_run or self._follower.place % 2 == 0

    def _follow(self, time: float, pitch: int, gap: float, pulse: Pulse) -> tuple[Follower, int]:
        follower = self._follower
        lost = self._steadiness.erratic and self._steadiness.busy  # it would only chase the noise
        is_stale = follower is not None and time - self._last.time > self._longest_gap * follower.step
        if follower is None or lost or is_stale or follower.metre != pulse.metre:
            counted = self._counted(time, pulse)
            self._follower = _new_follower(time, pitch, pulse, counted)
            self.is_counted = counted is not None
            self.is_afresh = True
            self.is_conducted = False
            self._fit = 3.0
            return self._follower, 0
        follower.hear(time, pitch, self._swing)
        self._steadiness.hear_fit(follower.fit)
        self._fit += 0.3 * (follower.fit - self._fit)
        self.loose = min(self._fit, follower.fit + 0.5) < _NO_PULSE and gap > 0.3
        ahead = follower.value - (pulse.count - self._last.step)
        half = pulse.metre.beat // 2
        return follower, ahead + (follower.place - pulse.place - ahead + half) % pulse.metre.beat - half


def _new_follower(time: float, pitch: int, pulse: Pulse, counted: int | None) -> Follower:
    metre = pulse.metre
    if counted is not None:
        return Follower(metre, pulse.tempo, time, pitch, counted, sure=True)
    ahead = pulse.nearest(time)
    place = (pulse.place + ahead) % metre.bar
    if place % metre.beat or abs(time - pulse.time_of(ahead)) > 0.07:
        place = 0  # not in time with the ensemble, so the player is setting out afresh
    return Follower(metre, pulse.tempo, time, pitch, place)
