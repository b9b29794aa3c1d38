"""The musician in time. It has no clock and does no I/O: timed events go in, and timed notes come out."""

import math
from collections.abc import Callable
from operator import itemgetter
from typing import Any

from ..models import Network, Style, load_network, load_style
from ..music import STEPS, Key, Metre
from ..support.errors import unknown
from .accompanist import Accompanist
from .answers import Answers
from .bandstand import Bandstand
from .curiosity import Curious
from .events import Centre, Do, Event, Harmony, Hush, LetGo, Out, Pedal, Played, Prime, Restyle, Set, Swell, Sync
from .listening.keyboard import Keyboard
from .parameters import ACTIONS, DEFAULTS, checked
from .performer import ranges_of
from .soloist import Soloist
from .status import Snapshot, Status

_OVERDUE = 0.25  # seconds of lateness past which the machine has slept, and the music resumes from now
_CLOCK_LOST = 2.0  # seconds without an outside clock, after which its notes are released
_OUTSIDE = ("midi", "link", "osc")


class Agent:
    """Call `hear` with each event, and `advance` whenever `due` comes. `prepare` uses the time between."""

    def __init__(self, style: Style | None = None, network: Network | None = None, /, **settings: object) -> None:
        self.settings: dict[str, Any] = DEFAULTS | checked(settings)
        style, network = (
            style or load_style(self.settings["style"]),
            network or load_network(self.settings["network"]),
        )
        stand = self.stand = Bandstand(style, network, self.settings)
        self.pulse, self.musician, self.listener = stand.pulse, stand.musician, stand.listener
        self.soloist = Soloist(stand)
        self.accompanist = Accompanist(stand, self.soloist)
        self.lead = 0.0  # seconds early that it decides a step, when nobody is playing with it
        self.running = False
        self._ticks: tuple[int, float] = (0, -math.inf)  # how many, and when the last came

    @property
    def status(self) -> Status:
        listening = bool(self.listener.parts)
        return Status(
            running=self.running,
            listening=listening,
            with_player=listening or self.stand.borrowed_tempo,
            waits_for_clock=self.running and self.pulse.stalled,
            steps=self.pulse.count,
            metre=self.pulse.metre,
            key=self.stand.key,
            keys_down=self.listener.keyboard.held,
            style=self.musician.style,
            network=self.musician.network,
        )

    def snapshot(self) -> Snapshot:
        return Snapshot(list(self.accompanist.answers.motifs), self.musician.curious.improviser.state())

    def restore(self, snapshot: Snapshot) -> None:
        self.musician.curious.improviser.restore(snapshot.novelty)
        self.accompanist.answers.motifs.extend(snapshot.motifs)

    def due(self) -> float:
        """When it next has something to do."""
        return self._next()[0] if self.running else math.inf

    def advance(self, now: float) -> list[Out]:
        """Do all that is due by `now`."""
        while self.running and (next_up := self._next())[0] <= now:
            if now - max(next_up[0], self.pulse.at) > _OVERDUE and not self.pulse.stalled:
                self._wake(now)
            else:
                next_up[1](now)
        return self._flush()

    def run_until(self, time: float) -> list[Out]:
        """On a virtual clock: do each thing that is due before `time`, at its own moment."""
        out: list[Out] = []
        while (due := self.due()) < time:
            out += self.advance(due)
        return out

    def prepare(self) -> None:
        """Think ahead, so that the next step or reply is only a look-up. It never changes the music."""
        if self.listener.parts:
            self.accompanist.prepare()
        elif piece := self.soloist.playing:
            self.musician.plan(piece, self.pulse.count)
        self.musician.curious.rewards()

    def hear(self, event: Event) -> list[Out]:
        keyboard = self.listener.keyboard
        if isinstance(event, Played) and event.velocity:
            self.accompanist.played(event, self.running and self.settings["mode"] != "solo")
            return self._flush()
        self.listener.silence(event.time)  # notes that are about to end were sounding until now
        match event:
            case Played(_, pitch, _, _, source):
                keyboard.release(pitch, source)
            case Swell(_, level):
                self.listener.swell(level)
            case Pedal(_, down, source):
                keyboard.pedal(down, source)
            case LetGo(_, source, gone):
                keyboard.let_go(source, gone)
            case Harmony(time, chord):
                self.accompanist.harmony(time, chord)
            case Set(time, name, value):
                self._set(time, *checked({name: value}).popitem())
            case Do(time, action):
                self._do(time, action)
            case Sync() if self.settings["clock"] in _OUTSIDE:
                self._sync(event)
            case Centre(_, key):
                self.soloist.centre = key
            case Prime(_, notes):
                self.musician.curious.improviser.prime(notes)
            case Restyle():
                self.settings.update(event.names)
                self.stand.restyle = event
                if self.soloist.resting:
                    self.soloist.drop(at_once=False)
        return self._flush()

    def release(self) -> list[Out]:
        """End the notes that are sounding, at the next step."""
        self._fall_silent(self.pulse.at)
        return self._flush()

    def count_in(self, metre: Metre) -> None:
        """The next step is the first of a bar in this metre, as a conductor might show."""
        self.settings["metre"], self.pulse.metre, self.pulse.place = str(metre), metre, 0

    def recover(self, time: float) -> None:
        """After an exception: drop all that was in hand, and go on from `time` with a new piece."""
        running = self.running
        self._do(time, "stop")
        self.musician.start_over()
        self._flush()
        if running:
            self._do(time, "start")

    def _flush(self) -> list[Out]:
        out, self.stand.out = self.stand.out, []
        return out

    def _next(self) -> tuple[float, Callable[[float], None]]:
        """The earliest thing that is waiting. Of those at one time, the first listed."""
        pulse, soloist, accompanist = self.pulse, self.soloist, self.accompanist
        time, agenda = pulse.time_of(), []
        if accompanist.early_beat:
            agenda.append((accompanist.early_beat.time, accompanist.send_early_beat))
        if accompanist.mend:
            agenda.append((accompanist.mend.time, accompanist.mend_chord))
        if soloist.breath is not None:
            agenda.append((soloist.breath - self.lead, soloist.breathe))
        if soloist.think is not None:
            agenda.append((soloist.think, soloist.plan))
        if pulse.stalled:
            sounding = any(pitch is not None for pitch in self.stand.performer.sounding)
            agenda.append((time + _CLOCK_LOST if sounding else math.inf, self._fall_silent))
        elif self.listener.parts:
            if self.stand.owes_beat:
                agenda.append((time + accompanist.beat_grace(), self._beat))
            agenda.append((time + accompanist.grace(), self._step))
        else:
            agenda.append((time - self.lead, self._step))
        return min(agenda, key=itemgetter(0))

    def _wake(self, now: float) -> None:
        self.accompanist.early_beat = None
        self.listener.lose_pulse()
        self.pulse.free(now, self.settings["clock"] in _OUTSIDE)  # an outside clock will say where it has got to

    def _fall_silent(self, now: float) -> None:
        self.soloist.breath = None
        self.stand.release(now)

    def _beat(self, now: float) -> None:
        self.stand.out.append(self.stand.beat(self.pulse.time_of() + self.accompanist.beat_grace()))

    def _step(self, now: float) -> None:
        stand, pulse, listener = self.stand, self.pulse, self.listener
        time = pulse.time_of()
        if pulse.outside is not None and now - time > 0.9 * pulse.step:
            self._skip()  # the outside clock has run on: catch up in silence
            return
        listener.keyboard.expire(time)
        if listener.parts:
            time += self.accompanist.grace()
            self.accompanist.watch(time)
        if self.soloist.breath is not None:
            self.soloist.breath = min(self.soloist.breath, time)
            self.soloist.breathe(time)
        self.accompanist.watch_left_hand(time)
        self.soloist.plan()
        self.soloist.keep_pause()
        if stand.owes_beat:
            stand.out.append(stand.beat(time))
        (self.accompanist if listener.parts else self.soloist).step(time)
        if pulse.place % pulse.metre.beat == 1:
            stand.say(time, "reward", *self.musician.curious.rewards())
        pulse.move()

    def _skip(self) -> None:
        (self.accompanist if self.listener.parts else self.soloist).skip()
        self.pulse.move()

    def _sync(self, event: Sync) -> None:
        if self.settings["clock"] == "link":  # its tempo is shared, so it is this one's too
            self.settings["tempo"] = round(min(max(event.tempo, 20.0), 300.0), 3)
        if self.pulse.sync(event.time, event.position, event.tempo, event.ahead):
            self.soloist.drop(at_once=True)
            self.stand.beat_sent = -1

    def _set(self, time: float, name: str, value: Any) -> None:
        pulse, soloist, with_player = self.pulse, self.soloist, bool(self.listener.parts)
        before, self.settings[name] = self.settings[name], value
        if name == "tempo" and pulse.outside is None:
            self.stand.own_tempo(time)
        elif name == "seed":
            self.musician.start_over(reseed=True)
            soloist.drop(at_once=True)
            self.stand.key = None
        elif value == before or name in ("dynamics", "volume", "transpose") or name.endswith(("_mute", "_channel")):
            return  # these shape the notes on their way out, so what was prepared still holds
        elif name == "key" and value != "auto" and Key.parse(value) != self.stand.key:
            soloist.drop(at_once=True)
        elif with_player and (name == "given" or (name == "mode" and value in ("solo", "answer"))):
            self.accompanist.leave()
        elif name == "mode" and (value not in ("auto", "solo") or not soloist.piece):
            soloist.drop(at_once=True)
        elif name == "clock":
            pulse.free(time if pulse.stalled else max(time, pulse.at), value in _OUTSIDE)
            self.stand.own_tempo(time)
        elif name == "weighting":
            self.musician.curious.improviser.stack.weighting = value
        elif name == "split" and not value:
            self.accompanist.free_left_hand()
        pulse.swing, self.stand.performer.ranges = self.settings["swing"], ranges_of(self.settings)
        self.musician.rethink()

    def _do(self, time: float, action: str) -> None:
        if action not in ACTIONS:
            raise unknown("action", action, ACTIONS)
        if action == "start" and not self.running:
            self._start(time)
        elif action in ("stop", "panic"):
            self._hush(time)
            if action == "stop":
                self.running = False
                self.stand.own_tempo(time)
                self.soloist.drop(at_once=True)
        elif action == "cadence" and self.listener.parts:
            self.accompanist.leave()
        elif action == "cadence" and (piece := self.soloist.playing):
            self.soloist.close(piece.silent)
        elif action == "tap" and self.settings["clock"] not in _OUTSIDE:
            self._tap(time)
        elif action == "tick" and self.settings["clock"] == "osc":
            (count, before), beat = self._ticks, self.pulse.metre.beat / STEPS
            self._ticks = (count + 1, time)
            self._sync(
                Sync(
                    time,
                    count * beat,
                    60 * beat / (time - before) if 0.05 < time - before < 4 else self.pulse.tempo,
                    beat,
                )
            )
        elif action == "forget":
            self.accompanist.answers, self.musician.curious = Answers(), Curious(self.settings["weighting"])
            self.musician.rethink()

    def _start(self, time: float) -> None:
        pulse, piece = self.pulse, self.soloist.piece
        pulse.free(time + self.lead, self.settings["clock"] in _OUTSIDE)
        pulse.place, pulse.bar, pulse.count = piece.cues[0].place if piece else 0, 1, 0
        self.running, self._ticks = True, (0, -math.inf)
        self.stand.beat_sent, self.stand.said = -1, {}

    def _hush(self, time: float) -> None:
        self._fall_silent(time)
        self.stand.out.append(Hush(time))
        self.accompanist.forget_players()
        self.accompanist.early_beat = self.musician.chord = None
        self.listener.keyboard = Keyboard()
        self.listener.lose_pulse()
        self.musician.rethink()

    def _tap(self, time: float) -> None:
        pulse, beat = self.pulse, self.pulse.metre.beat
        if (tempo := pulse.tap(time)) is None:
            return
        self.settings["tempo"] = round(min(max(tempo, 20.0), 300.0), 2)
        pulse.step = 60 / STEPS / self.settings["tempo"]
        self.stand.borrowed_tempo = False
        # The tap is a beat: the one just gone or the one about to come, whichever is nearer.
        since = (pulse.place + beat // 2 - 1) % beat - beat // 2 + 1
        for _ in range(-since):
            self._skip()
        pulse.at = time + max(since, 0) * pulse.step
        if not self.soloist.piece:
            pulse.place = ((pulse.counted(time) or 0) + max(since, 0)) % pulse.metre.bar
        self.listener.lose_pulse()
