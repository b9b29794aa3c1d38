"""The strain memory: which earlier beat is coming round again, and what followed it then."""

from typing import NamedTuple

import numpy as np

from ...music import Metre
from .beats import ON_THE_BEAT, MelodyBeat
from .levels import BRANCHES, PLACES
from .triads import CHORDS

BEATS = 256  # remembered: two passes of a reel
_BEAT_GAIN = 0.2  # in a match's strength, for a beat that agrees
_NOTE_GAIN = 0.4  # and for each of its notes, since many seldom agree by chance
_FADE = 0.9  # of a match's strength, each beat
_VARIED = 0.7  # what is left of it after a beat that only starts alike
_BROKEN = 0.3  # and after one that does not
HALF_TRUST = 1.0  # the strength at which a memory counts as much as a fresh guess
_FAINTEST = 0.3  # a strength that is not worth the work
_SURE = 0.77  # trust, which takes about a bar of quavers or two of crotchets
_PLACE_ODDS = 30.0


class Match(NamedTuple):
    slot: int  # of the earlier beat
    trust: float  # from 0 to 1


def _opening(beat: MelodyBeat, struck: int | None) -> int:
    """A number for a beat's place in the bar and the note that it starts with."""
    return 512 * beat.beat + (struck + 1 if struck is not None else 0 if beat.held is None else 256 + beat.held)


class Recall:
    """Slots are a ring. Each holds a beat, and how well the beats before it match the latest ones."""

    def __init__(self) -> None:
        self._likelihoods = np.ones((BEATS, BRANCHES, CHORDS), np.float32)
        self._places = np.ones((BEATS, PLACES), np.float32)
        self.clear()

    def clear(self) -> None:
        self._openings = np.full(BEATS, -1)
        self._notes = np.zeros(BEATS, np.int64)
        self._strength = np.zeros(BEATS, np.float32)
        self._next = 0

    def add(self, beat: MelodyBeat, likelihood: np.ndarray, places: np.ndarray) -> None:
        """`likelihood` (branches, chords) is what the beat said of its chord, and `places` where it seemed to be."""
        struck = beat.tones[0].pitch if beat.tones and beat.tones[0].offset < ON_THE_BEAT else None
        opening = _opening(beat, struck)
        notes = hash(tuple(tone.pitch for tone in beat.tones))
        alike = self._openings == opening
        gain = _BEAT_GAIN + _NOTE_GAIN * min(len(beat.tones), 4)
        strength = self._strength * np.where(alike, _VARIED, _BROKEN)
        strength = np.where(alike & (self._notes == notes), _FADE * self._strength + gain, strength)
        slot = self._next
        self._openings[slot] = opening
        self._notes[slot] = notes
        self._likelihoods[slot] = likelihood
        self._places[slot] = places
        self._next = (slot + 1) % BEATS
        self._strength[1:] = strength[:-1]
        self._strength[0] = strength[-1]
        self._strength[self._next] = 0  # the oldest beat does not follow the newest

    def match(self, beat: MelodyBeat) -> Match | None:
        """The earlier beat that this one, which has just begun, most likely repeats."""
        strength = self._strength * (self._openings == _opening(beat, beat.tones[-1].pitch if beat.tones else None))
        return self._best(strength)

    def expected(self) -> Match | None:
        """The earlier beat that the next one will most likely repeat."""
        return self._best(self._strength * (self._openings >= 0))

    def place_weights(self, metre: Metre) -> np.ndarray | None:
        """(places): where the next bar was in its strain before, if a strain of odd length is coming round again."""
        match = self.expected()
        if match is None or match.trust < _SURE:
            return None
        bars = ((self._next - match.slot - 1) % BEATS + 1) // metre.beats
        # Within a strain, phrases repeat after two or four bars; and counting finds the start of a regular one.
        return 1 + _PLACE_ODDS * self._places[match.slot] if bars > 4 and bars % 4 else None

    def _best(self, strength: np.ndarray) -> Match | None:
        slot = int(strength.argmax())
        best = float(strength[slot])
        return Match(slot, best / (best + HALF_TRUST)) if best > _FAINTEST else None

    def following(self, slot: int, beats: int, branch: int) -> list[np.ndarray]:
        """In one key, the likelihoods (chords) of up to so many beats from a slot on."""
        known = (self._next - slot) % BEATS  # none, from the slot that is next to be filled
        return [self._likelihoods[(slot + n) % BEATS, branch] for n in range(min(beats, known))]
