"""The musician in time. It has no clock and does no I/O: timed events go in, and timed notes come out."""

import math
from collections.abc import Mapping
from typing import Any

from ..models import Network, Style, load_network, load_style
from ..models.cues import Cue
from ..models.ensemble import Tokens
from ..models.keys import KeyFinder
from ..models.memory import HELD, STRUCK, UNHEARD, held
from ..music import STEPS, VOICES, Chord, Key, Metre
from ..music.errors import unknown
from .answers import Answers
from .composer import Piece, closing, next_key
from .curiosity import Curious
from .events import Beat, Do, Event, Harmony, Hush, LetGo, NoteOut, Out, Pedal, Played, Report, Restyle, Set, Sync
from .keyboard import Keyboard
from .listener import Listener
from .musician import Musician
from .parameters import ACTIONS, DEFAULTS, checked
from .performer import Performer, ranges_of
from .pulse import Pulse

FLAM = 0.09  # seconds within which a second attack would be heard as a stumble
_THINK = 0.03  # seconds between replies at the least, however fast notes come
BREATH = 0.45  # of a step, taken from the end of each phrase
_OVERDUE = 0.25  # seconds of lateness past which the machine has slept, and the music resumes from now
_CLOCK_LOST = 2.0  # seconds without an outside clock, after which its notes are released
_OUTSIDE = ("midi", "link", "osc")


