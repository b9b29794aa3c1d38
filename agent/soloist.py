"""Playing planned music: piece after piece, a closing cadence, an answer, or a harmonisation."""

from ..models.cues import Cue
from ..models.ensemble import Tokens
from ..music import Key
from ..music.score import SOPRANO
from .bandstand import Bandstand
from .composer import Piece, closing, next_key

BREATH = 0.45  # of a step, taken from the end of each phrase
_LEVEL = 72  # the velocity when nobody sets one by playing


class Soloist:
    def __init__(self, stand: Bandstand) -> None:
        self._stand, self._pulse, self._musician = stand, stand.pulse, stand.musician
        self.piece: Piece | None = None
        self.resting = 0  # steps of silence before the piece starts
        self.at_once = True  # whether the next piece starts on the next beat, in the key that it is in
        self.centre = Key()  # that the keys of new pieces stay near
        self.breath: float | None = None  # when to end the phrase's last notes
        self.think: float | None = None  # when to plan the next piece: just after a step, where there is time

    @property
    def playing(self) -> Piece | None:
        return None if self.resting else self.piece

    def drop(self, *, at_once: bool) -> None:
        self.piece, self.resting, self.at_once, self.think = None, 0, at_once, None
        self._musician.rethink()

    def plan(self, now: float = 0.0) -> None:
        """The next piece, if there is none and the mode wants one."""
        stand, pulse, settings = self._stand, self._pulse, self._stand.settings
        self.think = None
        if self.piece or stand.listener.parts:
            return
        stand.take_up_changes()
        if settings["mode"] not in ("auto", "solo"):
            return
        if settings["key"] != "auto":
            stand.key = Key.parse(settings["key"])
        elif not (self.at_once and stand.key):
            stand.key = next_key(self._musician.style, stand.key, self.centre, self._musician.dice(4))
        unbegun = pulse.count == 0 and pulse.outside is None  # nothing yet fixes the bar lines
        next_beat = (pulse.place + -pulse.place % pulse.metre.beat) % pulse.metre.bar
        piece = self._musician.compose(stand.key, pulse.metre, next_beat if self.at_once and not unbegun else None)
        if unbegun:
            pulse.place = piece.cues[0].place
        least = 0 if self.at_once else max(round(settings["pause"] / pulse.step), 2)
        self.perform(piece, (piece.cues[0].place - pulse.place - least) % pulse.metre.bar + least)

    def perform(self, piece: Piece, rest: int = 0) -> None:
        """Play this piece next, after `rest` steps."""
        self.piece, self.resting, self.at_once = piece, rest, False
        self._stand.key, self._stand.phrases = piece.cues[0].key, 0
        self._musician.begin(piece.cues)

    def close(self, silent: tuple[int, ...] = ()) -> None:
        """Make for a cadence, unless that is what it is doing."""
        if self.piece and self.piece.closing:
            return
        self.drop(at_once=False)
        self.piece = closing(self._stand.key or Key(), self._pulse.metre, self._pulse.place, silent)

    def skip(self) -> tuple[Cue, Tokens] | None:
        """Take the next step without sounding it."""
        if not (piece := self.playing):
            self.resting = max(self.resting - 1, 0)
            return None
        cue, tokens = self._musician.plan(piece, self._pulse.count)
        self._musician.commit(cue, tokens, self._pulse.count, SOPRANO if piece.heeded else None)
        piece.sung.append(tokens[SOPRANO])
        if piece.done or (cue.ends_phrase and self._stand.changes_wait):
            self.piece = None
        return cue, tokens

    def step(self, time: float) -> None:
        stand, piece = self._stand, self.piece
        if not (taken := self.skip()) or not piece:
            stand.release(time)
            return
        stand.sound(time, *taken, piece.silent, stand.listener.level if piece.silent else _LEVEL)
        if taken[0].ends_phrase:
            stand.end_phrase(time, self.piece is None)
            length = self._pulse.time_of(1) - time
            if self.piece:
                self.breath = time + (1 - BREATH) * length
            else:
                self.think = time + 0.05 * length

    def breathe(self, now: float) -> None:
        self._stand.release(self.breath or now, BREATH)
        self.breath = None
