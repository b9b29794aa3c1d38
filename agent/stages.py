"""The way of a note: listening, harmony, texture, performing. Each stage hands the next a value."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..models import Network, Style
from ..models.band import band_for
from ..models.patterns import Pattern
from ..music import STEPS, Chord, Key
from ..music.score import SOPRANO
from .dice import Dice, Purpose
from .events import Out, Restyle
from .harmony.colour import IDIOMS, coloured, for_texture
from .harmony.composer import Composer
from .harmony.harmonist import Harmonist
from .harmony.long_form import LongForm, Request
from .harmony.piece import Piece, Scene
from .harmony.progression import Drawing, with_chords
from .listening.listener import Listener
from .listening.replies import Reply
from .performing.announcer import Announcer
from .performing.performer import Performer, arch
from .texture.suiting import Suiter
from .texture.texture import Texture
from .texture.textures import Textures
from .values import NO_TONES, Heard, Hold, KeyAndChord, Manner, Moment, SongStep, Voicing

_LEVEL = 72  # the velocity when nobody sets one by playing
_PATIENCE = 0.04  # seconds for which a rhythm waits for a player's note
_MOST_OF_A_STEP = 0.9
_NO_SCENE = Scene()


class Stages:
    def __init__(self, style: Style, network: Network, settings: Mapping[str, Any]) -> None:
        band = band_for(style, network)
        self._settings = settings
        self._restyle: Restyle | None = None  # waits for the end of a phrase
        self.dice = Dice(settings["seed"])
        self.listener = Listener(settings)
        self.pulse = self.listener.pulse
        self.harmonist = Harmonist(style.chords, settings)
        self.composer = Composer(style, network, band)
        self.long_form = LongForm(settings)
        self.performer = Performer(settings)
        self.announcer = Announcer(settings, self.pulse)
        self.textures = Textures(style, network, band, settings, self.dice, self.performer.attacks)
        self.curious = self.textures.curious
        self.chorale = self.textures.chorale
        self.suiter = Suiter(self.textures.melody, self.harmonist.given.recent)
        self._chords_per_bar = settings["chords_per_bar"]  # that the piece was planned with
        self._sounding: Chord | None = None  # that the voices were last held to
        self._expected: tuple[float, Chord] | None = None  # the next change under a player, by its position

    @property
    def texture(self) -> Texture:
        return self.textures.current

    def meet(self, *, is_new_music: bool) -> None:
        """Someone new has begun a tune of their own."""
        self.suiter.meet()
        self.textures.melody.forget()
        if is_new_music:
            self.texture.meet(self.pulse.metre, self.harmonist.key)

    def grace(self) -> float:
        """How long the next step waits for a player's note."""
        timekeeper = self.listener.timekeeper
        grace = timekeeper.grace()
        if grace > _PATIENCE and self.textures.keeps_time and timekeeper.knows_the_beat:
            grace = max(_PATIENCE, timekeeper.beat_grace())
        until_known = min(grace + self.listener.delay, _MOST_OF_A_STEP * self.pulse.step)
        return grace and max(grace, until_known)

    def accompany(self, reply: Reply) -> list[Out]:
        textures = self.textures
        moment = self._timed(self.pulse.moment(reply.place), reply.time)
        heard = self.listener.heard(reply.time, reply.place)
        harmony = self.harmonist.choose(moment, heard, reply.manner)
        for onset in heard.onsets:
            textures.melody.hear(onset.pitch, onset.position, reply.time)
        in_time = self.listener.timekeeper.knows_the_beat if any(heard.parts) else not self.pulse.stalled
        manner = reply.manner._replace(in_time=in_time and not reply.manner.still)
        self.take_texture(self._wanted(moment, heard, harmony, manner), _NO_SCENE, harmony.key)
        if self.texture is self.chorale:
            voicing = self.chorale.reply(moment, heard, harmony, manner)
        else:
            harmony = self._for_backing(moment, heard, harmony)
            behind = (self.pulse.place - reply.place) % moment.metre.bar / STEPS  # if the reply was put off
            voicing = self.texture.reply(moment._replace(position=moment.position - behind), heard, harmony, manner)
        if not moment.offset:
            self.announcer.owe_outlook(reply.time)
        is_free = self.texture is self.chorale and harmony.hold < Hold.FIRM
        written = moment._replace(position=moment.position - reply.late / STEPS)
        return self._sound(reply.time, written, voicing, None if is_free else harmony.chord, heard.level)

    def play_song(self, time: float, step: SongStep) -> list[Out]:
        moment = self._timed(self.pulse.moment(), time)
        heard, harmony = step[:2]
        for onset in heard.onsets:
            self.textures.melody.hear(onset.pitch, onset.position, time)
        voicing = self.texture.reply(moment, heard, harmony, Manner(in_time=harmony.hold is not Hold.FINAL))
        tones = voicing.tones if harmony.chord else NO_TONES
        if step.marks_beat:
            tones = tuple(tone and tone._replace(struck=True) for tone in tones)
        voicing = Voicing((step.tune, *tones[1:])) if step.tune else Voicing(tones, voicing.silent)
        return self._sound(time, moment, voicing, harmony.chord, self.listener.level, step.swell)

    def prepare_song(self, step: SongStep) -> None:
        self.texture.prepare(self.pulse.moment(), step.heard, SOPRANO, lambda heard: step.harmony)

    def take_texture(self, name: str, scene: Scene, key: Key | None) -> None:
        """A duet's one line takes the place of the chorale's three."""
        name = "duet" if name == "chorale" and self._settings["mode"] == "duet" else name
        self.textures.set_scene(scene)
        if name != self.textures.name:
            self.textures.name = name
            self.texture.meet(self.pulse.metre, key)

    def _wanted(self, moment: Moment, heard: Heard, harmony: KeyAndChord, manner: Manner) -> str:
        name = self._settings["texture"]
        if self._settings["mode"] == "duet":
            return "duet"
        return self.suiter.choose(moment, heard, harmony, manner) if name == "auto" else name

    def _for_backing(self, moment: Moment, heard: Heard, harmony: KeyAndChord) -> KeyAndChord:
        """With the texture's own colour, and the change that is expected."""
        chord = harmony.chord and self._coloured(harmony.chord, has_support=bool(heard.support))
        coming = (self._expected,) if self._expected and self._expected[0] > moment.position else ()
        return harmony._replace(chord=chord, coming=coming)

    def _coloured(self, chord: Chord, *, has_support: bool = False) -> Chord:
        """Unless a player or a setting has asked for chords that move."""
        key = self.harmonist.key
        name = self.textures.name
        is_asked = has_support or self.harmonist.given.chord or (name == "drone" and self._settings["chords_per_bar"])
        return coloured(name, chord, key) if key and not is_asked else chord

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
        expected = self.harmonist.expected()
        if expected and (chord := self._coloured(expected[0])) != self._sounding:
            beat = self.pulse.metre.beat
            began = self.pulse.count - 1 - (self.pulse.place - 1) % beat
            self._expected = ((began + expected[1] * beat) / STEPS, chord)
            expected = (chord, expected[1])
        else:
            self._expected = None
            expected = expected if self.texture is self.chorale else None
        return self.announcer.outlook(now, self.harmonist.key, expected)

    def texture_alone(self) -> str:
        """`auto` leaves its long form while a chord is given, so that all of the chord is heard."""
        name = self._settings["texture"]
        return self.suiter.under_its_own_tune() if name == "auto" and self.harmonist.given.chord else name

    def compose(self, key: Key, place: int | None) -> Piece:
        """The next piece alone; from the sixteenth `place` in the bar, if it must start at once."""
        pulse = self.pulse
        request = Request(key, pulse.metre, place, pulse.step, self.curious.end_piece(), self.texture_alone())
        return self.long_form.next_piece(self.composer, request, self.dice.roll(Purpose.FORM))

    def begin(self, piece: Piece) -> Piece:
        """The piece as it will be played: with chords, if it has none and the texture cannot find its own."""
        settings = self._settings
        textures = self.textures
        asked = "chorale" if settings["texture"] == "auto" or settings["mode"] == "duet" else settings["texture"]
        name = textures.name = piece.scene.texture or (textures.name if piece.closing else asked)
        textures.set_scene(piece.scene)
        self._chords_per_bar = settings["chords_per_bar"]
        if not piece.score.chords and (name != "chorale" or self._chords_per_bar):
            rng = self.dice.roll(Purpose.CHORDS)
            idiom = IDIOMS.get(name, "song")
            how = Drawing(self.composer.style.chords, rng, idiom, self._chords_per_bar, settings["temperature"])
            piece = for_texture(name, with_chords(piece, how, self._sounding))
        self.texture.begin(piece)
        return piece

    def moment_in(self, piece: Piece, at: float) -> Moment:
        return self._timed(Moment(self.pulse.position, *piece.bar_at(at)), self.pulse.time_of())

    def _timed(self, moment: Moment, time: float) -> Moment:
        swing = self.pulse.swing if moment.metre.beat == STEPS else 0.0
        return Moment(*moment[:3], time, self.pulse.step, swing)

    def decide(self, piece: Piece, at: float) -> Voicing:
        """The step of a piece that falls `at` this time in it."""
        moment = self.moment_in(piece, at)
        given = self.harmonist.given
        given.count(round(moment.beats))
        beat = moment.metre.beat / STEPS
        expected = given.expected(int(moment.beats))
        coming = ((moment.position + (expected[1] - moment.offset) * beat, expected[0]),) if expected else ()
        voicing = self.texture.play(moment, given.chord, coming)
        if piece.scene.is_theme:
            self.long_form.themes.hear(piece, at, voicing.tones[SOPRANO])
        return voicing._replace(silent=voicing.silent + piece.resting_at(at))

    def perform(self, time: float, piece: Piece, at: float, voicing: Voicing) -> list[Out]:
        level = self.listener.level if piece.silent else _LEVEL + piece.loudness_at(at)
        moment = self.moment_in(piece, at)
        given = self.harmonist.given.chord
        out = self._sound(time, moment, voicing, given or piece.chord_at(at), level, arch(piece.phrase_at(at), at))
        if not moment.offset and not given:
            out += self.announcer.outlook(time, self.harmonist.key, piece.chord_after(at))
        return out

    def speak(self, time: float, position: float, voice: int, pitch: int, velocity: int) -> list[Out]:
        """One note of a line that keeps its own time, or its end. `position` is in steps."""
        notes = self.performer.play_one(time, position, voice, pitch, velocity)
        return [*self._say_texture(time), *notes, *self.announcer.key(time, self.harmonist.key)]

    def release(self, time: float, early: float = 0.0) -> list[Out]:
        """End every note, `early` crotchets before the next step."""
        return [*self.performer.release(time, self.pulse.position - early)]

    def rethink(self) -> None:
        """Settings have changed, so nothing that was prepared holds."""
        self.harmonist.rethink()
        self.textures.rethink()
        self.performer.rethink()

    def start_over(self) -> None:
        """Forget all that has been played."""
        self.chorale.band.reset()
        self.long_form.restart()
        self.rethink()

    def repattern(self, patterns: Sequence[Pattern]) -> None:
        self.textures.repattern(patterns)

    def restyle(self, event: Restyle) -> None:
        self._restyle = event

    @property
    def changes_wait(self) -> bool:
        settings = self._settings
        replan = (
            self.listener.timekeeper.wanted_metre != self.pulse.metre
            or settings["chords_per_bar"] != self._chords_per_bar
        )
        return replan or self._restyle is not None

    def take_up_changes(self) -> None:
        """Of style, network and metre, which wait for the end of a phrase."""
        if restyle := self._restyle:
            self._restyle = None
            self.composer = Composer(restyle.style, restyle.network, restyle.band)
            self.harmonist.use(restyle.style.chords)
            self.textures.use(restyle.style, restyle.network, restyle.band)
        if (metre := self.listener.timekeeper.wanted_metre) != self.pulse.metre:
            self.pulse.change_metre(metre)

    def _sound(
        self, time: float, moment: Moment, voicing: Voicing, chord: Chord | None, level: float, swell: float = 0.0
    ) -> list[Out]:
        """`chord` is the one that the voices were held to, if any."""
        self._sounding = chord
        notes = self.performer.play(time, moment, voicing, level, swell)
        harmony = self.announcer.harmony(time, moment, self.harmonist.key, chord, voicing)
        return [*self._say_texture(time), *notes, *harmony]

    def _say_texture(self, time: float) -> list[Out]:
        """This goes before the notes, since it picks the instruments."""
        return self.announcer.say(time, "texture", self.textures.public_name)
