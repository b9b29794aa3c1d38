"""The musician in time. It has no clock and does no I/O: timed events go in, and timed notes come out."""

from typing import Any

from ..models import Network, Style, load_network, load_style
from ..music import Key, Metre
from ..support.errors import unknown
from .accompanist import Accompanist
from .events import (
    Centre,
    Corrected,
    Do,
    Event,
    GoTo,
    Harmony,
    LetGo,
    LoadSong,
    Out,
    Pedal,
    Played,
    Prime,
    Repattern,
    Restyle,
    Set,
    Swell,
    Sync,
)
from .parameters import ACTIONS, DEFAULTS, NO_SONG, checked
from .replier import Replier
from .soloist import Soloist
from .song.player import SongPlayer
from .stages import Stages
from .status import Snapshot, Status
from .transport import Transport

_SHAPING = (
    "dynamics",
    "volume",
    "transpose",
    "_mute",
    "_channel",
    "_program",
)  # parameters that leave the notes as chosen


class Agent:
    """Call `hear` with each event, and `advance` whenever `due` comes. `prepare` uses the time between."""

    def __init__(self, style: Style | None = None, network: Network | None = None, /, **settings: object) -> None:
        self.settings: dict[str, Any] = DEFAULTS | checked(settings)
        style = style or load_style(self.settings["style"])
        network = network or load_network(self.settings["network"])
        self.stages = Stages(style, network, self.settings)
        self.soloist = Soloist(self.stages, self.settings)
        self._replier = Replier(self.stages, self.settings)
        self._accompanist = Accompanist(self.stages, self.soloist, self._replier, self.settings)
        self._transport = Transport(self.stages, self.soloist, self._replier, self._accompanist, self.settings)
        self._conversation = self._accompanist.conversation
        self._listener = self.stages.listener
        self._timekeeper = self.stages.listener.timekeeper
        self._pulse = self.stages.pulse
        if "metre" in settings:
            self._timekeeper.give_metre()

    @property
    def lead(self) -> float:
        """Seconds early that it decides a step, when nobody is playing with it."""
        return self._transport.lead

    @lead.setter
    def lead(self, seconds: float) -> None:
        self._transport.lead = seconds

    @property
    def status(self) -> Status:
        song = self._transport.song
        listening = song.is_listening if song else bool(self._listener.parts)
        return Status(
            running=self._transport.running,
            listening=listening,
            with_player=listening or self._timekeeper.borrowed_tempo,
            waits_for_clock=self._transport.running and self._pulse.stalled,
            steps=self._pulse.count,
            metre=self._pulse.metre,
            key=self.stages.harmonist.key,
            keys_down=self._listener.keyboard.held,
            style=self.stages.composer.style,
            network=self.stages.composer.network,
            song=song and song.song,
            coming=song.coming if song else 0,
            is_key_given=bool(song) or self.settings["key"] != "auto",
        )

    def snapshot(self) -> Snapshot:
        return Snapshot(list(self._conversation.answers.motifs), self.stages.curious.improviser.state())

    def restore(self, snapshot: Snapshot) -> None:
        self.stages.curious.improviser.restore(snapshot.novelty)
        self._conversation.answers.motifs.extend(snapshot.motifs)

    def due(self) -> float:
        """When it next has something to do."""
        return self._transport.due()

    def advance(self, now: float) -> list[Out]:
        """Do all that is due by `now`."""
        return self._transport.advance(now)

    def run_until(self, time: float) -> list[Out]:
        """On a virtual clock: do each thing that is due before `time`, at its own moment."""
        out: list[Out] = []
        while (due := self.due()) < time:
            out += self.advance(due)
        return out

    def prepare(self) -> None:
        """Think ahead, so that the next step or reply is only a look-up. It never changes the music."""
        (self._transport.song or self._transport.player).prepare()
        self.stages.curious.rewards()

    def hear(self, event: Event) -> list[Out]:
        song = self._transport.song if self._transport.running else None
        if isinstance(event, Played) and event.velocity:
            self._listener.hear_delay(event.delay)
            self._transport.heard_at = event.time
            if song:
                return song.played(event)
            return self._accompanist.played(event, self._transport.running and self.settings["mode"] != "solo")
        keyboard = self._listener.keyboard
        self._listener.silence(event.time)  # notes that are about to end were sounding until now
        match event:
            case Played(_, pitch, _, _, source):
                keyboard.release(pitch, source)
            case Corrected():
                return self._correct(event, song)
            case Swell(_, level):
                self._listener.swell(level)
            case Pedal(_, down, source):
                keyboard.pedal(down, source)
            case LetGo(_, source, gone):
                keyboard.let_go(source, gone)
            case Harmony(_, chord) if self._transport.song:
                self.stages.harmonist.given.take(chord)
                self._transport.song.rethink()
            case Harmony(time, chord):
                self._accompanist.give(time, chord)
            case Set(time, name, value):
                self._set(time, *checked({name: value}).popitem())
            case Do(time, action):
                return self._do(time, action)
            case Sync() if self._transport.has_outside_clock:
                self._transport.sync(event)
            case Centre(_, key):
                self.soloist.centre = key
            case Prime(_, notes):
                self.stages.curious.improviser.prime(notes)
            case Repattern(_, patterns):
                self.stages.repattern(patterns)
            case LoadSong(time, loaded, tempo):
                self.settings["song"] = loaded.name if loaded else NO_SONG
                return self._transport.load(time, loaded and SongPlayer(loaded, tempo, self.stages, self.settings))
            case GoTo(time, bar) if self._transport.song:
                self._transport.song.go_to_bar(time, bar)
            case Restyle():
                self.settings.update(event.names)
                self.stages.restyle(event)
                if self.soloist.resting:
                    self.soloist.drop(at_once=False)
        if song and isinstance(event, Played | Pedal | LetGo):
            song.released(event.time)
        return []

    def _correct(self, event: Corrected, song: SongPlayer | None) -> list[Out]:
        press = self._listener.keyboard.correct(event.was, event.pitch, event.source)
        if press and song:
            return song.correct(event.time, event.pitch)
        if press and press.voice is not None:
            self._accompanist.correct(event.time, event.was, event.pitch, press.voice)
        return []

    def release(self) -> list[Out]:
        """End the notes that are sounding, at the next step."""
        return self._transport.fall_silent(self._pulse.at)

    def count_in(self, metre: Metre) -> None:
        """The next step is the first of a bar in this metre, as a conductor might show."""
        self.settings["metre"] = str(metre)
        self._timekeeper.count_in(metre)

    def recover(self, time: float) -> None:
        """After an exception: drop all that was in hand, and go on from `time` with a new piece."""
        running = self._transport.running
        self._do(time, "stop")
        self.stages.dice.turn()
        self.stages.start_over()
        if running:
            self._do(time, "start")

    def _set(self, time: float, name: str, value: Any) -> None:
        pulse = self._pulse
        soloist = self.soloist
        before = self.settings[name]
        self.settings[name] = value
        if name == "metre":
            self._timekeeper.give_metre()
        restarts = {"mode": value not in ("auto", "solo") or not soloist.piece, "texture": bool(soloist.piece)}
        if name == "tempo" and pulse.outside is None:
            self._timekeeper.own_tempo(time)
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
        elif restarts.get(name):
            soloist.drop(at_once=True)
        elif name == "clock":
            pulse.free(time if pulse.stalled else max(time, pulse.at), self._transport.has_outside_clock)
            self._timekeeper.own_tempo(time)
        elif name == "weighting":
            self.stages.curious.improviser.stack.weighting = value
        elif name == "split" and not value:
            self._accompanist.free_left_hand(time)
        elif name == "swing":
            self._timekeeper.own_swing()
        self.stages.rethink()
        if (song := self._transport.song) and name == "tempo":
            song.take_tempo(time, float(value))
        elif song:
            song.take_setting(time, name)

    def _tap(self, time: float) -> None:
        """A count-in is in `metre`, whatever the last player's was."""
        if self._timekeeper.return_metre():
            self._replier.cancel()
            self.soloist.drop(at_once=True)
        self._transport.tap(time)

    def _do(self, time: float, action: str) -> list[Out]:
        if action not in ACTIONS:
            raise unknown("action", action, ACTIONS)
        song = self._transport.song
        if action == "start" and song:
            out = self._transport.fall_silent(time + self.lead)
            self._transport.start(time)
            return out + song.report(time)
        if action == "start" and not self._transport.running:
            self._transport.start(time)
        elif action == "panic":
            return self._transport.hush(time)
        elif action == "stop":
            return self._transport.stop(time)
        elif action == "cadence" and song:
            song.ask_for_ending()
        elif action == "cadence" and self._accompanist.active:
            self._accompanist.end(time)
        elif action == "cadence" and (piece := self.soloist.playing):
            self.soloist.close(piece.silent)
        elif action == "tap" and not self._transport.has_outside_clock:
            self._tap(time)
        elif action == "tick" and self.settings["clock"] == "osc" and self._pulse.tick(time):
            self._transport.jump()
        elif action == "forget":
            self._conversation.forget()
            self.stages.textures.duet.take_ups.forget()
            self.stages.curious.forget(self.settings["weighting"])
            self.stages.rethink()
        return []
