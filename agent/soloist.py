"""Playing planned music: piece after piece, a closing cadence, an answer, or a harmonisation."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ..music import STEPS, Key
from ..music.grid import step_of
from .answering.speaker import Speaker
from .dice import Purpose
from .events import Out
from .harmony.composer import closing
from .harmony.piece import Piece
from .stages import Stages
from .values import Voicing

BREATH = 0.45  # of a step, taken from the end of each phrase
_LINGER = 8.0  # seconds for which a player's tempo is kept when there is nothing to play
_STEP = 1 / STEPS


class _Pause(NamedTuple):
    began: float
    counted_by: tuple[float, float]  # the `pause` and the step, both in seconds


class Soloist:
    def __init__(self, stages: Stages, settings: Mapping[str, Any]) -> None:
        self._stages = stages
        self._settings = settings
        self._pulse = stages.pulse
        self._listener = stages.listener
        self._timekeeper = stages.listener.timekeeper
        self._harmonist = stages.harmonist
        self.speaker = Speaker(stages)  # has an answer's line
        self.piece: Piece | None = None
        self.at = 0.0  # the piece's next step, in its own time
        self.resting = 0  # steps of silence before the piece starts
        self.centre = Key()  # that the keys of new pieces stay near
        self.breath: float | None = None  # when to end the phrase's last notes
        self.think: float | None = None  # when to plan the next piece: just after a step, where there is time
        self._at_once = True  # whether the next piece starts on the next beat, in the key that it is in
        self._pause: _Pause | None = None
        self._composed = False  # whether the piece is its own, and not a cadence or an answer for a player
        self._last_step = 0.0  # the time of the last that it played

    @property
    def playing(self) -> Piece | None:
        return None if self.resting else self.piece

    def drop(self, *, at_once: bool) -> None:
        self._take(None)
        self.speaker.stop()
        self._at_once = at_once
        self.think = None
        self._stages.rethink()

    def give_way(self) -> None:
        """To a player, under whom the voices go on without a break."""
        self.drop(at_once=False)
        self.breathe_no_more()

    def breathe_no_more(self) -> None:
        self.breath = None

    def prepare(self) -> None:
        if piece := self.playing:
            self._stages.texture.plan(self._stages.moment_in(piece, self.at), self._harmonist.given.chord)

    def plan(self, now: float = 0.0) -> list[Out]:
        """The next piece, if there is none and the mode wants one."""
        self.think = None
        if self.piece:
            return []
        self._stages.take_up_changes()
        if self._settings["mode"] in ("auto", "solo"):
            self._compose()
        elif (
            self._timekeeper.borrowed_tempo
            and self._pulse.at - max(self._last_step, self._timekeeper.last_note) > _LINGER
        ):
            self._timekeeper.own_tempo(self._pulse.at)
        return []

    def _compose(self) -> None:
        pulse = self._pulse
        pause = self._settings["pause"]
        unbegun = pulse.count == 0 and pulse.outside is None  # nothing yet fixes the bar lines
        next_beat = (pulse.place + -pulse.place % pulse.metre.beat) % pulse.metre.bar
        place = next_beat if self._at_once and not unbegun else None
        piece = self._stages.compose(self._next_key(), place)
        if unbegun:
            pulse.set_place(step_of(piece.start))
        pausing = not self._at_once
        self.perform(
            piece, self._steps_before(piece, max(round(max(pause, piece.scene.silence) / pulse.step), 2) * pausing)
        )
        self._pause = _Pause(pulse.at, (pause, pulse.step)) if pausing else None
        self._composed = True

    def _next_key(self) -> Key:
        key = self._harmonist.key
        if self._settings["key"] != "auto":
            return Key.parse(self._settings["key"])
        if self._at_once and key:
            return key
        return self._stages.composer.next_key(key, self.centre, self._stages.dice.roll(Purpose.KEY))

    def _steps_before(self, piece: Piece, least: int) -> int:
        """Until its opening place in the bar comes round, but no fewer than `least`."""
        return (step_of(piece.start) - self._pulse.place - least) % self._pulse.metre.bar + least

    def keep_pause(self) -> None:
        """`pause` is in seconds, so its steps are counted again if it or the tempo has changed."""
        pulse = self._pulse
        pause = self._settings["pause"]
        if self.piece and self.resting and self._pause and self._pause.counted_by != (pause, pulse.step):
            self._pause = _Pause(self._pause.began, (pause, pulse.step))
            left = round((self._pause.began + max(pause, self.piece.scene.silence) - pulse.at) / pulse.step)
            self.resting = self._steps_before(self.piece, max(left, 0))

    def perform(self, piece: Piece, rest: int = 0) -> None:
        """Play this piece next, after `rest` steps."""
        self._take(piece, rest)
        self._at_once = False
        self._harmonist.take_key(piece.score.key_at(piece.start))
        self._stages.announcer.begin_piece()

    def close(self, silent: tuple[int, ...] = ()) -> None:
        """Make for a cadence, unless that is what it is doing."""
        if self.piece and self.piece.closing:
            return
        cadence = closing(self._harmonist.key or Key(), self._pulse.metre, self._pulse.place, silent)
        if piece := self.playing:  # by the same voices, and as loud
            scene = piece.scene._replace(loudness=(piece.loudness_at(self.at),) * 2, pedal=False, is_theme=False)
            cadence = replace(cadence, scene=scene, rests=((cadence.start, piece.resting_at(self.at)),))
        self.drop(at_once=False)
        self._take(cadence)

    def take_chord(self) -> None:
        """One has been given. A section of the long form might have too few voices for it, or a fixed tune."""
        piece = self.piece
        if not (piece and self._composed and self._settings["texture"] == "auto"):
            return
        if piece.scene.is_section or piece.scene.texture != self._stages.texture_alone():
            self.drop(at_once=not self.resting)

    def _take(self, piece: Piece | None, rest: int = 0) -> None:
        self.piece = piece and self._stages.begin(piece)
        self.resting = rest
        self._pause = None
        self._composed = False
        if piece:
            self.at = piece.start

    def skip(self) -> Voicing | None:
        """Take the next step without sounding it."""
        if not (piece := self.playing):
            self.resting = max(self.resting - 1, 0)
            return None
        voicing = self._stages.decide(piece, self.at)
        self.at += _STEP
        if self.at == piece.end or (self._ends_phrase(piece) and self._stages.changes_wait):
            self.piece = None
        return voicing

    def _ends_phrase(self, piece: Piece) -> bool:
        return self.at == piece.phrase_at(self.at - _STEP).end

    def step(self, time: float) -> list[Out]:
        piece = self.piece
        voicing = self.skip()
        if self.speaker.active:
            self._last_step = time
        if not (voicing and piece):
            return self._stages.release(time)
        self._last_step = time
        out = self._stages.perform(time, piece, self.at - _STEP, voicing)
        if self._ends_phrase(piece):
            out.append(self._stages.announcer.end_phrase(time, self.piece is None))
            if not self.piece and self._timekeeper.borrowed_tempo and self._composed:
                self._timekeeper.own_tempo(time)
            length = self._pulse.time_of(1) - time
            if not self.piece:
                self.think = time + 0.05 * length
            elif self._stages.texture.breathes:
                self.breath = time + (1 - BREATH) * length
        return out

    def breathe(self, latest: float = math.inf) -> list[Out]:
        """End the phrase's last notes, if they still wait for that."""
        time = self.breath
        self.breath = None
        return [] if time is None else self._stages.release(min(time, latest), BREATH * _STEP)
