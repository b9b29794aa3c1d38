"""The pad texture: held chords, smoothly voiced, under the player."""

import math
from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

from ...music import STEPS, VOICES, Chord, Key, Metre
from ...music.score import SOPRANO, TINY
from ..harmony.piece import Piece
from ..parameters import ranges_of
from ..values import NO_TONES, Heard, KeyAndChord, Manner, Moment, Tone, Tones, Voicing
from .texture import Means
from .voicing import Pitches, voicings

_NO_CEILING = 128
_WHOLE_CHORDS = 0.6  # the density above which a new chord strikes its common tones again
_EVERY_BAR = 0.8  # and above which each bar does
_RENEW = 4  # bars after which a held note is struck again, since a piano's has died by then
_NOVELTY = 4.0  # semitones of movement that are worth a nat of the novelty layers' liking


class _Held(NamedTuple):
    chord: Chord
    voices: tuple[int, ...]
    pitches: Pitches
    struck: tuple[float, ...]  # the position at which each was


class Pad:
    breathes = False

    def __init__(self, means: Means) -> None:
        self._settings = means.settings
        self._dice = means.dice
        self._curious = means.curious
        self._held: _Held | None = None
        self._earlier: _Held | None = None
        self._piece: Piece | None = None
        self._at = 0.0
        self.rethink()

    def rethink(self) -> None:
        self._ranges = ranges_of(self._settings)

    def begin(self, piece: Piece) -> None:
        self._piece = piece
        self._at = piece.start
        self._changes = [at for at, _ in piece.score.chords]
        self._lines = {VOICES.index(name): line for name, line in piece.score.voices.items()}
        self._starts = {voice: [note.start for note in line] for voice, line in self._lines.items()}
        if not piece.closing:
            self._held = None

    def meet(self, metre: Metre, key: Key | None) -> None:
        self._held = None

    def plan(self, moment: Moment, given: Chord | None) -> None:
        """A chord is quick to voice."""

    def prepare(self, moment: Moment, heard: Heard, voice: int, harmony: Callable[[Heard], KeyAndChord]) -> None:
        """Likewise."""

    def play(self, moment: Moment, given: Chord | None) -> Voicing:
        piece = self._piece
        assert piece, "a piece has begun"
        at = self._at
        self._at += 1 / STEPS
        chord = given or piece.chord_at(at)
        voices = tuple(voice for voice in range(4) if voice not in self._lines and voice not in piece.silent)
        tones = list(self._tones(moment, chord, voices, lambda: self._lowest_ahead(piece, at)))
        for voice in self._lines.keys() - piece.silent:  # an answer's own tune
            tones[voice] = self._written(voice, at)
        if piece.teaches_novelty:
            self._teach(moment, tones[SOPRANO])
        return Voicing(tuple(tones), piece.silent)

    def reply(self, moment: Moment, heard: Heard, harmony: KeyAndChord, manner: Manner) -> Voicing:
        silent = self.silent_under(heard)
        voices = tuple(voice for voice in range(4) if voice not in silent)
        tones = self._tones(moment, harmony.chord, voices, lambda: heard.lowest or _NO_CEILING)
        self._teach(moment, next(filter(None, tones if self._settings["novelty"] else heard.parts), None))
        return Voicing(tones, silent)

    def silent_under(self, heard: Heard) -> tuple[int, ...]:
        return heard.voices

    def hold(self, moment: Moment, key: Key | None) -> None:
        self._earlier = self._held

    def undo(self) -> None:
        self._held = self._earlier

    def _teach(self, moment: Moment, tone: Tone | None) -> None:
        if tone and tone.struck:
            self._curious.hear(tone.pitch, round(moment.position * STEPS))

    def _written(self, voice: int, at: float) -> Tone | None:
        passed = bisect_right(self._starts[voice], at + TINY)
        note = self._lines[voice][passed - 1]
        return Tone(note.pitch, note.start > at - TINY, True) if passed and note.end > at + TINY else None

    def _lowest_ahead(self, piece: Piece, at: float) -> int:
        """The tune's lowest note while this chord lasts."""
        if SOPRANO not in self._lines:
            return _NO_CEILING
        following = bisect_right(self._changes, at + TINY)
        end = self._changes[following] if following < len(self._changes) else piece.end
        first, last = (bisect_right(self._starts[SOPRANO], time) for time in (at + TINY, end - TINY))
        return min(note.pitch for note in self._lines[SOPRANO][max(first - 1, 0) : max(last, 1)])

    def _tones(self, moment: Moment, chord: Chord | None, voices: tuple[int, ...], ceiling: Callable[[], int]) -> Tones:
        self._dice.turn()
        self._earlier = before = self._held
        if chord is None or not voices:
            self._held = None
            return NO_TONES
        density = self._settings["density"]
        was = dict(zip(before.voices, zip(before.pitches, before.struck))) if before else {}
        is_new = before is None or (before.chord, before.voices) != (chord, voices)
        if before and not is_new and (moment.offset or self._in_range(before)):
            pitches = before.pitches
        else:
            near = tuple(was[voice][0] for voice in voices) if was.keys() >= set(voices) else None
            pitches = self._voice(chord, voices, near, ceiling())
        bars = 0.5 if density > _EVERY_BAR else _RENEW - 0.5
        stale = moment.position - bars * moment.metre.crotchets if moment.place == 0 else -math.inf
        if is_new and density > _WHOLE_CHORDS:
            stale = math.inf
        tones: list[Tone | None] = [None] * 4
        struck = []
        for voice, pitch in zip(voices, pitches):
            old, since = was.get(voice, (None, 0.0))
            strikes = pitch != old or since < stale
            tones[voice] = Tone(pitch, strikes)
            struck.append(moment.position if strikes else since)
        self._held = _Held(chord, voices, pitches, tuple(struck))
        return tuple(tones)

    def _in_range(self, held: _Held) -> bool:
        spans = (self._ranges[voice] for voice in held.voices)
        return all(low <= pitch <= max(high, low + 11) for pitch, (low, high) in zip(held.pitches, spans))

    def _voice(self, chord: Chord, voices: tuple[int, ...], near: Pitches | None, ceiling: int) -> Pitches:
        options = voicings(chord, voices, self._ranges, near, ceiling)
        if novelty := self._settings["novelty"]:
            liking = self._curious.lean(voices[0], novelty).liking
            options = [(cost - _NOVELTY * math.log(liking[each[0]] + 1e-6), each) for cost, each in options]
        return min(options)[1]
