"""The chord level's states: 36 triads, counted from C or from a tonic, and the forms that a triad can take."""

from functools import lru_cache

import numpy as np

from ...music import Chord, Mode

QUALITIES = ("", "m", "dim")
MAJOR, MINOR, DIMINISHED = range(3)
TRIADS = tuple(Chord.on(root, quality) for quality in QUALITIES for root in range(12))
CHORDS = len(TRIADS)
ROOT = np.arange(CHORDS) % 12
QUALITY = np.arange(CHORDS) // 12
# (tonic, triad): a triad counted from the tonic as one counted from C, and the other way about.
ABSOLUTE = 12 * QUALITY + (ROOT + np.arange(12)[:, None]) % 12
RELATIVE = 12 * QUALITY + (ROOT - np.arange(12)[:, None]) % 12
HAS_TONE = np.array([[triad.mask >> pitch & 1 for triad in TRIADS] for pitch in range(12)], bool)  # (pitch, triad)

# A form is 2 * inversion + 1 if there is a minor seventh. A seventh in the bass counts as root position.
FORMS = 6
_WITH_SEVENTH = ("7", "m7", "m7b5")
_INTERVALS = ((0, 4, 7), (0, 3, 7), (0, 3, 6))
_DEGREES = ("I", "bII", "II", "bIII", "III", "IV", "#IV", "V", "bVI", "VI", "bVII", "VII")
NUMERALS = (*_DEGREES, *(name.lower() for name in _DEGREES), *(name.lower() + "o" for name in _DEGREES))
# The chords from which each mode comes home.
CADENCES = {
    mode: [NUMERALS.index(name) for name in names.split()]
    for mode, names in {
        Mode.MAJOR: "V",
        Mode.MINOR: "V",
        Mode.DORIAN: "bVII v",
        Mode.MIXOLYDIAN: "bVII v",
        Mode.PHRYGIAN: "bII bvii",
        Mode.LYDIAN: "II V",
        Mode.LOCRIAN: "bII bvii",
    }.items()
}


def triad_of(chord: Chord) -> int:
    """The index in `TRIADS` of the nearest triad. A chord with no third counts as major."""

    def has(interval: int) -> bool:
        return bool(chord.mask >> (chord.root + interval) % 12 & 1)

    if has(4) or not has(3):
        return chord.root
    return 12 * (DIMINISHED if has(6) and not has(7) else MINOR) + chord.root


def form_of(chord: Chord) -> int:
    intervals = _INTERVALS[triad_of(chord) // 12]
    bass = (chord.bass - chord.root) % 12
    inversion = intervals.index(bass) if bass in intervals else 0
    return 2 * inversion + (chord.mask >> (chord.root + 10) % 12 & 1)


@lru_cache(CHORDS * FORMS)
def chord_of(triad: int, form: int) -> Chord:
    quality, root = divmod(triad, 12)
    inversion, seventh = divmod(form, 2)
    name = (_WITH_SEVENTH if seventh else QUALITIES)[quality]
    return Chord.on(root, name, root + _INTERVALS[quality][inversion])


_TO_ABSOLUTE = np.eye(CHORDS, dtype=np.float32)[ABSOLUTE.ravel()]


def absolute(belief: np.ndarray) -> np.ndarray:
    """From (branches, triad counted from the branch's tonic) to the chance of each of `TRIADS`."""
    chance = np.add.reduce(belief.reshape(-1, 12 * CHORDS)).dot(_TO_ABSOLUTE)
    return chance / np.add.reduce(chance)
