"""What anything but the melody says of the chord, as log weights over the chord layer's triads."""

from functools import lru_cache

import numpy as np

from ...models.harmony import TRIADS, triad_of
from ...models.harmony.triads import HAS_TONE, ROOT
from ...music import Chord, Key

_CERTAIN = 12.0
_FOREIGN = 6.0  # against a triad, for each note under the melody that is not in it
_SEVENTH = 3.0  # or that would be its seventh
_INVERTED = 2.0  # and if the lowest note is not its root
_SAME = 1.5  # for the sounding triad, while a broken chord goes on within it
# On the way to a last note, by the root above the tonic.
_HOMEWARD = {0: 0.0, 7: 1.5, 5: -0.5, 2: -0.5, 10: -0.5}
_ASTRAY = -3.0

_IS_SEVENTH = (np.arange(12)[:, None] - ROOT) % 12 == 10
_NOTE = np.where(HAS_TONE, 0.0, np.where(_IS_SEVENTH, -_SEVENTH, -_FOREIGN))
_ONLY = _CERTAIN * (np.eye(len(TRIADS)) - 1)


def only(chord: Chord) -> np.ndarray:
    return _ONLY[triad_of(chord)]


def containing(pitch: int) -> np.ndarray:
    """For a note that must not clash."""
    return _CERTAIN * (HAS_TONE[pitch % 12] - 1.0)


def of_notes(pitches: tuple[int, ...], *, has_bass: bool) -> np.ndarray:
    """Notes under the melody. If it `has_bass`, that is the lowest."""
    weights = _NOTE[list({pitch % 12 for pitch in pitches})].sum(axis=0)
    return weights - _INVERTED * (min(pitches) % 12 != ROOT) if has_bass else weights


def staying(chord: Chord) -> np.ndarray:
    return only(chord) * (_SAME / _CERTAIN)


def rules_out(weights: np.ndarray | None, chord: Chord) -> bool:
    return weights is not None and bool(weights[triad_of(chord)] <= weights.max() - _FOREIGN)


def leaving(chord: Chord) -> np.ndarray:
    return -only(chord) / 2


@lru_cache(16)
def homeward(key: Key) -> np.ndarray:
    """The tonic, and the chords that lead to it."""
    own = {(key.tonic + degree) % 12 for degree in _HOMEWARD} & set(key.scale)
    return np.array([_HOMEWARD[(root - key.tonic) % 12] if root in own else _ASTRAY for root in ROOT.tolist()])
