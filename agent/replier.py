"""When to reply: with a player's note, between notes, or a moment later if sooner would be a stumble."""

import math
from collections.abc import Mapping
from typing import Any

from .events import Out, Played
from .listening.replies import FLAM, GATHER, THINK, Reply, mend
from .stages import Stages
from .texture.backing import MIN_GAP
from .values import Manner, Timing

_MOST_SKIPPED = 8  # steps that the texture is told of, when the pulse leaps ahead


class Replier:
    def __init__(self, stages: Stages, settings: Mapping[str, Any]) -> None:
        self._stages = stages
        self._settings = settings
        self._pulse = stages.pulse
        self._listener = stages.listener
        self._timekeeper = stages.listener.timekeeper
        self._announcer = stages.announcer
        self._replied = -math.inf
        self.waiting: Reply | None = None  # a reply that has been put off

    @property
    def only_listens(self) -> bool:
        return self._settings["mode"] == "answer"

    @property
    def _free_at(self) -> float:
        gap = MIN_GAP if self._listener.delay else FLAM  # a sung note may yet be corrected
        return max(self._stages.performer.last_attack + gap, self._replied + THINK)

    def prepare(self) -> None:
        self._timekeeper.prepare()
        if not self.only_listens and not self.waiting:
            self._stages.prepare_reply()

    def skip(self) -> None:
        self._stages.hold()

    def step(self, time: float) -> list[Out]:
        """No note has come. With no pulse to move to, the chord stays."""
        loose = self._timekeeper.loose and bool(self._listener.parts)
        manner = Manner(plain=loose and bool(self.waiting), still=loose and not self.waiting)
        return self._play(Reply(time, self._pulse.place, manner))

    def send_waiting(self, now: float) -> list[Out]:
        reply = self.waiting
        self.waiting = None
        if not (reply and (self._listener.parts or self._stages.harmonist.given.chord)):
            return []
        plain = reply.manner.plain or self._timekeeper.loose or self._pulse.stalled
        late = int(reply.place != self._pulse.place)
        return self._play(reply._replace(manner=reply.manner._replace(plain=plain), late=late))

    def _play(self, reply: Reply) -> list[Out]:
        self.waiting = None
        out = self._stages.listen(reply) if self.only_listens else self._stages.accompany(reply)
        if self._listener.answered():
            self._replied = reply.time
        return out

    def cancel(self) -> None:
        self.waiting = None

    def locate(self, time: float, pitch: int) -> int | None:
        """The step that a new onset means, counted from the next. None if there is no pulse to place it in."""
        return None if self._has_no_pulse(time) else self._timekeeper.locate(time, pitch)

    def add_to_chord(self, time: float) -> None:
        """A lower note has come with the last, and more may follow."""
        self.waiting = self.waiting or mend(max(time + GATHER, self._free_at), self._timekeeper.last_place)

    def think_again(self, time: float) -> None:
        """About the last note, once the voices are free to move."""
        self.waiting = self.waiting or mend(max(time, self._free_at), self._timekeeper.last_place)

    def take_new_chord(self, time: float) -> None:
        """One that is given just after a beat was meant for it."""
        if self._pulse.place % self._pulse.metre.beat == 1:
            self.waiting = mend(max(time, self._free_at), self._pulse.place - 1)

    def _has_no_pulse(self, time: float) -> bool:
        pulse = self._pulse
        return pulse.stalled and (pulse.outside is None or time > pulse.at + pulse.step)

    def reply_to(self, note: Played, ahead: int | None, joining: bool) -> list[Out]:
        """`ahead` is the step that a new onset means."""
        listener = self._listener
        pulse = self._pulse
        soonest = max(note.time, self._free_at)
        if ahead is not None:
            return self._react(note.time, ahead, joining)
        if self._has_no_pulse(note.time):
            self.waiting = mend(soonest, 0)  # with no clock there is no beat, but still a chord
            pulse.wait_until(note.time - pulse.step)
        elif note.bent:
            self.waiting = mend(soonest, pulse.beat_place, Timing.LATE, plain=True)
        elif not self.waiting:  # another player's note for the same step, or the top of a rolled chord
            self.waiting = mend(soonest, self._timekeeper.last_place)
        elif listener.all_fresh and not listener.hands.are_both_playing(note.time):
            self.waiting = self.waiting._replace(time=soonest)
        return []

    def _react(self, time: float, ahead: int, joining: bool) -> list[Out]:
        """Answer a note that means the step `ahead` of the next: early if above 0, late if below."""
        listener = self._listener
        pulse = self._pulse
        out = self._move_to(time, ahead)
        # A note that belongs to no pulse, or opens the playing, gets a chord of its own.
        plain = self._timekeeper.loose or (joining and self._timekeeper.leading)
        place = pulse.beat_place if plain else pulse.place
        if time < self._free_at:
            # Only a chord that was sent for this very step has a claim to stay.
            self.waiting = mend(self._free_at, place, Timing.MENDING if ahead < 0 or joining else Timing.ON_TIME)
        else:
            struck = self._stages.performer.struck
            if ahead == -1 and not struck and not joining:
                self._stages.texture.undo()  # nothing was heard of that step, so it can be taken again
            timing = Timing.LATE if ahead < 0 and struck and not (joining or plain) else Timing.ON_TIME
            if listener.waits_for_more(time):
                self.waiting = mend(time + GATHER, place, timing)
            else:
                out = self._play(Reply(time, place, Manner(timing, plain))) + out  # a beat can wait for the notes
        # Under the player's clock the pulse goes on from this note; under any other, from where it was.
        pulse.move(1 if self._timekeeper.leading else max(-ahead, 1))
        return out

    def _move_to(self, time: float, ahead: int) -> list[Out]:
        """Take the pulse to a note's step. Returns the beats that this makes due."""
        pulse = self._pulse
        announcer = self._announcer
        following = self._timekeeper.leading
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
