"""Taking a song's steps in time: with the player's notes, between them, at a fermata, and on the last chord."""

import math
from collections.abc import Mapping
from typing import Any

from ...models.following import Habits
from ...music import STEPS
from ...music.score import SOPRANO
from ..events import Out
from ..listening.replies import FLAM
from ..stages import Stages
from .band import SongBand
from .presence import Presence, State
from .route import Route
from .timing import Timing

_FERMATA = 1.5  # beats that the band adds to one, when it has the tune
_LEAST_SWING = 0.2  # under which the player's is only unevenness
# Seconds.
_LONGEST_HOLD = 20.0  # past the written length, however long the keys stay down
_BREATH = 2.5  # after a fermata's keys are up, past which the player has gone
_LINGER = 2.0  # for which a chord sounds while it waits
_LET_GO = 0.03  # after the player's keys, in case another comes
_TRILL = 0.15  # and the same after a note as short as this


class Stepper:
    def __init__(self, route: Route, presence: Presence, stages: Stages, settings: Mapping[str, Any]) -> None:
        self._route = route
        self._presence = presence
        self._stages = stages
        self._settings = settings
        self._pulse = stages.pulse
        self._habits = Habits()
        self.band = SongBand(route, presence, stages, settings)
        self._clock_step = 0  # as an outside clock counts, before which it is silent
        self.track = 0  # that the player is playing from
        self._struck = self._let_go = -math.inf  # when a key last went down, and all came up
        self._known = -math.inf  # when the last note was, which from a microphone is after it began
        self.restart(0.0, 60 / route.song.tempo, 0.0)

    @property
    def follows(self) -> bool:
        return self._settings["clock"] == "follow"

    @property
    def _has_keys_down(self) -> bool:
        return bool(self._stages.listener.keyboard.sounding(SOPRANO))

    def restart(self, time: float, period: float, doubt: float, swing: float | None = None) -> None:
        """The next step is at `time`, and nothing is known of the player's timing."""
        swing = float(self._settings["swing"] or self._route.song.swing) if swing is None else swing
        self.timing = Timing(self._route, self._habits, time, period, doubt, swing)
        self.band.period = period
        self.band.take_place()
        self._pulse.swing = swing
        if self._pulse.outside is None:
            self._pulse.at = time
        self.relocate()

    def relocate(self) -> None:
        """The route has been moved."""
        self.closed: float | None = None  # the time of the last chord
        self.is_anticipated = False  # whether the note that is due has come already
        self._summoned: float | None = None  # the time of a note that has brought the next step
        self.rethink()

    def rethink(self) -> None:
        self._due: float | None = None

    def pace(self) -> tuple[float, float]:
        """The time of the next step, and the seconds to a crotchet of the song's opening."""
        if not self.follows:
            return self._pulse.at, self._pulse.step * STEPS / self._route.course.stretch(self._route.at / STEPS)
        self.step_time()
        return self._pulse.at, self.timing.period

    def wait_for_clock(self) -> None:
        """An outside clock has the bar lines, so the next step waits for its place in the bar."""
        pulse = self._pulse
        if pulse.outside is not None:
            self._clock_step = pulse.outside + (self._route.place - pulse.outside) % self._route.bar.metre.bar

    @property
    def is_ahead_of_clock(self) -> bool:
        return self._pulse.outside is not None and self._pulse.outside < self._clock_step

    def fall_in(self, time: float, *, may_start: bool) -> list[Out]:
        """With a note at the route's step, under a pulse that the player does not move."""
        route = self._route
        pulse = self._pulse
        if may_start and pulse.outside is None:
            self.band.take_place()
            pulse.at = time
            return self.summon(time)
        # It keeps the pulse's place in the beat, or an outside clock's in the bar.
        size, place = (pulse.metre.beat, pulse.place) if pulse.outside is None else (pulse.metre.bar, pulse.outside)
        behind = (place - route.place + size // 2) % size - size // 2
        route.go_to(max(route.at + min(behind, 0), route.song.start))
        route.wind(max(behind, 0))
        self.is_anticipated = behind <= 0
        self.wait_for_clock()
        self.band.take_place()
        return []

    def press(self, time: float) -> None:
        self._struck = self._known = time

    def correct(self, time: float) -> None:
        self._known = time

    def release(self, time: float) -> None:
        """A key or the pedal has come up."""
        if not self._has_keys_down and self._let_go < self._struck:
            self._let_go = time
            if self._route.ends_fermata:
                self.rethink()

    @property
    def _surely_let_go(self) -> float:
        return self._let_go + (_TRILL if self._let_go - self._struck < _TRILL else _LET_GO)

    @property
    def _free_at(self) -> float:
        """Sooner than this, an attack would be a stumble, or in the past."""
        return max(self._stages.performer.last_attack + min(FLAM, 0.7 * self._pulse.step), self._known)

    def due(self) -> float:
        if self.closed is not None:
            return self._closing_time(self.closed)
        if not self.follows:
            return self._pulse.time_of()
        return min(self.step_time(), self._hushing_time())

    def step_time(self) -> float:
        """When the next step is taken, unless a note brings it sooner."""
        if self._due is None:
            timing = self.timing
            self._pulse.at = timing.time_of()
            self._pulse.swing = timing.swing * (timing.swing > _LEAST_SWING)
            self.band.period = timing.period
            self._due = max(self._wanted_time() if self._summoned is None else self._summoned, self._free_at)
        return self._due

    def _wanted_time(self) -> float:
        presence = self._presence
        at = self._pulse.at
        if self.expects_note and self._settings["dropout"] == "wait":
            return math.inf
        if self._route.ends_fermata and presence.state is not State.IMPROVISING and not self.is_anticipated:
            if presence.state is not State.FOLLOWING or presence.missed:
                return at + _FERMATA * self._pulse.beat_seconds
            return at + _LONGEST_HOLD if self._has_keys_down else max(at, self._let_go) + _BREATH * self.expects_note
        if not self.expects_note:
            return self.timing.between_notes()
        return at if presence.missed else at + self.timing.patience() + self._stages.listener.delay

    @property
    def written_onset(self) -> int | None:
        """Of the player's track, at the next step."""
        return self._route.song.onset_at(self.track, self._route.at) if self._route.song.tune else None

    @property
    def expects_note(self) -> bool:
        return self._presence.state is State.FOLLOWING and not self.is_anticipated and self.written_onset is not None

    def _hushing_time(self) -> float:
        """When to let go of a chord that is waiting for a note."""
        at = self._pulse.at
        if self.step_time() < at + _LINGER or self._stages.performer.is_silent or self._summoned is not None:
            return math.inf
        if not self._route.ends_fermata:
            return at + _LINGER
        return math.inf if self._has_keys_down else max(self._surely_let_go, at)

    def _closing_time(self, closed: float) -> float:
        route = self._route
        song = route.song
        metre = route.bar.metre
        steps = song.releases[-1] * STEPS - song.last if song.tune else metre.bar
        written = closed + max(steps, metre.beat) * self._pulse.step
        if self._has_keys_down and self._presence.is_playing:
            return written + _LONGEST_HOLD
        if self._presence.state is not State.FOLLOWING or self._presence.missed:
            return max(written, self._surely_let_go)
        return self._surely_let_go if self._let_go > closed else closed + self._pulse.beat_seconds

    def step(self) -> list[Out]:
        """Do what is due, short of the end."""
        time = self.due()
        if self.follows and time < self.step_time():
            return self._stages.release(time)
        if self.follows and self._summoned is None and time - self._pulse.at > self._pulse.step:
            self.timing.put(time)  # the time that it has waited is not made up
        if self._summoned is None and self._presence.is_playing:
            self._count_silence()
        return self._stages.release(time) if self._presence.is_idle else self._play(time)

    def _count_silence(self) -> None:
        route = self._route
        has_note = self.written_onset is not None and not self.is_anticipated if route.song.tune else route.place == 0
        self._presence.count_silence(route.bar.metre.bar, has_note=has_note)

    def summon(self, time: float) -> list[Out]:
        """The next step goes with this note, unless that would be a stumble."""
        self._summoned = time = max(time, self._known)
        self.rethink()
        return [] if time < self._free_at else self._play(time)

    def _play(self, time: float) -> list[Out]:
        out = self.band.play(time)
        if self._route.is_at_the_close:
            self.closed = time
        else:
            self._move()
        return out

    def skip(self) -> None:
        """A step goes by in silence. The last chord is never skipped."""
        if not self._route.is_at_the_close:
            self.band.hold()
            self._move()

    def _move(self) -> None:
        route = self._route
        presence = self._presence
        self.is_anticipated &= self.written_onset is None
        self.timing.move()
        self.band.move()
        self._summoned = None
        self.rethink()
        if presence.state is State.INTRO and not route.intro:
            is_awaited = route.song.tune and self._settings["mode"] != "solo"
            presence.state = State.FOLLOWING if is_awaited else State.COVERING
        if route.place == 0 and presence.state is not State.FOLLOWING:
            self.timing.steady()
