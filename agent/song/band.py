"""Taking a song's steps: each one's notes, its beat, the coming chord, and what changes at a phrase."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import Any

from ...music import STEPS
from ..events import Out
from ..stages import Stages
from ..values import SongStep
from .arranger import Arranger
from .route import Route

_SETTLING_BARS = 2  # after which the player's tempo is known well enough to choose a texture by


class SongBand:
    def __init__(self, route: Route, stages: Stages, settings: Mapping[str, Any]) -> None:
        self._route = route
        self._stages = stages
        self._pulse = stages.pulse
        self.arranger = Arranger(route, settings)
        self.period = 60 / route.song.tempo  # seconds to a crotchet, at the song's opening
        self.plays_tune = False
        self.solo: int | None = None  # the last note of a player who is improvising
        self.has_left_hand = False
        self._bars = 0  # since it began
        self._verse = 0  # that the texture was chosen for
        self._step: SongStep | None = None

    def begin(self) -> None:
        """What follows has nothing to do with the music so far."""
        self._bars = 0
        self.rethink()
        self._stages.textures.melody.forget()
        self._stages.announcer.begin_piece()
        self._stages.texture.meet(self._route.bar.metre, self.arranger.key)

    def rethink(self) -> None:
        """The place, the settings or the player's part has changed."""
        self._step = None
        self._verse = -1

    def forget_step(self) -> None:
        self._step = None

    def take_place(self) -> None:
        """Have the pulse stand at the route's next step."""
        route = self._route
        pulse = self._pulse
        bar = route.bar
        pulse.metre = bar.metre
        pulse.bar = bar.number
        pulse.place = route.at - bar.start
        pulse.step = self.period * route.course.stretch(route.at / STEPS) / STEPS

    def _ends_phrase(self) -> bool:
        ends = self._route.song.phrase_ends
        n = bisect_left(ends, self._route.at + 1)
        return n < len(ends) and ends[n] == self._route.at + 1

    def _next_step(self) -> SongStep:
        stages = self._stages
        arranger = self.arranger
        if self._step is None:
            self.take_place()
            if self._verse != self._route.verse:
                self._verse = self._route.verse
                arranger.suit(self._pulse.step * STEPS, self._pulse.swing, has_left_hand=self.has_left_hand)
                stages.take_texture(arranger.texture, arranger.scene, arranger.key)
            given = stages.harmonist.given.chord
            position = self._pulse.position
            self._step = arranger.step(position, plays_tune=self.plays_tune, solo=self.solo, given=given)
        return self._step

    def prepare(self) -> None:
        if self._verse == self._route.verse:
            self._stages.prepare_song(self._next_step())

    def play(self, time: float) -> list[Out]:
        stages = self._stages
        announcer = stages.announcer
        step = self._next_step()
        key = step.harmony.key
        self.take_place()
        if key != stages.harmonist.key:
            stages.harmonist.take_key(key)
        out = stages.play_song(time, step)
        if self._pulse.on_beat:
            out.append(announcer.beat(time))
            for position, chord in step.harmony.coming[:1]:
                beats = (position - self._pulse.position) * STEPS / self._pulse.metre.beat
                out += announcer.outlook(time, key, (chord, beats))
        if self._ends_phrase() and not self._route.intro and not self._route.is_at_the_close:
            out.append(announcer.end_phrase(time, False))
        return out

    def hold(self) -> None:
        """A step goes by with nothing new."""
        self.take_place()
        self._stages.texture.hold(self._pulse.moment(), self.arranger.key)

    def move(self) -> None:
        route = self._route
        is_turning = self._ends_phrase()
        self._pulse.move()
        route.move()
        self._step = None
        if route.place == 0 and not route.intro:
            self._bars += 1
            is_turning |= self._bars == _SETTLING_BARS
        if is_turning:
            self._stages.take_up_changes()
            self.rethink()
