"""Playing planned music: piece after piece, a closing cadence, an answer, or a harmonisation."""

from ..models.voices.cues import Cue
from ..models.voices.ensemble import Tokens
from ..music import Key
from ..music.score import SOPRANO
from .bandstand import Bandstand
from .composer import Piece, closing, next_key

BREATH = 0.45  # of a step, taken from the end of each phrase
_LINGER = 8.0  # seconds for which a player's tempo is kept when there is nothing to play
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
        self._pause: tuple[float, float, float] | None = None  # its start, and the `pause` and step it was counted by
        self._composed = False  # whether the piece is its own, and not a cadence or an answer for a player
        self._last_step = 0.0  # the time of the last that it played

    @property
    def playing(self) -> Piece | None:
        return None if self.resting else self.piece

    def drop(self, *, at_once: bool) -> None:
        self.piece, self.resting, self.at_once, self.think = None, 0, at_once, None
        self._pause, self._composed = None, False
        self._musician.rethink()

    def plan(self, now: float = 0.0) -> None:
        """The next piece, if there is none and the mode wants one."""
        stand, pulse, settings = self._stand, self._pulse, self._stand.settings
        self.think = None
        if self.piece or stand.listener.parts:
            return
        stand.take_up_changes()
        if settings["mode"] not in ("auto", "solo"):
            if stand.borrowed_tempo and pulse.at - max(self._last_step, stand.listener.last_note) > _LINGER:
                stand.own_tempo(pulse.at)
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
        pausing = not self.at_once
        self.perform(piece, self._steps_before(piece, max(round(settings["pause"] / pulse.step), 2) * pausing))
        self._pause = (pulse.at, settings["pause"], pulse.step) if pausing else None
        self._composed = True

    def _steps_before(self, piece: Piece, least: int) -> int:
        """Until its opening place in the bar comes round, but no fewer than `least`."""
        return (piece.cues[0].place - self._pulse.place - least) % self._pulse.metre.bar + least

    def keep_pause(self) -> None:
        """`pause` is in seconds, so its steps are counted again if it or the tempo has changed."""
        pause, pulse = self._stand.settings["pause"], self._pulse
        if self.piece and self.resting and self._pause and self._pause[1:] != (pause, pulse.step):
            began = self._pause[0]
            self._pause = (began, pause, pulse.step)
            self.resting = self._steps_before(self.piece, max(round((began + pause - pulse.at) / pulse.step), 0))

    def perform(self, piece: Piece, rest: int = 0) -> None:
        """Play this piece next, after `rest` steps."""
        self.piece, self.resting, self.at_once = piece, rest, False
        self._pause, self._composed = None, False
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
        piece.played.append(tokens)
        if piece.done or (cue.ends_phrase and self._stand.changes_wait):
            self.piece = None
        return cue, tokens

    def step(self, time: float) -> None:
        stand, piece = self._stand, self.piece
        if not (taken := self.skip()) or not piece:
            stand.release(time)
            return
        self._last_step = time
        stand.sound(time, *taken, piece.silent, stand.listener.level if piece.silent else _LEVEL)
        if taken[0].ends_phrase:
            stand.end_phrase(time, self.piece is None)
            if not self.piece and stand.borrowed_tempo and self._composed:
                stand.own_tempo(time)
            length = self._pulse.time_of(1) - time
            if self.piece:
                self.breath = time + (1 - BREATH) * length
            else:
                self.think = time + 0.05 * length

    def breathe(self, now: float) -> None:
        self._stand.release(self.breath or now, BREATH)
        self.breath = None
