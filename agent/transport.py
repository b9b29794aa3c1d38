"""Running and stopping, the clocks, and what is due next."""

import math
from collections.abc import Callable
from operator import itemgetter
from typing import Any

from ..music.grid import step_of
from .accompanist import Accompanist
from .answering.call import ends_at
from .events import Hush, Out, Sync
from .parameters import PARAMETERS
from .replier import Replier
from .soloist import Soloist
from .song.player import SongPlayer
from .stages import Stages

_OVERDUE = 0.25  # seconds of lateness past which the machine has slept, and the music resumes from now
_CLOCK_LOST = 2.0  # seconds without an outside clock, after which its notes are released
_OUTSIDE = ("midi", "link", "osc")

_Task = Callable[[float], list[Out]]


class Transport:
    def __init__(
        self, stages: Stages, soloist: Soloist, replier: Replier, accompanist: Accompanist, settings: dict[str, Any]
    ) -> None:
        self._stages = stages
        self._soloist = soloist
        self._replier = replier
        self._accompanist = accompanist
        self._settings = settings
        self._listener = stages.listener
        self._timekeeper = stages.listener.timekeeper
        self._pulse = stages.pulse
        self._announcer = stages.announcer
        self.song: SongPlayer | None = None  # which has every step while there is one
        self.running = False
        self.lead = 0.0
        self.heard_at = -math.inf  # when the last note was known, which may be after the step that follows its own

    def due(self) -> float:
        """When it next has something to do."""
        return self._next()[0] if self.running else math.inf

    def advance(self, now: float) -> list[Out]:
        """Do all that is due by `now`."""
        out: list[Out] = []
        while self.running and (next_up := self._next())[0] <= now:
            if now - max(next_up[0], self._pulse.at) > _OVERDUE and not self._pulse.stalled:
                self._wake(now)
            else:
                out += next_up[1](now)
        return out

    @property
    def player(self) -> Replier | Soloist:
        """Whichever has the next step."""
        return self._replier if self._accompanist.active else self._soloist

    @property
    def has_outside_clock(self) -> bool:
        return self._settings["clock"] in _OUTSIDE

    def _next(self) -> tuple[float, _Task]:
        """The earliest thing that is waiting. Of those at one time, the first listed."""
        soloist = self._soloist
        time = self._pulse.time_of()
        agenda: list[tuple[float, _Task]] = []
        if beat := self._announcer.held_beat:
            agenda.append((beat.time, lambda now: self._announcer.take_held_beat()))
        if reply := self._replier.waiting:
            agenda.append((reply.time, self._replier.send_waiting))
        if self._announcer.outlook_due is not None:
            agenda.append((self._announcer.outlook_due, self._stages.tell_outlook))
        if soloist.breath is not None:
            agenda.append((soloist.breath - self.lead, lambda now: soloist.breathe()))
        if soloist.think is not None:
            agenda.append((soloist.think, soloist.plan))
        if soloist.speaker.active:
            agenda.append((soloist.speaker.due() - self.lead, soloist.speaker.play))
        if self._replier.only_listens and self._listener.parts and not self.song:
            over = max(ends_at(self._listener), self.heard_at)
            agenda.append((over, lambda now: self._accompanist.answer(over)))
        if self._pulse.stalled:
            may_stay = self._stages.performer.is_silent or soloist.speaker.active
            agenda.append((math.inf if may_stay else time + _CLOCK_LOST, self.fall_silent))
        elif self.song:
            agenda.append((self.song.due(self.lead), self._song_step))
        elif self._listener.parts:
            if self._announcer.owes_beat:
                agenda.append((time + self._timekeeper.beat_grace(), self._beat))
            agenda.append((self._step_time(), self._step))
        else:
            agenda.append((time - self.lead, self._step))
        return min(agenda, key=itemgetter(0))

    def _step_time(self) -> float:
        """Under a player."""
        return max(self._pulse.time_of() + self._stages.grace(), self.heard_at)

    def _wake(self, now: float) -> None:
        self._announcer.take_held_beat()
        self._soloist.speaker.stop()
        self._timekeeper.lose_pulse()
        self._pulse.free(now, self.has_outside_clock)  # an outside clock will say where it has got to
        if self.song:
            self.song.wake(now)

    def fall_silent(self, now: float) -> list[Out]:
        self._soloist.breathe_no_more()
        self._soloist.speaker.stop()
        return self._stages.release(now)

    def _beat(self, now: float) -> list[Out]:
        return [self._announcer.beat(self._pulse.time_of() + self._timekeeper.beat_grace())]

    def _is_behind(self, now: float) -> bool:
        """Whether an outside clock has run on, so that it must catch up in silence."""
        pulse = self._pulse
        return pulse.outside is not None and now - pulse.time_of() > 0.9 * pulse.step

    def _song_step(self, now: float) -> list[Out]:
        assert self.song
        if not self._is_behind(now):
            return self.song.step()
        self.song.skip()
        return []

    def load(self, time: float, song: SongPlayer | None) -> list[Out]:
        """In place of whatever is playing."""
        if not (song or self.song):
            return []
        out = self.hush(time)
        self._soloist.drop(at_once=True)
        self._timekeeper.own_tempo(time)
        self._announcer.outlook_due = None
        self.song = song
        if self._pulse.outside is None:
            self._pulse.free(time + self.lead, self.has_outside_clock)
            self._pulse.restart(0)
        self._announcer.jump()
        if song and self.running:
            song.start(time + self.lead)
        return out + (song.report(time) if song else self._announcer.say(time, "song", "none", 0))

    def _step(self, now: float) -> list[Out]:
        pulse = self._pulse
        time = pulse.time_of()
        out: list[Out] = []
        if self._is_behind(now):
            self._skip()
            return out
        self._listener.keyboard.expire(time)
        if self._listener.parts:
            time = self._step_time()
        out += self._accompanist.watch(time)
        out += self._soloist.breathe(time)
        if not self._accompanist.active:
            self._soloist.plan()
        self._soloist.keep_pause()
        if self._announcer.owes_beat:
            out.append(self._announcer.beat(time))
        out += self.player.step(time)
        if pulse.place % pulse.metre.beat == 1:
            out += self._announcer.say(time, "reward", *self._stages.curious.rewards())
        pulse.move()
        return out

    def _skip(self) -> None:
        self.player.skip()
        self._pulse.move()

    def sync(self, event: Sync) -> None:
        if self._settings["clock"] == "link":  # its tempo is shared, so it is this one's too
            self._settings["tempo"] = round(_playable(event.tempo), 3)
        if self._pulse.sync(event.time, event.position, event.tempo, event.ahead):
            self.jump()

    def jump(self) -> None:
        self._soloist.drop(at_once=True)
        self._announcer.jump()
        if self.song:
            self.song.clock_jumped(self._pulse.at)

    def start(self, time: float) -> None:
        piece = self._soloist.piece
        self._pulse.free(time + self.lead, self.has_outside_clock)
        self._pulse.restart(step_of(piece.bar_at(piece.start)[1]) if piece else 0)
        self._announcer.restart()
        self._stages.long_form.reopen()
        self.running = True
        if self.song:
            self.song.start(time + self.lead)

    def stop(self, time: float) -> list[Out]:
        out = self.hush(time)
        self.running = False
        self._timekeeper.own_tempo(time)
        self._soloist.drop(at_once=True)
        return out

    def hush(self, time: float) -> list[Out]:
        out = [*self.fall_silent(time), Hush(time)]
        self._accompanist.forget_players()
        self._announcer.take_held_beat()
        self._listener.forget_keys()
        self._timekeeper.lose_pulse()
        self._stages.harmonist.given.take(None)
        self._stages.rethink()
        return out

    def tap(self, time: float) -> None:
        pulse = self._pulse
        beat = pulse.metre.beat
        if (tempo := pulse.tap(time)) is None:
            return
        self._settings["tempo"] = round(_playable(tempo), 2)
        if self.song:
            self.song.take_tempo(time, self._settings["tempo"], is_counted=True)
            return
        # The tap is a beat: the one just gone or the one about to come, whichever is nearer.
        since = (pulse.place + beat // 2 - 1) % beat - beat // 2 + 1
        for _ in range(-since):
            self._skip()
        pulse.take_tap(time, max(since, 0), self._settings["tempo"])
        if not self._soloist.piece:
            pulse.set_place((pulse.counted(time) or 0) + max(since, 0))
        self._timekeeper.take_tap()


def _playable(tempo: float) -> float:
    known = PARAMETERS["tempo"]
    return float(min(max(tempo, known.low), known.high))
