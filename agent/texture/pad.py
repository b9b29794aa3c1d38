"""The backing of held chords, smoothly voiced, under the tune."""

import math
from typing import NamedTuple

from ...music import Chord
from ..parameters import ranges_of
from ..values import NO_TONES, Tone, Tones
from .backing import MIN_GAP, Situation
from .lines import Chance
from .texture import Means
from .voicing import Pitches, voicings

_WHOLE_CHORDS = 0.6  # the density above which a new chord strikes its common tones again
_EVERY_BAR = 0.8  # and above which each bar does
_RENEW = 4  # bars after which a held note is struck again, since a piano's has died by then
_MOVEMENT = 0.8  # nats for a semitone of it
_FREEDOM = 0.8
_NOVELTY = 4.0  # semitones of movement that are worth a nat of the novelty layers' liking


class _Held(NamedTuple):
    chord: Chord
    voices: tuple[int, ...]
    pitches: Pitches
    struck: tuple[float, ...]  # the position at which each was


class Pad:
    def __init__(self, means: Means) -> None:
        self._means = means
        self._settings = means.settings
        self._chance = Chance(means)
        self._held: _Held | None = None
        self.rethink()

    def rethink(self) -> None:
        self._ranges = ranges_of(self._settings)

    def restart(self) -> None:
        self._held = None

    def tones(self, now: Situation) -> Tones:
        moment, _, chord, voices = now[:4]
        before = self._held
        if not voices:
            self._held = None
            return NO_TONES
        density = self._settings["density"]
        was = dict(zip(before.voices, zip(before.pitches, before.struck))) if before else {}
        is_new = before is None or (before.chord, before.voices) != (chord, voices)
        if before and not is_new and (moment.offset or self._in_range(before)):
            pitches = before.pitches
        else:
            near = tuple(was[voice][0] for voice in voices) if was.keys() >= set(voices) else None
            pitches = self._voice(now, near)
        bars = 0.5 if density > _EVERY_BAR else _RENEW - 0.5
        stale = moment.position - bars * moment.metre.crotchets if moment.place == 0 else -math.inf
        if is_new and density > _WHOLE_CHORDS:
            stale = math.inf
        tones: list[Tone | None] = [None] * 4
        struck = []
        for voice, pitch in zip(voices, pitches):
            old, since = was.get(voice, (None, 0.0))
            strikes = pitch != old or (since < stale and moment.time - self._means.attacks[voice] > MIN_GAP)
            tones[voice] = Tone(pitch, strikes)
            struck.append(moment.position if strikes else since)
        self._held = _Held(chord, voices, pitches, tuple(struck))
        return tuple(tones)

    def _in_range(self, held: _Held) -> bool:
        spans = (self._ranges[voice] for voice in held.voices)
        return all(low <= pitch <= max(high, low + 11) for pitch, (low, high) in zip(held.pitches, spans))

    def _voice(self, now: Situation, near: Pitches | None) -> Pitches:
        options = voicings(now.chord, now.voices, self._ranges, near, now.ceiling)
        if novelty := self._settings["novelty"] * now.is_free:
            liking = self._means.curious.lean(now.voices[0], novelty).liking
            ease = 1 - _FREEDOM * novelty  # the layers vary only what they have heard, so it must first move
            options = [(ease * cost - _NOVELTY * math.log(liking[each[0]] + 1e-6), each) for cost, each in options]
        return options[self._chance.index([_MOVEMENT * cost for cost, _ in options])][1]
