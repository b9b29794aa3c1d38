"""The notes that may pass between those of a chord."""

from functools import lru_cache

from ...music import Chord, Key
from ...music.theory.chords import mask_of

# Semitones above a root: a chord that has the first takes the second out of the scale.
_REPLACES = {1: 2, 2: 1, 3: 4, 4: 3, 6: 7, 7: 6, 8: 7, 9: 8, 10: 11, 11: 10}
_MAJOR_KEYS = [Key(tonic) for tonic in range(12)]


@lru_cache(512)
def key_around(chords: tuple[Chord, ...]) -> Key:
    """The major key whose scale best holds these chords, the last above all."""
    last = chords[-1]
    own = (last.root + 3) % 12 if last.has(last.root + 3) and not last.has(last.root + 4) else last.root

    def fit(key: Key) -> tuple[int, int, int]:
        scale = mask_of(key.scale)
        fifths_away = (key.tonic - own) * 7 % 12
        held = sum((chord.mask & scale).bit_count() for chord in chords)
        return (last.mask & scale).bit_count(), held, -min(fifths_away, 12 - fifths_away)

    return max(_MAJOR_KEYS, key=fit)


@lru_cache(512)
def scale_of(chord: Chord, key: Key) -> int:
    """As a mask: the key's scale, bent to the chord's own notes."""
    if chord.root not in key.scale:
        key = key_around((chord,))
    scale = mask_of(key.scale)
    for step, other in _REPLACES.items():
        if chord.has(chord.root + step) and not scale >> (chord.root + step) % 12 & 1:
            scale &= ~(1 << (chord.root + other) % 12)
    scale |= chord.mask
    root = chord.root
    if chord.has(root + 4) and not chord.has(root + 1) and scale >> (root + 1) % 12 & 1:  # as in the melodic minor
        scale = scale & ~(1 << (root + 1) % 12) | 1 << (root + 2) % 12
    return scale


@lru_cache(512)
def pitches_in(mask: int, low: int, high: int) -> tuple[int, ...]:
    """Rising. A range of under an octave is widened, so that every tone can be had."""
    return tuple(pitch for pitch in range(low, max(high, low + 11) + 1) if mask >> pitch % 12 & 1)
