"""Playing planned music: piece after piece, a closing cadence, an answer, or a harmonisation."""

from ..models.cues import Cue
from ..models.ensemble import Tokens
from ..music import Key
from ..music.score import SOPRANO
from .composer import Piece, closing, next_key
from .session import Session

BREATH = 0.45  # of a step, taken from the end of each phrase
_LEVEL = 72  # the velocity when nobody sets one by playing


class Soloist:
    def __init__(self, session: Session) -> None:
        self._session, self._pulse, self._musician = session, session.pulse, session.musician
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
        session, pulse, settings = self._session, self._pulse, self._session.settings
        self.think = None
        if self.piece or session.listener.parts:
            return
        session.take_up_changes()
        if settings["mode"] not in ("auto", "solo"):
            return
        if settings["key"] != "auto":
            session.key = Key.parse(settings["key"])
        elif not (self.at_once and session.key):
            session.key = next_key(self._musician.style, session.key, self.centre, self._musician.dice(4))
        unbegun = pulse.count == 0 and pulse.outside is None  # nothing yet fixes the bar lines
        next_beat = (pulse.place + -pulse.place % pulse.metre.beat) % pulse.metre.bar
        piece = self._musician.compose(session.key, pulse.metre, next_beat if self.at_once and not unbegun else None)
        if unbegun:
            pulse.place = piece.cues[0].place
        least = 0 if self.at_once else max(round(settings["pause"] / pulse.step), 2)
        self.perform(piece, (piece.cues[0].place - pulse.place - least) % pulse.metre.bar + least)

    def perform(self, piece: Piece, rest: int = 0) -> None:
        """Play this piece next, after `rest` steps."""
        self.piece, self.resting, self.at_once = piece, rest, False
        self._session.key, self._session.phrases = piece.cues[0].key, 0
        self._musician.begin(piece.cues)

    def close(self, silent: tuple[int, ...] = ()) -> None:
        """Make for a cadence, unless that is what it is doing."""
        if self.piece and self.piece.closing:
            return
        self.drop(at_once=False)
        self.piece = closing(self._session.key or Key(), self._pulse.metre, self._pulse.place, silent)

    def skip(self) -> tuple[Cue, Tokens] | None:
        """Take the next step without sounding it."""
        if not (piece := self.playing):
            self.resting = max(self.resting - 1, 0)
            return None
        cue, tokens = self._musician.plan(piece, self._pulse.count)
        self._musician.commit(cue, tokens, self._pulse.count, SOPRANO if piece.heeded else None)
        piece.sung.append(tokens[SOPRANO])
        if piece.done or (cue.ends_phrase and self._session.changes_wait):
            self.piece = None
        return cue, tokens

    def step(self, time: float) -> None:
        session, piece = self._session, self.piece
        if not (taken := self.skip()) or not piece:
            session.release(time)
            return
        session.sound(time, *taken, piece.silent, session.listener.level if piece.silent else _LEVEL)
        if taken[0].ends_phrase:
            session.end_phrase(time, self.piece is None)
            length = self._pulse.time_of(1) - time
            if self.piece:
                self.breath = time + (1 - BREATH) * length
            else:
                self.think = time + 0.05 * length

    def breathe(self, now: float) -> None:
        self._session.release(self.breath or now, BREATH)
        self.breath = None
