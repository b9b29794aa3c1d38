"""The way of a note: listening, harmony, texture, performing. Each stage hands the next a value."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..models import Network, Style
from ..models.band import band_for
from ..models.patterns import Pattern
from ..music import STEPS, Chord
from .dice import Dice, Purpose
from .events import Out, Restyle
from .harmony.composer import Composer
from .harmony.harmonist import Harmonist
from .harmony.piece import Piece
from .harmony.progression import Drawing, with_chords
from .listening.listener import Listener
from .listening.replies import Reply
from .performing.announcer import Announcer
from .performing.performer import Performer, arch
from .texture.chorale import Chorale
from .texture.curiosity import Curious
from .texture.pad import Pad
from .texture.texture import Means, Texture
from .values import Hold, Moment, Voicing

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
        self.harmonist = Harmonist(style.chords, settings)
        self.composer = Composer(style, network, band)
        means = Means(settings, self.dice, self.curious)
        self.chorale = Chorale(means, network, band)
        self._pad = Pad(means)
        self.texture: Texture = self._wanted()
        self.performer = Performer(settings)
        self.announcer = Announcer(settings, self.pulse)
        self._chords_per_bar = settings["chords_per_bar"]  # that the piece was planned with
        self._sounding: Chord | None = None  # that the voices were last held to

    def accompany(self, reply: Reply) -> list[Out]:
        moment = self.pulse.moment(reply.place)
        heard = self.listener.heard(reply.time, reply.place)
        harmony = self.harmonist.choose(moment, heard, reply.manner)
        wanted = self._wanted(has_melody=any(heard.parts))
        if wanted is not self.texture:
            self.texture = wanted
            wanted.meet(moment.metre, harmony.key)
        voicing = self.texture.reply(moment, heard, harmony, reply.manner)
        if not moment.offset:
            self.announcer.owe_outlook(reply.time)
        is_free = self.texture is self.chorale and harmony.hold < Hold.FIRM
        written = moment._replace(position=moment.position - reply.late / STEPS)
        return self._sound(reply.time, written, voicing, None if is_free else harmony.chord, heard.level)

    def listen(self, reply: Reply) -> list[Out]:
        """Follow the key in silence."""
        heard = self.listener.heard(reply.time, reply.place)
        self.harmonist.choose(self.pulse.moment(reply.place), heard, reply.manner)
        return self.release(reply.time)

    def prepare_reply(self) -> None:
        listener = self.listener
        if listener.parts and self.announcer.outlook_due is None:
            moment = self.pulse.moment()
            heard = listener.heard(self.pulse.time_of(), self.pulse.place)
            self.harmonist.prepare(moment)
            self.texture.prepare(moment, heard, listener.latest_voice, partial(self.harmonist.foresee, moment))

    def hold(self) -> None:
        """A step goes by under a player, with nothing new."""
        moment = self.pulse.moment()
        heard = self.listener.heard(self.pulse.time_of(), self.pulse.place)
        self.harmonist.follow(moment, heard._replace(onsets=()))  # a note that waits belongs to a later step
        self.texture.hold(moment, self.harmonist.key)

    def tell_outlook(self, now: float) -> list[Out]:
        return self.announcer.outlook(now, self.harmonist.key, self.harmonist.expected())

    def begin(self, piece: Piece) -> Piece:
        """The piece as it will be played: with chords, if it has none and the texture cannot find its own."""
        settings = self._settings
        self.texture = self._wanted()
        self._chords_per_bar = settings["chords_per_bar"]
        if not piece.score.chords and (self.texture is not self.chorale or self._chords_per_bar):
            idiom = "hymn" if self.texture is self.chorale else "song"  # whose chords last longer
            rng = self.dice.roll(Purpose.CHORDS)
            how = Drawing(self.composer.style.chords, rng, idiom, self._chords_per_bar, settings["temperature"])
            piece = with_chords(piece, how, self._sounding)
        self.texture.begin(piece)
        return piece

    def moment_in(self, piece: Piece, at: float) -> Moment:
        return Moment(self.pulse.position, *piece.bar_at(at))

    def decide(self, piece: Piece, at: float) -> Voicing:
        """The step of a piece that falls `at` this time in it."""
        voicing = self.texture.play(self.moment_in(piece, at), self.harmonist.given.chord)
        return voicing._replace(silent=voicing.silent + piece.resting_at(at))

    def perform(self, time: float, piece: Piece, at: float, voicing: Voicing) -> list[Out]:
        level = self.listener.level if piece.silent else _LEVEL
        moment = self.moment_in(piece, at)
        given = self.harmonist.given.chord
        out = self._sound(time, moment, voicing, given or piece.chord_at(at), level, arch(piece.phrase_at(at), at))
        if not moment.offset and not given:
            out += self.announcer.outlook(time, self.harmonist.key, piece.chord_after(at))
        return out

    def release(self, time: float, early: float = 0.0) -> list[Out]:
        """End every note, `early` crotchets before the next step."""
        return [*self.performer.release(time, self.pulse.position - early)]

    def rethink(self) -> None:
        """Settings have changed, so nothing that was prepared holds."""
        self.harmonist.rethink()
        self.chorale.rethink()
        self._pad.rethink()
        self.performer.rethink()

    def start_over(self) -> None:
        """Forget all that has been played."""
        self.chorale.band.reset()
        self.rethink()

    def repattern(self, patterns: Sequence[Pattern]) -> None:
        self._own_patterns = tuple(patterns)

    def restyle(self, event: Restyle) -> None:
        self._restyle = event

    @property
    def changes_wait(self) -> bool:
        settings = self._settings
        replan = self.listener.wanted_metre != self.pulse.metre or settings["chords_per_bar"] != self._chords_per_bar
        return replan or self._restyle is not None

    def take_up_changes(self) -> None:
        """Of style, network and metre, which wait for the end of a phrase."""
        if restyle := self._restyle:
            self._restyle = None
            self.composer = Composer(restyle.style, restyle.network, restyle.band)
            self.harmonist.use(restyle.style.chords)
            self.chorale.use(restyle.network, restyle.band)
        if (metre := self.listener.wanted_metre) != self.pulse.metre:
            self.pulse.change_metre(metre)

    def _wanted(self, *, has_melody: bool = True) -> Texture:
        """A duet is one moving line, which only the chorale has."""
        name = self._settings["texture"]
        is_pad = name == "pad" or (name == "auto" and not has_melody)
        return self._pad if is_pad and self._settings["mode"] != "duet" else self.chorale

    def _sound(
        self, time: float, moment: Moment, voicing: Voicing, chord: Chord | None, level: float, swell: float = 0.0
    ) -> list[Out]:
        """`chord` is the one that the voices were held to, if any."""
        self._sounding = chord
        notes = self.performer.play(time, moment, voicing, level, swell)
        notes += self.announcer.say(time, "texture", "chorale" if self.texture is self.chorale else "pad")
        return [*notes, *self.announcer.harmony(time, moment, self.harmonist.key, chord, voicing)]
