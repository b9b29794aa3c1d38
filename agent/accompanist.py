"""Playing with someone: the reply to each note as it comes, and what to do between notes and after the last."""

import math
from typing import NamedTuple

from ..models.voices.cues import Cue
from ..models.voices.ensemble import Tokens
from ..models.voices.memory import HELD, UNHEARD, held
from ..music import VOICES, Chord, Key
from .answers import Answers
from .bandstand import Bandstand
from .events import Beat, Played
from .soloist import Soloist

FLAM = 0.09  # seconds within which a second attack would be heard as a stumble
_THINK = 0.03  # seconds between replies at the least, however fast notes come
_GATHER = 0.035  # seconds for which one player's note waits for the others'
_NEWCOMER = 8.0  # seconds of quiet after which the next note may be anyone's, in any key
# How much the notes already sounding are preferred: after a late note, and when the chord has only just gone.
_LATE, _MENDING = 30.0, 300.0


class Mend(NamedTuple):
    """A reply that has been put off."""

    time: float
    place: int
    stay: float = _MENDING
    plain: bool = False  # whether it must be a chord


class Accompanist:
    def __init__(self, stand: Bandstand, soloist: Soloist) -> None:
        self._stand, self._soloist, self._settings = stand, soloist, stand.settings
        self._pulse, self._musician, self._listener = stand.pulse, stand.musician, stand.listener
        self.answers = Answers()
        self.early_beat: Beat | None = None  # whose notes have gone out already, with an early player
        self.mend: Mend | None = None
        self._replied = -math.inf
        self._left_hand: float | None = None  # when it last sounded, if the chord being played over is its own

    @property
    def _following(self) -> bool:
        return self._settings["clock"] == "follow"

    @property
    def _free_at(self) -> float:
        return max(self._stand.performer.last_attack + FLAM, self._replied + _THINK)

    def grace(self) -> float:
        """How long the next step waits for a note: as long as the player tends to be late, if one is likely."""
        pulse, listener = self._pulse, self._listener
        likely = pulse.on_beat or pulse.count - listener.last_step == listener.spacing
        return min(0.015 + 3 * listener.error, 0.7 * pulse.step) * likely

    def beat_grace(self) -> float:
        return min(0.04, 2 * self._listener.error, self.grace()) * self._following

    def _hear_key(self) -> Key | None:
        """Take up the players' key, if there is one yet."""
        wanted = self._settings["key"]
        key = self._listener.keys.key if wanted == "auto" else Key.parse(wanted)
        self._stand.key = key or self._stand.key
        return key

    def _cue(self, place: int) -> Cue:
        chord, key = self._musician.chord, self._hear_key()
        return Cue(self._pulse.metre, place, None if chord else key, given=self._listener.given(), chord=chord)

    def _not_ours(self, given: Tokens) -> tuple[int, ...]:
        """The players' own voices; in a duet, all but one."""
        if self._settings["mode"] == "duet":
            return tuple(v for v in range(4) if v != self._musician.curious_voice(given))
        return tuple(v for v in range(4) if given[v] != UNHEARD)

    def prepare(self) -> None:
        parts = self._listener.parts
        self._listener.prepare()
        if self._settings["mode"] != "answer" and not self.mend:
            self._musician.prepare(self._cue(self._pulse.place), max(parts, key=lambda v: parts[v].struck))

    def skip(self) -> None:
        if self._settings["mode"] != "answer":
            self._musician.hold(Cue(self._pulse.metre, self._pulse.place, self._stand.key), self._pulse.count)

    def step(self, time: float) -> None:
        """No note has come. With no pulse to move to, the chord stays."""
        self._play(
            time,
            self._pulse.place,
            still=self._listener.loose and not self.mend,
            plain=self._listener.loose and bool(self.mend),
        )

    def _play(
        self, time: float, place: int, *, stay: float = 1.0, plain: bool = False, still: bool = False, late: int = 0
    ) -> None:
        stand, musician, listener = self._stand, self._musician, self._listener
        self.mend = None
        if self._settings["mode"] == "answer":
            stand.release(time)
            return
        cue = self._cue(place)
        if still and all(musician.tokens[v] >= HELD for v in musician.band.voices):
            tokens = tuple(held(t) if g == UNHEARD else g for t, g in zip(musician.tokens, cue.given))
        else:
            tokens = musician.reply(cue, stay=stay, plain=plain)
        leaning = self._settings["novelty"] or self._settings["mode"] == "duet"
        musician.commit(
            cue, tokens, self._pulse.count, musician.curious_voice(cue.given) if leaning else min(listener.parts)
        )
        if listener.answered():
            self._replied = time
        stand.sound(time, cue, tokens, self._not_ours(cue.given), listener.level, late)

    def played(self, note: Played, listening: bool) -> None:
        listener, pulse, time = self._listener, self._pulse, note.time
        if note.voice is None and note.pitch < self._settings["split"]:
            listener.keyboard.press(time, note.pitch, None, note.source)
            if len({pitch % 12 for pitch in listener.keyboard.left_hand()}) > 1:
                self.harmony(time, Chord.of(listener.keyboard.left_hand()))
                self._left_hand = time
            return
        voice = VOICES.index(self._settings["given"]) if note.voice is None else note.voice
        if not listener.keyboard.press(time, note.pitch, voice, note.source) or not listening:
            return
        joining = not listener.parts
        if joining:
            self._join(note)
        if not listener.note(time, note.pitch, note.velocity, voice):
            return
        new_onset = joining or (not note.bent and listener.is_new_onset(time))
        if pulse.stalled and (pulse.outside is None or time > pulse.at + pulse.step):
            self.mend = Mend(max(time, self._free_at), 0)  # with no clock there is no beat, but still a chord
            pulse.at = max(pulse.at, time - pulse.step)
        elif new_onset:
            self._react(time, listener.locate(time, note.pitch, pulse, self._following), joining)
            self._stand.borrowed_tempo |= listener.leading
        elif note.bent:
            self.mend = Mend(max(time, self._free_at), pulse.place - pulse.place % pulse.metre.beat, _LATE, True)
        elif not self.mend:  # another player's note for the same step, or the top of a rolled chord
            self.mend = Mend(
                max(time, self._free_at), (pulse.place + listener.last_step - pulse.count) % pulse.metre.bar
            )
        elif all(part.fresh for part in listener.parts.values()):
            self.mend = self.mend._replace(time=max(time, self._free_at))
        if voice == min(listener.parts):
            listener.melody(note.pitch, new_onset)

    def _join(self, note: Played) -> None:
        stand = self._stand
        in_key = self._soloist.playing and stand.key and note.pitch % 12 in stand.key.scale
        self._soloist.drop(at_once=False)
        self._soloist.breath = None
        stand.take_up_changes()
        if note.time - self._listener.last_note > _NEWCOMER:
            self._listener.meet(note.velocity)
            if not in_key:
                self._musician.begin([Cue(self._pulse.metre, 0, stand.key)])

    def _react(self, time: float, ahead: int, joining: bool) -> None:
        """Answer a note that means the step `ahead` of the next: early if above 0, late if below."""
        stand, pulse, following = self._stand, self._pulse, self._listener.leading
        for n in range(ahead):
            if stand.owes_beat and not following:
                stand.out.append(stand.beat(time))
            if n < 8:
                self.skip()
            pulse.move()
        pulse.move(min(ahead, 0))
        if following and pulse.on_beat and time - stand.last_beat > 0.45 * pulse.metre.beat * pulse.step:
            stand.out.append(stand.beat(time))
        elif not following and stand.owes_beat and ahead >= 0:
            self.early_beat = stand.beat(pulse.time_of())  # another clock's beat stays where it is
        # A note that belongs to no pulse, or opens the playing, gets a chord of its own.
        plain = self._listener.loose or (joining and following)
        place = pulse.place - pulse.place % pulse.metre.beat if plain else pulse.place
        if time < self._free_at:
            # Only a chord that was sent for this very step has a claim to stay.
            self.mend = Mend(self._free_at, place, _MENDING if ahead < 0 or joining else 1.0)
        else:
            if ahead == -1 and not stand.struck and not joining:
                self._musician.undo()  # nothing was heard of that step, so it can be taken again
            stay = _LATE if ahead < 0 and stand.struck and not (joining or plain) else 1.0
            if all(part.fresh for part in self._listener.parts.values()):
                self._play(time, place, stay=stay, plain=plain)
            else:
                self.mend = Mend(time + _GATHER, place, stay)
        # Under the player's clock the pulse goes on from this note; under any other, from where it was.
        pulse.move(1 if following else max(-ahead, 1))

    def mend_chord(self, now: float) -> None:
        mend, self.mend = self.mend, None
        if mend and self._listener.parts:
            plain = mend.plain or self._listener.loose or self._pulse.stalled
            late = int(mend.place != self._pulse.place)
            self._play(mend.time, mend.place, stay=mend.stay, plain=plain, late=late)

    def send_early_beat(self, now: float) -> None:
        self._stand.out += [self.early_beat] if self.early_beat else []
        self.early_beat = None

    def harmony(self, time: float, chord: Chord | None) -> None:
        pulse = self._pulse
        self._left_hand = None
        if chord != self._musician.chord:
            self._musician.chord = chord
            self._musician.rethink()
            if chord and self._listener.parts and pulse.place % pulse.metre.beat == 1:
                self.mend = Mend(max(time, self._free_at), pulse.place - 1)  # it was meant for the beat just gone

    def watch(self, time: float) -> None:
        """Notice the end of a phrase, and a player who has stopped."""
        listener, pulse = self._listener, self._pulse
        listener.settle(time)
        beat, silence = pulse.metre.beat * pulse.step, listener.silence(time)
        waited = pulse.count - listener.last_step
        if not pulse.on_beat:
            return
        if self._settings["mode"] == "answer":
            if silence > max(0.9 * beat, 0.5) or waited > 5 * pulse.metre.beat:
                self._answer()
            return
        if len(listener.phrase) > 3 and (silence > 0.6 * beat or waited > max(2 * listener.spacing, 5)):
            self.answers.learn([pitch for pitch, _ in listener.phrase])
            listener.phrase.clear()
            self._stand.end_phrase(time, False)
            self._stand.take_up_changes()
        patience = 4.0 if listener.loose else max(2 * beat, 1.5)
        if silence > patience:
            self.leave()
        else:
            listener.drop_silent(time, 2 * patience)

    def watch_left_hand(self, time: float) -> None:
        """Its chord stays under a melody until the next. With no melody, it lasts a bar after the keys are up."""
        if self._left_hand is None:
            return
        if self._listener.parts or self._listener.keyboard.sounding(None):
            self._left_hand = time
        elif time - self._left_hand > self._pulse.metre.bar * self._pulse.step:
            self.free_left_hand()

    def free_left_hand(self) -> None:
        if self._left_hand is not None:
            self.harmony(self._left_hand, None)

    def forget_players(self) -> None:
        self._listener.parts, self.mend = {}, None
        self._listener.phrase.clear()

    def leave(self) -> None:
        """The players have stopped, or are no longer wanted: find a cadence without them."""
        silent = self._not_ours(self._listener.given())
        self._hear_key()
        self.forget_players()
        self._listener.tempo.leave(self._pulse.at, self._pulse)
        if not self._listener.keyboard.sounding(None):
            self.free_left_hand()
        self._soloist.close(silent)

    def _answer(self) -> None:
        pulse, call = self._pulse, list(self._listener.phrase)
        self._hear_key()
        self.forget_players()
        if call:
            for pitch, step in call:
                self._musician.curious.hear(pitch, step)
            wait = (call[0][1] - pulse.count) % pulse.metre.beat  # an off-beat start stays off the beat
            key, rng = self._stand.key or Key(), self._musician.dice(5)
            self._soloist.perform(self.answers.reply(call, key, pulse.metre, pulse.place + wait, rng), wait)
