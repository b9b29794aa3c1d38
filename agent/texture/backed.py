"""A texture that is a backing under a tune: a player's, a score's, or one of the style's own."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable

from ...music import STEPS, VOICES, Chord, Key, Metre, Note
from ...music.score import SOPRANO, TINY, in_force
from ..harmony.piece import Piece
from ..values import NO_TONES, Coming, Heard, Hold, KeyAndChord, Manner, Moment, Tone, Tones, Voicing
from .backing import NO_CEILING, Backing, Situation
from .scales import key_around
from .singer import Singer
from .texture import Means

_RECENT_CHORDS = 4  # from which a key is guessed, when chords are given with none
_CHANGES_AHEAD = 4
_NOTES_AHEAD = 32
_TUNE_OCTAVES = (0, -12, -12, -24)  # from the soprano's range to each voice's
_TUNE_ACCENT = 9  # velocity, for a tune in a voice that usually accompanies


class Backed:
    breathes = False

    def __init__(self, means: Means, backing: Backing, singer: Singer) -> None:
        self._means = means
        self._melody = means.melody
        self._backing = backing
        self._singer = singer
        self._piece: Piece | None = None
        self._at = 0.0
        self._recent: deque[Chord] = deque(maxlen=_RECENT_CHORDS)

    def rethink(self) -> None:
        self._backing.rethink()

    def begin(self, piece: Piece) -> None:
        self._piece = piece
        self._at = piece.start
        self._changes = [at for at, _ in piece.score.chords]
        self._lines = {VOICES.index(name): line for name, line in piece.score.voices.items()}
        self._starts = {voice: [note.start for note in line] for voice, line in self._lines.items()}
        self._close = max([piece.phrases[-1].arrival, *self._changes[-1:]])
        if not piece.closing:
            self._backing.restart()
            self._melody.forget()
        if self._sings(piece):
            self._singer.begin(piece)

    def meet(self, metre: Metre, key: Key | None) -> None:
        self._backing.restart()
        self._recent.clear()

    def plan(self, moment: Moment, given: Chord | None) -> None:
        """A backing is quick enough not to think ahead."""

    def prepare(self, moment: Moment, heard: Heard, voice: int, harmony: Callable[[Heard], KeyAndChord]) -> None:
        if novelty := self._means.settings["novelty"]:
            self._means.curious.lean(voice, novelty)

    def play(self, moment: Moment, given: Chord | None, coming: Coming) -> Voicing:
        piece = self._piece
        assert piece, "a piece has begun"
        at = self._at
        self._at += 1 / STEPS
        above = self._tunes(piece, moment, at, given)
        lead = min(above, default=None)
        if lead is not None and (tone := above[lead]) and tone.struck:
            self._melody.hear(tone.pitch, moment.position, moment.time)
        taken = {*above, *piece.silent, *piece.resting_at(at)}
        voices = tuple(voice for voice in range(4) if voice not in taken)
        tones = list(NO_TONES)
        if chord := given or piece.chord_at(at):
            bar_ends = at + moment.metre.crotchets - moment.place
            phrase = piece.phrase_at(at)
            now = Situation(
                moment,
                self._key(None if given else piece.score.key_at(at), chord),
                chord,
                voices,
                coming=coming if given else self._coming(piece, at, moment.position - at),
                ceiling=self._ceiling(piece, at, lead, voices),
                against=tuple(tone.pitch for tone in above.values() if tone),
                room=self._melody.leaves_room(moment, self._next_note(piece, at, lead) + moment.position - at),
                turning=phrase.end < bar_ends + TINY or at <= phrase.arrival < bar_ends - TINY,
                closing=at > self._close - TINY,
                is_free=not self._sings(piece),
            )
            tones = list(self._backing.tones(now))
        self._means.dice.turn()
        for voice in above.keys() - piece.silent:
            tones[voice] = above[voice]
        if piece.teaches_novelty:
            self._teach(moment, NO_TONES if self._sings(piece) else tuple(tones), above.get(lead or SOPRANO))
        return Voicing(tuple(tones), piece.silent)

    def reply(self, moment: Moment, heard: Heard, harmony: KeyAndChord, manner: Manner) -> Voicing:
        tones = NO_TONES
        if harmony.chord:
            now = Situation(
                moment,
                self._key(harmony.key, harmony.chord),
                harmony.chord,
                tuple(voice for voice in range(4) if voice not in heard.voices),
                coming=harmony.coming,
                ceiling=heard.lowest or NO_CEILING,
                against=() if heard.resting else tuple(part.pitch for part in heard.parts if part),
                room=self._melody.leaves_room(moment, heard.until),
                turning=harmony.turning,
                closing=harmony.hold is Hold.FINAL,
                in_time=manner.in_time,
            )
            tones = self._backing.tones(now)
        self._means.dice.turn()
        self._teach(moment, tones, next(filter(None, heard.parts), None))
        return Voicing(tones, heard.voices)

    def silent_under(self, heard: Heard) -> tuple[int, ...]:
        return heard.voices

    def hold(self, moment: Moment, key: Key | None) -> None:
        """A backing goes by its place in the bar, so it need not count the steps."""

    def undo(self) -> None:
        """Likewise."""

    def _sings(self, piece: Piece) -> bool:
        return piece.scene.tune is not None and not piece.score.voices

    def _tunes(self, piece: Piece, moment: Moment, at: float, given: Chord | None) -> dict[int, Tone | None]:
        """The voices that are not the backing's, with what each sounds."""
        voice = piece.scene.tune
        if voice is None:
            return {voice: self._written(voice, at) for voice in self._lines}
        tone = self._sung(piece, moment, at, given) if self._sings(piece) else self._written(SOPRANO, at)
        if tone is None or voice in piece.resting_at(at):
            return {voice: None}
        return {voice: Tone(tone.pitch + _TUNE_OCTAVES[voice], tone.struck, accent=_TUNE_ACCENT * (voice != SOPRANO))}

    def _sung(self, piece: Piece, moment: Moment, at: float, given: Chord | None) -> Tone | None:
        chord = given or in_force(piece.implied or piece.score.chords, at, None)
        if chord is None:
            return None
        key = self._key(None if given else piece.score.key_at(at), chord)
        return self._singer.tone(Situation(moment, key, chord, (SOPRANO,)), at, is_planned=not given)

    def _teach(self, moment: Moment, tones: Tones, tune: Tone | None) -> None:
        """The novelty layers hear the line that they lean on, or else the tune."""
        own = next(filter(None, tones), None)
        tone = (own or tune) if self._means.settings["novelty"] else (tune or own)
        if tone and tone.struck:
            self._means.curious.hear(tone.pitch, round(moment.position * STEPS))

    def _key(self, key: Key | None, chord: Chord) -> Key:
        if not self._recent or self._recent[-1] != chord:
            self._recent.append(chord)
        return key or key_around(tuple(self._recent))

    def _note_at(self, voice: int, at: float) -> Note | None:
        """A tuplet's notes are heard at the nearest step."""
        passed = bisect_right(self._starts[voice], at + 0.5 / STEPS - TINY)
        return self._lines[voice][passed - 1] if passed else None

    def _written(self, voice: int, at: float) -> Tone | None:
        note = self._note_at(voice, at)
        is_new = note is not None and note.start > at - 0.5 / STEPS - TINY
        return Tone(note.pitch, is_new, True) if note and (is_new or note.end > at + TINY) else None

    def _next_note(self, piece: Piece, at: float, lead: int | None) -> float:
        """When the tune next moves. One that is being made up holds only at a cadence."""
        if not self._lines:
            phrase = piece.phrase_at(at)
            return phrase.end if at > phrase.arrival else at
        starts = self._starts[lead if lead in self._starts else min(self._starts)]
        following = bisect_right(starts, at + TINY)
        return starts[following] if following < len(starts) else piece.end

    def _coming(self, piece: Piece, at: float, shift: float) -> Coming:
        following = bisect_right(self._changes, at + TINY)
        changes = piece.score.chords[following : following + _CHANGES_AHEAD]
        return tuple((time + shift, chord) for time, chord in changes if chord)

    def _ceiling(self, piece: Piece, at: float, lead: int | None, voices: tuple[int, ...]) -> int:
        """The tune's lowest note while this chord lasts, or else lately, if it is on top."""
        if lead is None or lead > min(voices, default=0):
            return NO_CEILING
        if lead != SOPRANO or lead not in self._lines:
            return self._melody.lowest or NO_CEILING
        following = bisect_right(self._changes, at + TINY)
        end = self._changes[following] if following < len(self._changes) else piece.end
        first, last = (bisect_right(self._starts[SOPRANO], time) for time in (at + TINY, end - TINY))
        first = max(first - 1, 0)
        return min(note.pitch for note in self._lines[SOPRANO][first : min(max(last, 1), first + _NOTES_AHEAD)])