class Agent:
    """Call `hear` with each event, and `advance` whenever `due` comes. `prepare` uses the time between.

    `lead` is how many seconds early it decides a step when nobody is playing with it.
    """

    def __init__(
        self, style: Style | None = None, network: Network | None = None, /, **settings: object
    ) -> None:
        self.settings: dict[str, Any] = DEFAULTS | checked(settings)
        style, network = style or load_style(self.settings["style"]), network or load_network(self.settings["network"])
        self.lead, self.running = 0.0, False
        self.musician = Musician(style, network, self.settings)
        self.listener = Listener(KeyFinder(style.degrees))
        self.answers = Answers()
        self.pulse = Pulse(Metre.parse(self.settings["metre"]), self.settings["tempo"])
        self.pulse.swing = self.settings["swing"]
        self.key: Key | None = None
        self.centre = Key()  # that `auto` keys stay near
        self.piece: Piece | None = None
        self._performer = Performer(self.settings)
        self._restyle: Restyle | None = None
        self.resting = 0  # steps of silence before the piece starts
        self._at_once = True  # whether the next piece starts on the next beat, with no pause
        self._beat_sent = -1  # the step of the last beat sent
        self._last_beat = -math.inf
        self._early_beat: Beat | None = None  # whose notes have gone out with an early player
        self._breath: float | None = None
        self._mend: tuple[float, int] | None = None  # when to fit the chord to a late note, and its place
        self._replied = -math.inf
        self._quiet_step = False  # whether the last step struck nothing, so that it can be taken again
        self._ticks: tuple[int, float] = (0, -math.inf)
        self._phrases = 0
        self._said: dict[str, tuple[Any, ...]] = {}
        self._out: list[Out] = []

    # What its driver calls

    def due(self) -> float:
        """When it next has something to do."""
        return min(self._agenda())[0] if self.running else math.inf

    def advance(self, now: float) -> list[Out]:
        """Do all that is due by `now`."""
        while self.running and (next_up := min(self._agenda()))[0] <= now:
            if now - next_up[0] > _OVERDUE:
                self._wake(now)
            getattr(self, next_up[1])(now)
        return self._flush()

    def run_until(self, time: float) -> list[Out]:
        """On a virtual clock: do each thing that is due before `time`, at its own moment."""
        out: list[Out] = []
        while (due := self.due()) < time:
            out += self.advance(due)
        return out

    def prepare(self) -> None:
        """Think ahead, so that the next step or reply is only a look-up. It never changes the music."""
        if not self.running:
            return
        parts = self.listener.parts
        if parts and self.settings["mode"] != "answer":
            if not self._mend:
                self.musician.prepare(self._live_cue(self.pulse.place), max(parts, key=lambda v: parts[v].struck))
        elif self.piece and not self.resting:
            self.musician.plan(self.piece, self.pulse.count)
        self.musician.curious.rewards()

    def hear(self, event: Event) -> list[Out]:
        keyboard = self.listener.keyboard
        match event:
            case Played(time, pitch, 0, _, source):
                self.listener.silence(time)
                keyboard.release(pitch, source)
            case Played():
                self._played(event)
            case Pedal(time, down, source):
                self.listener.silence(time)
                keyboard.pedal(down, source)
            case LetGo(time, source, gone):
                self.listener.silence(time)
                keyboard.let_go(source, gone)
            case Harmony(time, chord):
                self._harmony(time, chord)
            case Set(time, name, value):
                self._set(time, *checked({name: value}).popitem())
            case Do(time, action):
                self._do(time, action)
            case Sync() if self.settings["clock"] in _OUTSIDE:
                self._sync(event)
            case Restyle():
                self._restyle = event
        return self._flush()

    def release(self) -> list[Out]:
        """End the notes that are sounding, at the next step."""
        self._fall_silent(self.pulse.at)
        return self._flush()

    def recover(self, time: float) -> None:
        """After an exception: drop all that was in hand, and go on from `time` with a new piece."""
        running, self._restyle = self.running, None
        self._do(time, "stop")
        self.musician.start_over()
        self._out = []
        if running:
            self._do(time, "start")

    def count_in(self, metre: Metre) -> None:
        """The next step is the first of a bar in this metre, as a conductor might show."""
        self.settings["metre"], self.pulse.metre, self.pulse.place = str(metre), metre, 0

    def _flush(self) -> list[Out]:
        out, self._out = self._out, []
        return out

    # Time passing

    def _agenda(self) -> list[tuple[float, str]]:
        """Each thing that is waiting, with its time. At the same time, they go in the order of their names."""
        pulse, listener, agenda = self.pulse, self.listener, []
        lead = 0 if listener.parts else self.lead
        time = pulse.time_of()
        if pulse.stalled:
            sounding = any(pitch is not None for pitch in self._performer.sounding)
            agenda.append((time + _CLOCK_LOST if sounding else math.inf, "_fall_silent"))
        elif listener.parts and (pulse.on_beat or pulse.count - listener.last_step == listener.spacing):
            # The player will probably strike here. Wait for the note, for as long as they tend to be late.
            agenda.append((time + min(0.015 + 3 * listener.error, 0.7 * pulse.step), "_step"))
            if pulse.on_beat and self._beat_sent != pulse.count:
                agenda.append((time + min(0.04, 1.5 * listener.error) * (self.settings["clock"] == "follow"), "_beat"))
        else:
            agenda.append((time - lead, "_step"))
        if self._early_beat:
            agenda.append((self._early_beat.time, "_beat_on_time"))
        if self._breath is not None:
            agenda.append((self._breath - lead, "_breathe"))
        if self._mend:
            agenda.append((self._mend[0], "_mend_chord"))
        return agenda

    def _wake(self, now: float) -> None:
        self._early_beat = self._mend = None
        self.pulse.at = max(self.pulse.at, now)
        if self._breath is not None:
            self._breath = now
        if self.settings["clock"] in _OUTSIDE and not self.pulse.stalled:
            self.pulse.free(now, True)  # the clock's next word says where it has got to

    def _fall_silent(self, now: float) -> None:
        self._breath = None
        self._out += self._performer.release(now, self.pulse.count)

    def _breathe(self, now: float) -> None:
        self._out += self._performer.release(self._breath or now, self.pulse.count - BREATH)
        self._breath = None

    def _beat(self, time: float) -> None:
        pulse = self.pulse
        beat = Beat(time, pulse.bar, pulse.place // pulse.metre.beat + 1, pulse.tempo, pulse.metre.beat)
        self._beat_sent, self._last_beat = pulse.count, time
        self._out.append(beat)

    def _beat_on_time(self, now: float) -> None:
        self._out += [self._early_beat] if self._early_beat else []
        self._early_beat = None

    def _say(self, time: float, topic: str, *values: str | int | float) -> None:
        if self._said.get(topic) != values:
            self._said[topic] = values
            self._out.append(Report(time, topic, values))

    def _step(self, now: float) -> None:
        pulse, listener = self.pulse, self.listener
        if pulse.stalled:
            return
        time = max(pulse.time_of(), now) if listener.parts else pulse.time_of()
        if pulse.outside is not None and now - pulse.time_of() > 0.9 * pulse.step:
            self._skip()  # the outside clock has run on: catch up in silence
            return
        if listener.parts:
            self._watch_players(time)
        if not listener.parts and not self.piece:
            self._next_piece()
        if pulse.on_beat and self._beat_sent != pulse.count:
            self._beat(time)
        if listener.parts:
            self._accompany(time, pulse.place, stay=1e9 if listener.loose and not self._mend else 1.0)
        elif self.piece and not self.resting:
            self._play_on(time, self.piece)
        else:
            self.resting = max(self.resting - 1, 0)
            self._out += self._performer.release(time, pulse.count)
        if pulse.place % pulse.metre.beat == 1:
            self._say(time, "reward", *self.musician.curious.rewards())
        pulse.move()

    def _skip(self) -> None:
        if self.listener.parts:
            self.musician.hold(self._live_cue(self.pulse.place), self.pulse.count)
        elif self.piece and not self.resting:
            self._take(self.piece)
        else:
            self.resting = max(self.resting - 1, 0)
        self.pulse.move()

    def _sound(self, time: float, cue: Cue, tokens: Tokens, silent: list[int], level: float) -> None:
        notes = self._performer.play(time, self.pulse.count, cue, tokens, silent, level)
        self._out += notes
        self._quiet_step = not any(note.velocity for note in notes)
        shift, key = self.settings["transpose"], self.key or Key()
        self._say(time, "key", str(key.transposed(shift)))
        if cue.place % cue.metre.beat == 0 and max(tokens) >= HELD:
            chord = Chord.of((token & 255) + shift + 24 for token in tokens if token >= HELD)
            if chord.quality is not None:
                self._say(time, "chord", chord.name(key.transposed(shift)))

    def _phrase_ends(self, time: float, final: bool) -> None:
        self._phrases += 1
        self._out.append(Report(time, "phrase", (self._phrases, int(final))))
        self._phrases *= not final

    # Playing alone

    def _take_up_changes(self) -> None:
        if self._restyle:
            self.musician.use(self._restyle.style, self._restyle.network)
            self._restyle = None
        pulse, metre = self.pulse, Metre.parse(self.settings["metre"])
        if metre != pulse.metre:
            pulse.metre, pulse.place = metre, (pulse.outside or 0) % metre.bar

    @property
    def _changes_wait(self) -> bool:
        return self._restyle is not None or self.settings["metre"] != str(self.pulse.metre)

    def _next_piece(self) -> None:
        self._take_up_changes()
        pulse, musician = self.pulse, self.musician
        if self.settings["mode"] not in ("auto", "solo"):
            return
        if self.settings["key"] != "auto":
            self.key = Key.parse(self.settings["key"])
        elif not (self._at_once and self.key):
            self.key = next_key(musician.style, self.key, self.centre, musician.dice(4))
        unbegun = pulse.count == 0 and pulse.outside is None  # nothing yet fixes the bar lines
        wait = -pulse.place % pulse.metre.beat
        place = (pulse.place + wait) % pulse.metre.bar if self._at_once and not unbegun else None
        piece = musician.compose(self.key or Key(), pulse.metre, place)
        if unbegun:
            pulse.place = piece.cues[0].place
        least = 0 if self._at_once else max(round(self.settings["pause"] / pulse.step), 2)
        self.perform(piece, (piece.cues[0].place - pulse.place - least) % pulse.metre.bar + least)

    def perform(self, piece: Piece, rest: int = 0) -> None:
        """Play this piece next, after `rest` steps."""
        self.piece, self.resting, self._at_once, self._phrases = piece, rest, False, 0
        self.key = piece.cues[0].key
        self.musician.begin(piece.cues)

    def _take(self, piece: Piece) -> tuple[Cue, Tokens]:
        cue, tokens = self.musician.plan(piece, self.pulse.count)
        self.musician.commit(cue, tokens, self.pulse.count, 0 if piece.heeded else None)
        piece.sung.append(tokens[0])
        if piece.done or (cue.phrase and cue.step + 1 == cue.phrase.end and self._changes_wait):
            self.piece = None
        return cue, tokens

    def _play_on(self, time: float, piece: Piece) -> None:
        cue, tokens = self._take(piece)
        self._sound(time, cue, tokens, [*piece.silent], self.listener.loudness * 0.85 if piece.silent else 72)
        if cue.phrase and cue.step + 1 == cue.phrase.end:
            self._phrase_ends(time, self.piece is None)
            if self.piece:
                self._breath = time + (1 - BREATH) * (self.pulse.time_of(1) - time)

    def _close(self, silent: tuple[int, ...] = ()) -> None:
        self.piece, self.resting = closing(self.key or Key(), self.pulse.metre, self.pulse.place), 0
        self.piece.silent = silent
        self.musician.rethink()

    # Playing with someone

    def _live_cue(self, place: int) -> Cue:
        known = self.settings["key"] != "auto" or self.listener.keys.sure
        chord = self.musician.chord
        return Cue(self.pulse.metre, place, self.key if known and not chord else None, given=self.listener.given(), chord=chord)

    def _unheard_voices(self, given: Tokens) -> list[int]:
        """The players' own; in a duet, all but one."""
        if self.settings["mode"] == "duet":
            return [v for v in range(4) if v != self.musician.curious_voice(given)]
        return [v for v in range(4) if given[v] != UNHEARD]

    def _accompany(self, time: float, place: int, *, stay: float = 1.0, plain: bool = False) -> None:
        if self.settings["mode"] == "answer":
            self._out += self._performer.release(time, self.pulse.count)
            return
        musician, cue = self.musician, self._live_cue(place)
        if stay > 1e6 and min(musician.tokens[v] for v in musician.band.voices) >= HELD:
            tokens = tuple(held(t) if g == UNHEARD else g for t, g in zip(musician.tokens, cue.given))
        else:
            tokens = musician.reply(cue, stay=min(stay, 1e3), plain=plain)
        leaning = self.settings["novelty"] or self.settings["mode"] == "duet"
        attend = musician.curious_voice(cue.given) if leaning else min(self.listener.parts)
        musician.commit(cue, tokens, self.pulse.count, attend)
        self._replied = time if any(part.fresh for part in self.listener.parts.values()) else self._replied
        self.listener.answered()
        self._mend = None
        self._sound(time, cue, tokens, self._unheard_voices(cue.given), self.listener.loudness * 0.85)

    def _played(self, event: Played) -> None:
        listener, pulse, settings, time = self.listener, self.pulse, self.settings, event.time
        voice = VOICES.index(settings["given"]) if event.voice is None else event.voice
        if event.voice is None and event.pitch < settings["split"]:
            listener.keyboard.press(time, event.pitch, None, event.source)
            if len({pitch % 12 for pitch in listener.keyboard.left_hand()}) > 1:
                self._harmony(time, Chord.of(listener.keyboard.left_hand()))
            return
        if not listener.keyboard.press(time, event.pitch, voice, event.source):
            return
        if not self.running or settings["mode"] == "solo":
            return
        joining, new_onset = not listener.parts, listener.is_new_onset(time)
        if joining:
            self._join(time)
        listener.note(time, event.pitch, event.velocity, voice)
        if pulse.stalled and (pulse.outside is None or time > pulse.at + pulse.step):
            # With no clock there is no beat, but still a chord.
            self._mend = (max(time, self._performer.last_attack + FLAM, self._replied + _THINK), 0)
            pulse.at = max(pulse.at, time - pulse.step)
        elif new_onset or joining:
            self._react(time, listener.locate(time, pulse, settings["clock"] == "follow"), joining)
        else:
            self._react(time, -1, False)
            if listener.phrase and voice == min(listener.parts):
                listener.phrase.pop()  # of notes struck together, one is the melody
        if voice == min(listener.parts):
            listener.phrase.append((event.pitch, listener.last_step))
            listener.keys.hear(event.pitch)
            self.key = listener.keys.key if settings["key"] == "auto" else Key.parse(settings["key"])

    def _join(self, time: float) -> None:
        self.piece, self.resting, self._breath = None, 0, None
        self._performer.last_attack = -math.inf
        self._take_up_changes()
        self.musician.rethink()
        if time - self.listener.last_note > 8:
            self.key = self.key if self.settings["key"] == "auto" else Key.parse(self.settings["key"])
            self.musician.begin([Cue(self.pulse.metre, 0, self.key)])

    def _react(self, time: float, ahead: int, joining: bool) -> None:
        """Answer a note that means the step `ahead` of the next: early if above 0, late if below."""
        pulse, listener = self.pulse, self.listener
        following = self.settings["clock"] == "follow"
        for _ in range(min(ahead, 8)):
            self._skip()
        pulse.move(ahead - min(max(ahead, 0), 8))
        again = time - self._last_beat < 0.45 * pulse.metre.beat * pulse.step
        if pulse.on_beat and self._beat_sent != pulse.count and not (following and again):
            self._beat(time if following else pulse.time_of())
            if pulse.time_of() > time and not following:
                self._early_beat = next(out for out in self._flush() if isinstance(out, Beat))
        # A note that belongs to no pulse, or opens the playing, gets a chord of its own.
        plain = listener.loose or (joining and following)
        place = pulse.place - pulse.place % pulse.metre.beat if plain else pulse.place
        if time < (free := max(self._performer.last_attack + FLAM, self._replied + _THINK)):
            self._mend = (free, place)
        else:
            if ahead == -1 and self._quiet_step and not joining:
                self.musician.undo()
            struck_already = ahead < 0 and not self._quiet_step and not joining and not plain
            self._accompany(time, place, stay=30.0 if struck_already else 1.0, plain=plain)
        # Under its own clock the pulse goes on from where it was; under the player's, from this note.
        pulse.move(1 if following else max(-ahead, 1))

    def _mend_chord(self, now: float) -> None:
        """The chord went out before the note came. Move only the voices that clash with it."""
        mend, self._mend = self._mend, None
        if mend and self.listener.parts:
            self._accompany(now, mend[1], stay=300.0)

    def _watch_players(self, time: float) -> None:
        listener, pulse = self.listener, self.pulse
        beat, silence = pulse.metre.beat * pulse.step, listener.silence(time)
        waited = pulse.count - listener.last_step
        if self.settings["mode"] == "answer":
            if pulse.on_beat and (silence > max(0.9 * beat, 0.5) or waited > 5 * pulse.metre.beat):
                self._answer()
            return
        if pulse.on_beat and len(listener.phrase) > 3 and (silence > 0.6 * beat or waited > max(2 * listener.spacing, 5)):
            self.answers.learn([pitch for pitch, _ in listener.phrase])
            listener.phrase.clear()
            self._phrase_ends(time, False)
            if self._changes_wait:
                self._take_up_changes()
        patience = 4.0 if listener.loose else max(2 * beat, 1.5)
        if silence > patience and pulse.on_beat:
            self._leave()
        elif silence < patience and any(time - part.heard > 2 * patience for part in listener.parts.values()):
            listener.drop_silent(time, 2 * patience)
            self.musician.rethink()

    def _leave(self) -> None:
        """The players have stopped, or are no longer wanted: find a cadence without them."""
        silent = tuple(self._unheard_voices(self.listener.given()))
        self.listener.parts, self._mend = {}, None
        self.listener.phrase.clear()
        if self.settings["split"] and not self.listener.keyboard.left_hand():
            self.musician.chord = None
        self._close(silent)

    def _answer(self) -> None:
        listener, pulse = self.listener, self.pulse
        call = list(listener.phrase)
        listener.parts, self._mend = {}, None
        listener.phrase.clear()
        if call:
            for pitch, step in call:
                self.musician.curious.hear(pitch, step)
            wait = (pulse.place + call[0][1] - pulse.count) % pulse.metre.beat  # keep an off-beat start off the beat
            reply = self.answers.reply(call, self.key or Key(), pulse.metre, pulse.place + wait, self.musician.dice(5))
            self.perform(reply, wait)

    # Being steered

    def _harmony(self, time: float, chord: Chord | None) -> None:
        if chord == self.musician.chord:
            return
        self.musician.chord = chord
        self.musician.rethink()
        pulse = self.pulse
        if chord and self.listener.parts and pulse.place % pulse.metre.beat == 1:
            # It was meant for the beat that has just gone.
            self._mend = (max(time, self._performer.last_attack + FLAM), pulse.place - 1)

    def _sync(self, event: Sync) -> None:
        if self.pulse.sync(event.time, event.position, event.tempo, event.ahead):
            self.piece, self.resting, self._at_once, self._beat_sent = None, 0, True, -1
            self.musician.rethink()

    def _set(self, time: float, name: str, value: Any) -> None:
        pulse, changed = self.pulse, self.settings[name] != value
        self.settings[name] = value
        if name == "tempo" and pulse.outside is None:
            pulse.retime(value, time)
            self.listener.lose_pulse()
        elif name == "seed":
            self.musician.start_over(reseed=True)
            self.piece, self.key, self._at_once = None, None, True
        elif not changed or name in ("dynamics", "volume", "transpose") or name.endswith(("_mute", "_channel")):
            return
        elif name == "key" and value != "auto":
            if Key.parse(value) != self.key:
                self.key, self.piece, self._at_once = Key.parse(value), None, True
        elif name == "mode" and self.listener.parts and value in ("solo", "answer"):
            self._leave()
        elif name == "mode" and self.piece and value not in ("auto", "solo") and not self.piece.silent:
            self.piece = None
        elif name == "mode":
            self._at_once = not self.piece
        elif name == "clock":
            pulse.free(max(time, pulse.at) if pulse.outside is None and not pulse.stalled else time, value in _OUTSIDE)
            self.listener.lose_pulse()
        elif name == "weighting":
            self.musician.curious.improviser.stack.weighting = value
        elif name == "given" and self.listener.parts:
            self._leave()
        elif name == "split" and not value:
            self.musician.chord = None
        pulse.swing, self._performer.ranges = self.settings["swing"], ranges_of(self.settings)
        self.musician.rethink()

    def _do(self, time: float, action: str) -> None:
        pulse, outside = self.pulse, self.settings["clock"] in _OUTSIDE
        if action not in ACTIONS:
            raise unknown("action", action, ACTIONS)
        if action == "start" and not self.running:
            self.running, self._at_once = True, not self.piece
            pulse.free(time + self.lead, outside)
            pulse.place, pulse.bar, pulse.count, self._beat_sent = self.piece.cues[0].place if self.piece else 0, 1, 0, -1
            self._ticks, self._said = (0, -math.inf), {}
        elif action in ("stop", "panic"):
            self._fall_silent(time)
            self._out.append(Hush(time))
            self.listener.keyboard, self.listener.parts = Keyboard(), {}
            self.listener.phrase.clear()
            self.listener.lose_pulse()
            self._mend = self._early_beat = self.musician.chord = None
            self.musician.rethink()
            if action == "stop":
                self.running, self.piece = False, None
        elif action == "cadence" and self.listener.parts:
            self._leave()
        elif action == "cadence" and self.piece and not self.resting:
            phrase = self.piece.cues[len(self.piece.sung)].phrase
            if not (phrase and phrase.start < 0):  # not if it is closing already
                self._close(self.piece.silent)
        elif action == "tap" and not outside:
            self._tap(time)
        elif action == "tick" and self.settings["clock"] == "osc":
            count, before = self._ticks
            beat = pulse.metre.beat / STEPS
            tempo = 60 * beat / (time - before) if 0.05 < time - before < 4 else pulse.tempo
            self._ticks = (count + 1, time)
            self._sync(Sync(time, count * beat, tempo, beat))
        elif action == "forget":
            self.answers, self.musician.curious = Answers(), Curious(self.settings["weighting"])
            self.musician.rethink()

    def _tap(self, time: float) -> None:
        pulse, beat = self.pulse, self.pulse.metre.beat
        if (tempo := pulse.tap(time)) is None:
            return
        self.settings["tempo"] = round(min(max(tempo, 20.0), 300.0), 2)
        pulse.step = 60 / STEPS / self.settings["tempo"]
        # The tap is a beat: the one just gone or the one about to come, whichever is nearer.
        since = (pulse.place + beat // 2 - 1) % beat - beat // 2 + 1
        for _ in range(-since):
            self._skip()
        pulse.at = time + max(since, 0) * pulse.step
        if not self.piece:
            pulse.place = ((pulse.counted(time) or 0) + max(since, 0)) % pulse.metre.bar
        self.listener.lose_pulse()
