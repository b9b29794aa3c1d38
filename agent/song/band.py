"""Sounding a song's steps: each one's notes, its beat, the coming chord, and what changes at a phrase."""

from collections.abc import Mapping
from typing import Any

from ...music import STEPS
from ..events import Out
from ..stages import Stages
from ..values import SongStep
from .arranger import Arranger
from .presence import Presence, State
from .route import Route

_SETTLING_BARS = 2  # after which the player's tempo is known well enough to choose a texture by


class SongBand:
    def __init__(self, route: Route, presence: Presence, stages: Stages, settings: Mapping[str, Any]) -> None:
        self._route = route
        self._presence = presence
        self._stages = stages
        self._settings = settings
        self._pulse = stages.pulse
        self.arranger = Arranger(route, settings)
        self.period = 60 / route.song.tempo  # seconds to a crotchet, at the song's opening
        self.has_left_hand = False
        self._bars = 0  # since it began
        self._verse: int | None = None  # that the texture was chosen for
        self._ready: dict[tuple[object, ...], SongStep] = {}

    def begin(self) -> None:
        """What follows has nothing to do with the music so far."""
        self._bars = 0
        self.rethink()
        self._stages.textures.melody.forget()
        self._stages.announcer.begin_piece()
        self._stages.texture.meet(self._route.bar.metre, self.arranger.key)

    def rethink(self) -> None:
        """The texture is to be chosen again."""
        self._ready = {}
        self._verse = None

    def take_place(self) -> None:
        """Have the pulse stand at the route's next step."""
        route = self._route
        pulse = self._pulse
        bar = route.bar
        pulse.metre = bar.metre
        pulse.bar = bar.number
        pulse.place = route.at - bar.start
        if pulse.outside is None:
            pulse.step = self.period * route.course.stretch(route.at / STEPS) / STEPS

    def _next_step(self) -> SongStep:
        stages = self._stages
        route = self._route
        arranger = self.arranger
        state = self._presence.state
        self.take_place()
        if self._verse != route.verse:
            self._verse = route.verse
            arranger.suit(self._pulse.step * STEPS, self._pulse.swing, has_left_hand=self.has_left_hand)
            stages.take_texture(arranger.texture, arranger.scene, arranger.key)
        covers = self._settings["dropout"] == "tune" or self._settings["mode"] == "solo"
        plays_tune = state is State.INTRO or (state is State.COVERING and covers)
        solo = self._presence.pitch if state is State.IMPROVISING else None
        given = stages.harmonist.given.chord
        situation = (self._pulse.count, route.at, route.verse, arranger.shift, plays_tune, solo, given)
        if situation not in self._ready:
            self._ready = {situation: arranger.step(self._pulse.position, plays_tune, solo, given)}
        return self._ready[situation]

    def prepare(self) -> None:
        if self._verse == self._route.verse:  # or else the texture is chosen when the step comes
            self._stages.prepare_song(self._next_step())

    def play(self, time: float) -> list[Out]:
        stages = self._stages
        announcer = stages.announcer
        route = self._route
        step = self._next_step()
        key = step.harmony.key
        if key != stages.harmonist.key:
            stages.harmonist.take_key(key)
        out = stages.play_song(time, step)
        if self._pulse.on_beat:
            out.append(announcer.beat(time))
            for position, chord in step.harmony.coming[:1]:
                beats = (position - self._pulse.position) * STEPS / self._pulse.metre.beat
                out += announcer.outlook(time, key, (chord, beats))
        if route.ends_phrase and not (route.intro or route.is_at_the_close):
            out.append(announcer.end_phrase(time, False))
        return out

    def hold(self) -> None:
        """A step goes by with nothing new."""
        self.take_place()
        self._stages.texture.hold(self._pulse.moment(), self.arranger.key)

    def move(self) -> None:
        route = self._route
        is_turning = route.ends_phrase
        self._pulse.move()
        route.move()
        if route.place == 0 and not route.intro:
            self._bars += 1
            is_turning |= self._bars == _SETTLING_BARS
        if is_turning:
            self._stages.take_up_changes()
            self.rethink()
        self.take_place()
