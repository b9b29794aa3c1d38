"""The musician in time. It has no clock and does no I/O: timed events go in, and timed notes come out."""

import math
from collections.abc import Callable
from operator import itemgetter
from typing import Any

from ..models import Network, Style, load_network, load_style
from ..music import Key, Metre
from ..music.grid import step_of
from ..support.errors import unknown
from .accompanist import Accompanist
from .events import Centre, Do, Event, Harmony, Hush, LetGo, Out, Pedal, Played, Prime, Restyle, Set, Swell, Sync
from .parameters import ACTIONS, DEFAULTS, PARAMETERS, checked
from .soloist import Soloist
from .stages import Stages
from .status import Snapshot, Status

_OVERDUE = 0.25  # seconds of lateness past which the machine has slept, and the music resumes from now
_CLOCK_LOST = 2.0  # seconds without an outside clock, after which its notes are released
_OUTSIDE = ("midi", "link", "osc")
_SHAPING = ("dynamics", "volume", "transpose", "_mute", "_channel")  # parameters that leave the notes as chosen

_Task = Callable[[float], list[Out]]


class Agent:
    """Call `hear` with each event, and `advance` whenever `due` comes. `prepare` uses the time between."""

    def __init__(self, style: Style | None = None, network: Network | None = None, /, **settings: object) -> None:
        self.settings: dict[str, Any] = DEFAULTS | checked(settings)
        self.lead = 0.0  # seconds early that it decides a step, when nobody is playing with it
        style = style or load_style(self.settings["style"])
        network = network or load_network(self.settings["network"])
        self.stages = Stages(style, network, self.settings)
        self.soloist = Soloist(self.stages, self.settings)
        self._accompanist = Accompanist(self.stages, self.soloist, self.settings)
        self._listener = self.stages.listener
        self._pulse = self.stages.pulse
        self._announcer = self.stages.announcer
        self._running = False

    @property
    def status(self) -> Status:
        listening = bool(self._listener.parts)
        return Status(
            running=self._running,
            listening=listening,
            with_player=listening or self._listener.borrowed_tempo,
            waits_for_clock=self._running and self._pulse.stalled,
            steps=self._pulse.count,
            metre=self._pulse.metre,
            key=self.stages.harmonist.key,
            keys_down=self._listener.keyboard.held,
            style=self.stages.composer.style,
            network=self.stages.composer.network,
        )

    def snapshot(self) -> Snapshot:
        return Snapshot(list(self._accompanist.answers.motifs), self.stages.curious.improviser.state())

    def restore(self, snapshot: Snapshot) -> None:
        self.stages.curious.improviser.restore(snapshot.novelty)
        self._accompanist.answers.motifs.extend(snapshot.motifs)

    def due(self) -> float:
        """When it next has something to do."""
        return self._next()[0] if self._running else math.inf

    def advance(self, now: float) -> list[Out]:
        """Do all that is due by `now`."""
        out: list[Out] = []
        while self._running and (next_up := self._next())[0] <= now:
            if now - max(next_up[0], self._pulse.at) > _OVERDUE and not self._pulse.stalled:
                self._wake(now)
            else:
                out += next_up[1](now)
        return out

    def run_until(self, time: float) -> list[Out]:
        """On a virtual clock: do each thing that is due before `time`, at its own moment."""
        out: list[Out] = []
        while (due := self.due()) < time:
            out += self.advance(due)
        return out

    def prepare(self) -> None:
        """Think ahead, so that the next step or reply is only a look-up. It never changes the music."""
        self._player.prepare()
        self.stages.curious.rewards()

    def hear(self, event: Event) -> list[Out]:
        if isinstance(event, Played) and event.velocity:
            return self._accompanist.played(event, self._running and self.settings["mode"] != "solo")
        keyboard = self._listener.keyboard
        self._listener.silence(event.time)  # notes that are about to end were sounding until now
        match event:
            case Played(_, pitch, _, _, source):
                keyboard.release(pitch, source)
            case Swell(_, level):
                self._listener.swell(level)
            case Pedal(_, down, source):
                keyboard.pedal(down, source)
            case LetGo(_, source, gone):
                keyboard.let_go(source, gone)
            case Harmony(time, chord):
                self._accompanist.give(time, chord)
            case Set(time, name, value):
                self._set(time, *checked({name: value}).popitem())
            case Do(time, action):
                return self._do(time, action)
            case Sync() if self._has_outside_clock:
                self._sync(event)
            case Centre(_, key):
                self.soloist.centre = key
            case Prime(_, notes):
                self.stages.curious.improviser.prime(notes)
            case Restyle():
                self.settings.update(event.names)
                self.stages.restyle(event)
                if self.soloist.resting:
                    self.soloist.drop(at_once=False)
        return []

    def release(self) -> list[Out]:
        """End the notes that are sounding, at the next step."""
        return self._fall_silent(self._pulse.at)

    def count_in(self, metre: Metre) -> None:
        """The next step is the first of a bar in this metre, as a conductor might show."""
        self.settings["metre"] = str(metre)
        self._pulse.change_metre(metre)

    def recover(self, time: float) -> None:
        """After an exception: drop all that was in hand, and go on from `time` with a new piece."""
        running = self._running
        self._do(time, "stop")
        self.stages.dice.turn()
        self.stages.start_over()
        if running:
            self._do(time, "start")

    @property
    def _player(self) -> Accompanist | Soloist:
        """Whichever has the next step."""
        return self._accompanist if self._accompanist.active else self.soloist

    @property
    def _has_outside_clock(self) -> bool:
        return self.settings["clock"] in _OUTSIDE

    def _next(self) -> tuple[float, _Task]:
        """The earliest thing that is waiting. Of those at one time, the first listed."""
        soloist = self.soloist
        time = self._pulse.time_of()
        agenda: list[tuple[float, _Task]] = []
        if beat := self._announcer.held_beat:
            agenda.append((beat.time, lambda now: self._announcer.take_held_beat()))
        if reply := self._accompanist.waiting:
            agenda.append((reply.time, self._accompanist.send_waiting))
        if self._announcer.outlook_due is not None:
            agenda.append((self._announcer.outlook_due, self.stages.tell_outlook))
        if soloist.breath is not None:
            agenda.append((soloist.breath - self.lead, lambda now: soloist.breathe()))
        if soloist.think is not None:
            agenda.append((soloist.think, soloist.plan))
        if self._pulse.stalled:
            agenda.append((math.inf if self.stages.performer.is_silent else time + _CLOCK_LOST, self._fall_silent))
        elif self._listener.parts:
            if self._announcer.owes_beat:
                agenda.append((time + self._listener.beat_grace(), self._beat))
            agenda.append((time + self._listener.grace(), self._step))
        else:
            agenda.append((time - self.lead, self._step))
        return min(agenda, key=itemgetter(0))

    def _wake(self, now: float) -> None:
        self._announcer.take_held_beat()
        self._listener.lose_pulse()
        self._pulse.free(now, self._has_outside_clock)  # an outside clock will say where it has got to

    def _fall_silent(self, now: float) -> list[Out]:
        self.soloist.breathe_no_more()
        return self.stages.release(now)

    def _beat(self, now: float) -> list[Out]:
        return [self._announcer.beat(self._pulse.time_of() + self._listener.beat_grace())]

    def _step(self, now: float) -> list[Out]:
        pulse = self._pulse
        time = pulse.time_of()
        out: list[Out] = []
        if pulse.outside is not None and now - time > 0.9 * pulse.step:
            self._skip()  # the outside clock has run on: catch up in silence
            return out
        self._listener.keyboard.expire(time)
        if self._listener.parts:
            time += self._listener.grace()
        out += self._accompanist.watch(time)
        out += self.soloist.breathe(time)
        if not self._accompanist.active:
            self.soloist.plan()
        self.soloist.keep_pause()
        if self._announcer.owes_beat:
            out.append(self._announcer.beat(time))
        out += self._player.step(time)
        if pulse.place % pulse.metre.beat == 1:
            out += self._announcer.say(time, "reward", *self.stages.curious.rewards())
        pulse.move()
        return out

    def _skip(self) -> None:
        self._player.skip()
        self._pulse.move()

    def _sync(self, event: Sync) -> None:
        if self.settings["clock"] == "link":  # its tempo is shared, so it is this one's too
            self.settings["tempo"] = round(_playable(event.tempo), 3)
        if self._pulse.sync(event.time, event.position, event.tempo, event.ahead):
            self._jump()

    def _jump(self) -> None:
        self.soloist.drop(at_once=True)
        self._announcer.jump()

    def _set(self, time: float, name: str, value: Any) -> None:
        pulse = self._pulse
        soloist = self.soloist
        before = self.settings[name]
        self.settings[name] = value
        if name == "tempo" and pulse.outside is None:
            self._listener.own_tempo(time)
        elif name == "seed":
            self.stages.dice.reseed(value)
            self.stages.start_over()
            self.stages.harmonist.take_key(None)
            soloist.drop(at_once=True)
        elif value == before or name.endswith(_SHAPING):
            return  # what was prepared still holds
        elif name == "key" and value != "auto" and Key.parse(value) != self.stages.harmonist.key:
            soloist.drop(at_once=True)
        elif self._listener.parts and (name == "given" or (name == "mode" and value in ("solo", "answer"))):
            self._accompanist.leave()
        elif (
            name == "mode"
            and (value not in ("auto", "solo") or not soloist.piece)
            or name == "texture"
            and soloist.piece
        ):
            soloist.drop(at_once=True)
        elif name == "clock":
            pulse.free(time if pulse.stalled else max(time, pulse.at), self._has_outside_clock)
            self._listener.own_tempo(time)
        elif name == "weighting":
            self.stages.curious.improviser.stack.weighting = value
        elif name == "split" and not value:
            self._accompanist.free_left_hand(time)
        elif name == "swing":
            pulse.swing = self.settings["swing"]
        self.stages.rethink()

    def _do(self, time: float, action: str) -> list[Out]:
        if action not in ACTIONS:
            raise unknown("action", action, ACTIONS)
        if action == "start" and not self._running:
            self._start(time)
        elif action == "panic":
            return self._hush(time)
        elif action == "stop":
            return self._stop(time)
        elif action == "cadence" and self._accompanist.active:
            self._accompanist.end(time)
        elif action == "cadence" and (piece := self.soloist.playing):
            self.soloist.close(piece.silent)
        elif action == "tap" and not self._has_outside_clock:
            self._tap(time)
        elif action == "tick" and self.settings["clock"] == "osc" and self._pulse.tick(time):
            self._jump()
        elif action == "forget":
            self._accompanist.answers.motifs.clear()
            self.stages.curious.forget(self.settings["weighting"])
            self.stages.rethink()
        return []

    def _start(self, time: float) -> None:
        piece = self.soloist.piece
        self._pulse.free(time + self.lead, self._has_outside_clock)
        self._pulse.restart(step_of(piece.bar_at(piece.start)[1]) if piece else 0)
        self._announcer.restart()
        self._running = True

    def _stop(self, time: float) -> list[Out]:
        out = self._hush(time)
        self._running = False
        self._listener.own_tempo(time)
        self.soloist.drop(at_once=True)
        return out

    def _hush(self, time: float) -> list[Out]:
        out = [*self._fall_silent(time), Hush(time)]
        self._accompanist.forget_players()
        self._announcer.take_held_beat()
        self._listener.forget_keys()
        self._listener.lose_pulse()
        self.stages.harmonist.given.take(None)
        self.stages.rethink()
        return out

    def _tap(self, time: float) -> None:
        pulse = self._pulse
        beat = pulse.metre.beat
        if (tempo := pulse.tap(time)) is None:
            return
        self.settings["tempo"] = round(_playable(tempo), 2)
        # The tap is a beat: the one just gone or the one about to come, whichever is nearer.
        since = (pulse.place + beat // 2 - 1) % beat - beat // 2 + 1
        for _ in range(-since):
            self._skip()
        pulse.take_tap(time, max(since, 0), self.settings["tempo"])
        if not self.soloist.piece:
            pulse.set_place((pulse.counted(time) or 0) + max(since, 0))
        self._listener.take_tap()


def _playable(tempo: float) -> float:
    known = PARAMETERS["tempo"]
    return float(min(max(tempo, known.low), known.high))
