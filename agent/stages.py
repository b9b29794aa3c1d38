"""The way of a note: listening, harmony, texture, performing. Each stage hands the next a value."""

from collections.abc import Mapping
from typing import Any

from ..models import Network, Style
from ..models.band import band_for
from ..music import STEPS, Metre
from .dice import Dice
from .events import Out, Restyle
from .harmony.composer import Composer
from .harmony.harmonist import Harmonist
from .harmony.piece import Piece
from .listening.listener import Listener
from .listening.replies import Reply
from .performing.announcer import Announcer
from .performing.performer import Performer, arch
from .texture.chorale import Chorale
from .texture.curiosity import Curious
from .texture.texture import Means, Texture
from .values import Moment, Voicing

_LEVEL = 72  # the velocity when nobody sets one by playing


class Stages:
    def __init__(self, style: Style, network: Network, settings: Mapping[str, Any]) -> None:
        band = band_for(style, network)
        self._settings = settings
        self._restyle: Restyle | None = None  # waits for the end of a phrase
        self.dice = Dice(settings["seed"])
        self.curious = Curious(settings["weighting"])
        self.listener = Listener(settings)
        self.pulse = self.listener.pulse
        self.harmonist = Harmonist(style, settings)
        self.composer = Composer(style, network, band)
        self.chorale = Chorale(Means(settings, self.dice, self.curious), network, band)
        self.texture: Texture = self.chorale
        self.performer = Performer(settings)
        self.announcer = Announcer(settings, self.pulse)

    def accompany(self, reply: Reply) -> list[Out]:
        moment = self.pulse.moment(reply.place)
        heard = self.listener.heard()
        harmony = self.harmonist.choose()
        voicing = self.texture.reply(moment, heard, harmony, reply.manner)
        written = moment._replace(position=moment.position - reply.late / STEPS)
        return self._sound(reply.time, written, voicing, heard.level)

    def prepare_reply(self) -> None:
        listener = self.listener
        self.texture.prepare(self.pulse.moment(), listener.heard(), self.harmonist.choose(), listener.latest_voice)

    def moment_in(self, piece: Piece, at: float) -> Moment:
        return Moment(self.pulse.position, *piece.bar_at(at))

    def decide(self, piece: Piece, at: float) -> Voicing:
        """The step of a piece that falls `at` this time in it."""
        return self.texture.play(self.moment_in(piece, at), self.harmonist.given)

    def perform(self, time: float, piece: Piece, at: float, voicing: Voicing) -> list[Out]:
        level = self.listener.level if piece.silent else _LEVEL
        return self._sound(time, self.moment_in(piece, at), voicing, level, arch(piece.phrase_at(at), at))

    def release(self, time: float, early: float = 0.0) -> list[Out]:
        """End every note, `early` crotchets before the next step."""
        return [*self.performer.release(time, self.pulse.position - early)]

    def rethink(self) -> None:
        """Settings have changed, so nothing that was prepared holds."""
        self.texture.rethink()
        self.performer.rethink()

    def start_over(self) -> None:
        """Forget all that has been played."""
        self.chorale.band.reset()
        self.rethink()

    def restyle(self, event: Restyle) -> None:
        self._restyle = event

    @property
    def changes_wait(self) -> bool:
        return self._restyle is not None or self._settings["metre"] != str(self.pulse.metre)

    def take_up_changes(self) -> None:
        """Of style, network and metre, which wait for the end of a phrase."""
        if restyle := self._restyle:
            self._restyle = None
            self.composer = Composer(restyle.style, restyle.network, restyle.band)
            self.chorale.use(restyle.network, restyle.band)
        if self._settings["metre"] != str(self.pulse.metre):
            self.pulse.change_metre(Metre.parse(self._settings["metre"]))

    def _sound(self, time: float, moment: Moment, voicing: Voicing, level: float, swell: float = 0.0) -> list[Out]:
        notes = self.performer.play(time, moment, voicing, level, swell)
        return [*notes, *self.announcer.harmony(time, moment, self.harmonist.key, voicing)]
