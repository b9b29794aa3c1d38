"""Playing with someone: when to reply to each note, and what to do between notes and after the last."""

import math
from collections.abc import Mapping
from typing import Any

from ..music import VOICES, Chord, Key
from .dice import Purpose
from .events import Out, Played
from .harmony.answers import Answers
from .listening.replies import FLAM, GATHER, THINK, Reply, mend
from .soloist import Soloist
from .stages import Stages
from .values import Manner, Timing

_NEWCOMER = 8.0  # seconds of quiet after which the next note may be anyone's, in any key
_MOST_SKIPPED = 8  # steps that the texture is told of, when the pulse leaps ahead


class Accompanist:
    def __init__(self, stages: Stages, soloist: Soloist, settings: Mapping[str, Any]) -> None:
        self._stages = stages
        self._soloist = soloist
        self._settings = settings
        self._pulse = stages.pulse
        self._listener = stages.listener
        self._harmonist = stages.harmonist
        self._announcer = stages.announcer
        self._replied = -math.inf
        self.answers = Answers()
        self.waiting: Reply | None = None  # a reply that has been put off

    @property
    def active(self) -> bool:
        """Whether the next step is its own, and not the soloist's."""
        return bool(self._listener.parts)

    @property
    def _only_listens(self) -> bool:
        return self._settings["mode"] == "answer"

    @property
    def _free_at(self) -> float:
        return max(self._stages.performer.last_attack + FLAM, self._replied + THINK)

    def prepare(self) -> None:
        self._listener.prepare()
        if not self._only_listens and not self.waiting:
            self._stages.prepare_reply()

    def skip(self) -> None:
        if not self._only_listens:
            self._stages.texture.hold(self._pulse.moment(), self._harmonist.key)

    def step(self, time: float) -> list[Out]:
        """No note has come. With no pulse to move to, the chord stays."""
        loose = self._listener.loose
        manner = Manner(plain=loose and bool(self.waiting), still=loose and not self.waiting)
        return self._play(Reply(time, self._pulse.place, manner))

    def send_waiting(self, now: float) -> list[Out]:
        reply = self.waiting
        self.waiting = None
        if not (reply and self.active):
            return []
        plain = reply.manner.plain or self._listener.loose or self._pulse.stalled
        late = int(reply.place != self._pulse.place)
        return self._play(reply._replace(manner=reply.manner._replace(plain=plain), late=late))

    def _play(self, reply: Reply) -> list[Out]:
        self.waiting = None
        if self._only_listens:
            return self._stages.release(reply.time)
        out = self._stages.accompany(reply)
        if self._listener.answered():
            self._replied = reply.time
        return out

    def played(self, note: Played, listening: bool) -> list[Out]:
        listener = self._listener
        time = note.time
        if note.voice is None and note.pitch < self._settings["split"]:
            listener.keyboard.press(time, note.pitch, None, note.source)
            if len({pitch % 12 for pitch in listener.keyboard.left_hand()}) > 1:
                self.give(time, Chord.of(listener.keyboard.left_hand()), left_hand=True)
            return []
        voice = VOICES.index(self._settings["given"]) if note.voice is None else note.voice
        if not listener.keyboard.press(time, note.pitch, voice, note.source) or not listening:
            return []
        joining = not listener.parts
        if joining:
            self._join(note)
        if not listener.note(time, note.pitch, note.velocity, voice):
            return []
        new_onset = joining or (not note.bent and listener.is_new_onset(time))
        out = self._time_reply(note, new_onset, joining)
        if voice == min(listener.parts):
            listener.melody(note.pitch, new_onset)
            self._harmonist.hear(note.pitch)
        return out

    def _time_reply(self, note: Played, new_onset: bool, joining: bool) -> list[Out]:
        listener = self._listener
        pulse = self._pulse
        soonest = max(note.time, self._free_at)
        if pulse.stalled and (pulse.outside is None or note.time > pulse.at + pulse.step):
            self.waiting = mend(soonest, 0)  # with no clock there is no beat, but still a chord
            pulse.wait_until(note.time - pulse.step)
        elif new_onset:
            return self._react(note.time, listener.locate(note.time, note.pitch), joining)
        elif note.bent:
            self.waiting = mend(soonest, pulse.beat_place, Timing.LATE, plain=True)
        elif not self.waiting:  # another player's note for the same step, or the top of a rolled chord
            self.waiting = mend(soonest, listener.last_place)
        elif listener.all_fresh:
            self.waiting = self.waiting._replace(time=soonest)
        return []

    def _join(self, note: Played) -> None:
        key = self._harmonist.key
        in_key = self._soloist.playing and key and note.pitch % 12 in key.scale
        self._soloist.give_way()
        self._stages.take_up_changes()
        if note.time - self._listener.last_note > _NEWCOMER:
            self._listener.meet(note.velocity)
            self._harmonist.meet()
            if not in_key:
                self._stages.texture.meet(self._pulse.metre, key)

    def _react(self, time: float, ahead: int, joining: bool) -> list[Out]:
        """Answer a note that means the step `ahead` of the next: early if above 0, late if below."""
        listener = self._listener
        pulse = self._pulse
        out = self._move_to(time, ahead)
        # A note that belongs to no pulse, or opens the playing, gets a chord of its own.
        plain = listener.loose or (joining and listener.leading)
        place = pulse.beat_place if plain else pulse.place
        if time < self._free_at:
            # Only a chord that was sent for this very step has a claim to stay.
            self.waiting = mend(self._free_at, place, Timing.MENDING if ahead < 0 or joining else Timing.ON_TIME)
        else:
            struck = self._stages.performer.struck
            if ahead == -1 and not struck and not joining:
                self._stages.texture.undo()  # nothing was heard of that step, so it can be taken again
            timing = Timing.LATE if ahead < 0 and struck and not (joining or plain) else Timing.ON_TIME
            if listener.all_fresh:
                out += self._play(Reply(time, place, Manner(timing, plain)))
            else:
                self.waiting = mend(time + GATHER, place, timing)
        # Under the player's clock the pulse goes on from this note; under any other, from where it was.
        pulse.move(1 if listener.leading else max(-ahead, 1))
        return out

    def _move_to(self, time: float, ahead: int) -> list[Out]:
        """Take the pulse to a note's step. Returns the beats that this makes due."""
        pulse = self._pulse
        announcer = self._announcer
        following = self._listener.leading
        out: list[Out] = []
        for n in range(ahead):
            if announcer.owes_beat and not following:
                out.append(announcer.beat(time))
            if n < _MOST_SKIPPED:
                self.skip()
            pulse.move()
        pulse.move(min(ahead, 0))
        if following and pulse.on_beat and time - announcer.last_beat > 0.45 * pulse.beat_seconds:
            out.append(announcer.beat(time))
        elif not following and announcer.owes_beat and ahead >= 0:
            announcer.hold_beat(pulse.time_of())  # another clock's beat stays where it is
        return out

    def give(self, time: float, chord: Chord | None, *, left_hand: bool = False) -> None:
        """A chord to play over; None frees the harmony."""
        pulse = self._pulse
        if self._harmonist.give(chord, time if left_hand else None):
            self._stages.rethink()
            if chord and self.active and pulse.place % pulse.metre.beat == 1:
                self.waiting = mend(max(time, self._free_at), pulse.place - 1)  # it was meant for the beat just gone

    def watch(self, time: float) -> list[Out]:
        """Notice the end of a phrase, and a player who has stopped."""
        listener = self._listener
        pulse = self._pulse
        listener.settle(time)
        silence = listener.silence(time)
        if not pulse.on_beat:
            return []
        beat = pulse.beat_seconds
        waited = pulse.count - listener.last_step
        if self._only_listens:
            if silence > max(0.9 * beat, 0.5) or waited > 5 * pulse.metre.beat:
                self._answer()
            return []
        out: list[Out] = []
        if len(listener.phrase) > 3 and (silence > 0.6 * beat or waited > max(2 * listener.spacing, 5)):
            self.answers.learn([pitch for pitch, _ in listener.take_phrase()])
            out.append(self._announcer.end_phrase(time, False))
            self._stages.take_up_changes()
        patience = 4.0 if listener.loose else max(2 * beat, 1.5)
        if silence > patience:
            self.leave()
        else:
            listener.drop_silent(time, 2 * patience)
        return out

    def watch_left_hand(self, time: float) -> None:
        """Its chord stays under a melody until the next. With no melody, it lasts a bar after the keys are up."""
        playing = bool(self._listener.parts or self._listener.keyboard.sounding(None))
        if self._harmonist.left_hand_rest(time, playing) > self._pulse.metre.bar * self._pulse.step:
            self.free_left_hand(time)

    def free_left_hand(self, time: float) -> None:
        if self._harmonist.from_left_hand:
            self.give(time, None)

    def forget_players(self) -> None:
        self._listener.forget_players()
        self.waiting = None

    def leave(self) -> None:
        """The players have stopped, or are no longer wanted: find a cadence without them."""
        silent = self._stages.chorale.silent_under(self._listener.heard())
        self._harmonist.choose()
        self.forget_players()
        self._listener.tempo.leave(self._pulse.at, self._pulse)
        if not self._listener.keyboard.sounding(None):
            self.free_left_hand(self._pulse.at)
        self._soloist.close(silent)

    def _answer(self) -> None:
        pulse = self._pulse
        call = self._listener.take_phrase()
        self._harmonist.choose()
        self.forget_players()
        if call:
            for pitch, step in call:
                self._stages.curious.hear(pitch, step)
            wait = (call[0][1] - pulse.count) % pulse.metre.beat  # an off-beat start stays off the beat
            key = self._harmonist.key or Key()
            rng = self._stages.dice.roll(Purpose.ANSWER)
            self._soloist.perform(self.answers.reply(call, key, pulse.metre, pulse.place + wait, rng), wait)
