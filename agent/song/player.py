"""Playing a song, from its intro to its last chord: what the transport and the agent's events ask of it."""

import math
from collections.abc import Mapping
from typing import Any

from ...music import STEPS
from ...music.score import SOPRANO
from ..events import Out, Played
from ..stages import Stages
from .partner import Partner
from .presence import Presence, State
from .route import Route
from .song import Song
from .stepper import Stepper
from .timing import AGREED, WRITTEN


class SongPlayer:
    def __init__(self, song: Song, tempo: float | None, stages: Stages, settings: Mapping[str, Any]) -> None:
        self.song = song
        self._stages = stages
        self._settings = settings
        self._pulse = stages.pulse
        self._route = Route(song, settings)
        self._presence = Presence()
        self._stepper = Stepper(self._route, self._presence, stages, settings)
        self._band = self._stepper.band
        self._partner = Partner(self._route, self._presence, self._stepper)
        self._period = 60 / (tempo or song.tempo)
        self._route.take_loop()

    @property
    def is_listening(self) -> bool:
        """Whether a player's note may bring the next step."""
        return self._presence.is_playing

    @property
    def coming(self) -> int:
        """The pitch classes of the tune's last note and its next, as a mask."""
        tune = self.song.tune
        if not tune or self._presence.state is State.IMPROVISING:
            return 0
        following = tune.index_at(self._route.at / STEPS)
        shift = self._band.arranger.shift
        return 1 << (tune.tops[following - 1] + shift) % 12 | 1 << (tune.tops[following % len(tune)] + shift) % 12

    def report(self, time: float) -> list[Out]:
        return self._stages.announcer.say(time, "song", self._presence.state.value, max(self._route.verse, 1))

    def start(self, time: float) -> None:
        """From the top."""
        route = self._route
        route.restart(self._settings["intro"])
        self._band.arranger.take_key()
        is_alone = self._settings["mode"] == "solo" or self.song.tune is None
        self._begin(time, State.INTRO if route.intro else State.COVERING if is_alone else State.WAITING)
        self._partner.expect(route.entry)

    def _begin(self, time: float, state: State) -> None:
        self._presence.begin(state)
        self._stepper.restart(time, self._period, WRITTEN if self._presence.is_idle else AGREED)
        self._partner.expect(self._route.at)
        self._band.begin()
        if not self._presence.is_idle:
            self._stepper.wait_for_clock()

    def clock_jumped(self, time: float) -> None:
        """A sequencer's position counts from the top of the song. Any other clock gives only the place in the bar."""
        if self._settings["clock"] == "midi":
            self.start(time)
            if not self._presence.is_idle:
                self._route.wind((self._pulse.outside or 0) - self._route.place)
                self._presence.begin(State.INTRO if self._route.intro else State.COVERING)
        self._stepper.wait_for_clock()

    def go_to_bar(self, time: float, number: int) -> None:
        self._go_to(time, self._route.bar_start(number))

    def _go_to(self, time: float, step: int) -> None:
        """With the next beat if it is playing, and otherwise as the place to wait at."""
        stepper = self._stepper
        presence = self._presence
        if presence.is_idle:
            self._route.go_to(step)
            self._begin(time, State.WAITING)
            return
        pulse = self._pulse
        period = stepper.pace()[1]
        beat = max(time, pulse.at + (self._route.distance(step) % pulse.metre.beat) * pulse.step)
        self._route.go_to(step)
        presence.begin(State.COVERING if presence.state is State.INTRO else presence.state)
        stepper.restart(beat, period, AGREED, pulse.swing)
        stepper.wait_for_clock()
        self._partner.expect(step)

    def take_tempo(self, time: float, tempo: float, *, is_counted: bool = False) -> None:
        """That of the song's opening."""
        self._period = 60 / tempo
        if self._stepper.closed is None:
            is_agreed = is_counted or not self._presence.is_idle
            self._stepper.restart(max(time, self._pulse.at), self._period, AGREED if is_agreed else WRITTEN)
        if self._presence.is_idle:
            self._partner.expect(self._route.at)

    def take_setting(self, time: float, name: str) -> None:
        route = self._route
        is_waiting = self._presence.state is State.WAITING
        if name == "loop":
            route.take_loop()
            if self._presence.is_idle or (route.is_off_the_loop and not route.intro):
                self._go_to(time, route.entry)
        elif name == "key":
            self._band.arranger.take_key()
            self._partner.expect(route.at)
        elif name in ("clock", "swing"):
            self.take_tempo(time, 60 / (self._period if name == "clock" else self._stepper.pace()[1]))
        elif (name == "intro" and is_waiting) or (name == "mode" and self._presence.is_idle):
            self.start(time)
        elif name == "mode" and self._settings["mode"] == "solo" and self.is_listening:
            self._presence.begin(State.COVERING)
        self.rethink()

    def rethink(self) -> None:
        self._band.rethink()
        self._stepper.rethink()

    def ask_for_ending(self) -> None:
        self._route.ask_for_ending()
        self.rethink()

    def due(self, lead: float) -> float:
        if self._presence.is_idle:  # an outside clock's steps must still be counted
            return math.inf if self._pulse.outside is None else self._pulse.time_of()
        return self._stepper.due() - lead * (not self.is_listening)

    def prepare(self) -> None:
        if not self._presence.is_idle and self._stepper.closed is None:
            self._band.prepare()

    def wake(self, now: float) -> None:
        """The machine has slept."""
        if self._stepper.closed is None:
            self._stepper.timing.put(now)
            self._stepper.relocate()

    def skip(self) -> None:
        """An outside clock has run on."""
        if self._presence.is_idle or self._stepper.is_ahead_of_clock or self._route.is_at_the_close:
            self._pulse.move()
        else:
            self._stepper.skip()

    def step(self) -> list[Out]:
        """Do what is due."""
        stepper = self._stepper
        if self._presence.is_idle or stepper.is_ahead_of_clock:
            self._pulse.move()
            return []
        time = stepper.due()
        self._stages.listener.keyboard.expire(time)
        if stepper.closed is not None:
            return self._end(time)
        if self._route.place == 0:
            self._partner.keep_place()
        out = stepper.step()
        if self._presence.is_idle:  # after a false start
            self._route.restart(0)
            self._begin(time, State.WAITING)
        return out + self.report(time)

    def _end(self, time: float) -> list[Out]:
        out = [*self._stages.release(time), self._stages.announcer.end_phrase(time, True)]
        self._presence.begin(State.ENDED)
        out += self.report(time)
        self._route.restart(0)
        self._route.take_loop()
        self._begin(time, State.ENDED)
        return out

    def released(self, time: float) -> None:
        self._stepper.release(time)

    def played(self, note: Played) -> list[Out]:
        listener = self._stages.listener
        listener.keyboard.press(note.time, note.pitch, SOPRANO, note.source)
        listener.hear_velocity(note.velocity)
        self._stepper.press(note.time)
        if self._settings["mode"] == "solo":
            return []
        if self._route.place == 0:
            self._partner.keep_place()
        return self._partner.hear(note.began, note.pitch) + self.report(note.time)

    def correct(self, time: float, pitch: int) -> list[Out]:
        self._stepper.correct(time)
        return self._partner.correct(pitch) + self.report(time)
