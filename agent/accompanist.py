"""Playing with someone: whose each key is, the chords that they give, and how the playing ends."""

import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

from ..music import VOICES, Chord
from ..music.score import SOPRANO, TOGETHER
from .answering.conversation import Conversation
from .events import Out, Played
from .replier import Replier
from .soloist import Soloist
from .stages import Stages

_NEWCOMER = 8.0  # seconds of quiet after which the next note may be anyone's, in any key
_ENDING_BARS = 3  # for which a cadence waits for the last note
_LAST_NOTE = 1.2  # beats since a note that has been let go, after which it was the last
_LET_GO = 0.12  # seconds


class Role(Enum):
    IDLE = "the soloist has the steps"
    FOLLOWING = "someone is playing"
    VAMPING = "a given chord sounds, with no melody"


class Accompanist:
    def __init__(self, stages: Stages, soloist: Soloist, replier: Replier, settings: Mapping[str, Any]) -> None:
        self._stages = stages
        self._soloist = soloist
        self._replier = replier
        self._settings = settings
        self._pulse = stages.pulse
        self._listener = stages.listener
        self._timekeeper = stages.listener.timekeeper
        self._harmonist = stages.harmonist
        self._given = stages.harmonist.given
        self._announcer = stages.announcer
        self._asked_to_end = -math.inf
        self._in_a_rest = False  # whether a player has broken off over a given chord, and may come back
        self.conversation = Conversation(stages, soloist, settings)

    @property
    def role(self) -> Role:
        if self._listener.parts:
            return Role.FOLLOWING
        mode = self._settings["mode"]
        is_wanted = mode == "accompany" or (mode == "auto" and self._in_a_rest)
        return Role.VAMPING if self._given.chord and is_wanted and not self._soloist.piece else Role.IDLE

    @property
    def active(self) -> bool:
        return self.role is not Role.IDLE

    def played(self, note: Played, listening: bool) -> list[Out]:
        listener = self._listener
        time = note.time
        voice = VOICES.index(self._settings["given"]) if note.voice is None else note.voice
        is_keyboard = note.voice is None and voice == SOPRANO and not (note.bent or note.delay)
        if note.voice is None and note.pitch < self._settings["split"] and not note.delay:
            self._under_split(note)
            return []
        if is_keyboard and listening and not self._settings["split"] and listener.is_left_hand(time, note.pitch):
            return self._left_hand(note)
        if not listener.keyboard.press(time, note.pitch, voice, note.source):
            if is_keyboard and listening and listener.parts:  # the lower note of a chord
                listener.hands.under(time, note.pitch, self._timekeeper.last_step)
                self._replier.add_to_chord(time)
            return []
        if not listening:
            return []
        joining = not listener.parts
        out = self._join(note) if joining else []
        if not listener.note(time, note.pitch, note.velocity, voice):
            return out
        new_onset = joining or (not note.bent and self._timekeeper.is_new_onset(note.began))
        ahead = self._replier.locate(note.began, note.pitch) if new_onset else None
        if voice == min(listener.parts):
            listener.melody(note.began, note.pitch, bent=note.bent)
        return out + self._replier.reply_to(note, ahead, joining)

    def correct(self, time: float, was: int, pitch: int, voice: int) -> None:
        """The voices may move for it only if it was on the beat, so that the chord was chosen for the wrong note."""
        listener = self._listener
        part = listener.parts.get(voice)
        if not (part and part.played == was and listener.correct(pitch, voice)):
            return
        self._harmonist.retract()
        self._stages.textures.melody.retract()
        if self._timekeeper.last_place % self._pulse.metre.beat == 0 and self._harmonist.may_choose_again:
            part.fresh = True
            self._replier.think_again(time)

    def _left_hand(self, note: Played) -> list[Out]:
        """It shows the pulse as the melody does."""
        listener = self._listener
        listener.keyboard.press(note.time, note.pitch, None, note.source)
        is_new = self._timekeeper.is_new_onset(note.time)
        ahead = self._replier.locate(note.time, listener.parts[SOPRANO].played) if is_new else None
        listener.hands.under(note.time, note.pitch, self._timekeeper.last_step, left=True)
        return self._replier.reply_to(note, ahead, False)

    def _under_split(self, note: Played) -> None:
        """Keys that are struck together are a chord. So are those of a broken one, once there are enough."""
        listener = self._listener
        pulse = self._pulse
        time = note.time
        listener.keyboard.press(time, note.pitch, None, note.source)
        ahead = pulse.nearest(time)
        listener.hands.under(time, note.pitch, pulse.count + ahead, left=True)
        together = listener.keyboard.left_hand(since=time - TOGETHER)
        support = listener.support(time, ahead)
        given = self._given.chord
        if len({pitch % 12 for pitch in together}) > 1:
            self.give(time, Chord.of(listener.keyboard.left_hand()), left_hand=True)
        elif given and self._given.from_left_hand and given.has(note.pitch):
            return
        elif support and support.chord:
            self.give(time, support.chord, left_hand=True)
        elif listener.parts:
            self.free_left_hand(time)

    def _join(self, note: Played) -> list[Out]:
        """An answer that is interrupted ends there and then."""
        key = self._harmonist.key
        in_key = (self._soloist.playing or self._soloist.speaker.active) and key and note.pitch % 12 in key.scale
        is_vamping = self.role is Role.VAMPING
        self._soloist.give_way()
        self._stages.take_up_changes()
        spoke = self._stages.performer.last_attack if self._replier.only_listens else -math.inf  # they waited for it
        if note.time - max(self._timekeeper.last_note, spoke) > _NEWCOMER:
            self._listener.meet(note.velocity)
            self._harmonist.meet()
            if not is_vamping:  # in which case they are joining in
                self._stages.meet(is_new_music=not in_key)
        return self._stages.release(note.time) if self._replier.only_listens else []

    def give(self, time: float, chord: Chord | None, *, left_hand: bool = False) -> None:
        """A chord to play over; None frees the harmony."""
        if self._given.take(chord, time if left_hand else None):
            self._stages.rethink()
            if chord and self.active:
                self._replier.take_new_chord(time)
            elif chord:
                self._soloist.take_chord()

    def watch(self, time: float) -> list[Out]:
        """Before each step: notice what has come to an end."""
        listener = self._listener
        out = self._watch_players(time) if listener.parts else []
        # A left hand's chord stays under a melody until the next. With none, it lasts a bar after the keys are up.
        playing = bool(listener.parts or listener.keyboard.sounding(None))
        if self._given.left_hand_rest(time, playing) > self._pulse.metre.bar * self._pulse.step:
            self.free_left_hand(time)
        if self.role is Role.VAMPING and self._pulse.place == 0:
            self._in_a_rest &= time - self._timekeeper.last_note < _NEWCOMER
            self._stages.take_up_changes()
        return out

    def _watch_players(self, time: float) -> list[Out]:
        listener = self._listener
        pulse = self._pulse
        listener.settle(time)
        silence = listener.silence(time)
        if self._harmonist.is_ending and self._is_over(time, silence):
            return self._finish(time)
        if not pulse.on_beat or self._replier.only_listens:
            return []
        beat = pulse.beat_seconds
        waited = pulse.count - self._timekeeper.last_step
        out: list[Out] = []
        if len(listener.phrase) > 3 and (silence > 0.6 * beat or waited > max(2 * self._timekeeper.spacing, 5)):
            self.conversation.answers.learn([pitch for pitch, _ in listener.take_phrase()])
            out.append(self._announcer.end_phrase(time, False))
            self._stages.suiter.end_phrase()
            self._stages.take_up_changes()
        patience = 4.0 if self._timekeeper.loose else max(2 * beat, 1.5)
        if silence <= patience:
            listener.drop_silent(time, 2 * patience)
        elif self._given.chord and not (self._given.from_left_hand or self._harmonist.is_ending):
            self._part()
            self._in_a_rest = True
        elif self._harmonist.has_closed:
            out = self._finish(time)
        else:
            self.leave()
        return out

    def end(self, time: float) -> None:
        """A cadence has been asked for: with the players' last note, or at once if none is coming."""
        if self.role is Role.VAMPING:
            self.give(time, None)
            self._replier.cancel()
            self._soloist.close(self._silent())
        elif self._replier.only_listens:
            self.leave()
        else:
            self._asked_to_end = time
            self._harmonist.ask_for_ending(True)
            self._stages.rethink()

    def _is_over(self, time: float, silence: float) -> bool:
        """Whether the last note has come and gone, or has been held for long enough."""
        pulse = self._pulse
        bar = pulse.metre.bar * pulse.step
        waited = time - self._timekeeper.last_note
        if time - self._asked_to_end > _ENDING_BARS * bar and waited < bar:
            self._harmonist.ask_for_ending(False)  # they have played on
            return False
        if waited > 2 * bar and time - self._asked_to_end > bar:
            return True
        return self._harmonist.is_home and silence > _LET_GO and waited > _LAST_NOTE * pulse.beat_seconds

    def _finish(self, time: float) -> list[Out]:
        """End with the players, if they are at home. If not, that takes a cadence of its own."""
        if not self._harmonist.is_home:
            self.leave()
            return []
        self._part()
        self._given.take(None)
        self._soloist.drop(at_once=False)
        return [*self._stages.release(time), self._announcer.end_phrase(time, True)]

    def free_left_hand(self, time: float) -> None:
        if self._given.from_left_hand:
            self.give(time, None)

    def forget_players(self) -> None:
        self._listener.forget_players()
        self._stages.suiter.end_phrase()
        self._harmonist.ask_for_ending(False)
        self._in_a_rest = False
        self._replier.cancel()

    def leave(self) -> None:
        """The players have stopped, or are no longer wanted: find a cadence without them."""
        silent = self._silent()
        self._part()
        if not self._listener.keyboard.sounding(None):
            self.free_left_hand(self._pulse.at)
        self._soloist.close(silent)

    def _part(self) -> None:
        self.forget_players()
        self._timekeeper.tempo.leave(self._pulse.at, self._pulse)

    def _silent(self) -> tuple[int, ...]:
        return self._stages.texture.silent_under(self._listener.heard(self._pulse.at, self._pulse.place))

    def answer(self, time: float) -> list[Out]:
        """The call is over."""
        call = self.conversation.take_call()
        self.forget_players()
        if call:
            self.conversation.answer(call, time)
        return []
