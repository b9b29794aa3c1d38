"""Finding the key and the mode of a whole piece."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..score import Note
from ..theory.chords import Chord
from ..theory.key import KEYS, Key, Mode

# Roughly the share of its time that music spends on each degree. A mode is major or minor with a
# degree moved.
_PROFILES = {
    Mode.MAJOR: (21, 0.3, 14, 0.3, 16, 9, 1.2, 20, 0.5, 9, 0.7, 8),
    Mode.MINOR: (21, 0.4, 13, 14, 0.9, 11, 0.5, 20, 6, 2.2, 7, 4),
    Mode.DORIAN: (24, 0.2, 13, 12, 0.5, 11, 0.2, 19, 0.3, 5.5, 14, 0.3),
    Mode.MIXOLYDIAN: (23, 0.2, 12, 0.5, 12, 12, 0.2, 20, 0.2, 7, 12, 0.9),
    Mode.PHRYGIAN: (23, 10, 0.4, 15, 0.4, 15, 0.2, 15, 10, 0.3, 10, 0.2),
    Mode.LYDIAN: (22, 0.2, 14, 0.3, 17, 0.4, 9, 20, 0.3, 9, 0.3, 7),
}
_RARITY = {Mode.DORIAN: 1.5, Mode.MIXOLYDIAN: 2.0, Mode.PHRYGIAN: 6.0, Mode.LYDIAN: 6.0}  # in nats
# The degree that tells each mode from major or minor, in semitones.
_COLOUR = {Mode.DORIAN: 9, Mode.MIXOLYDIAN: 10, Mode.PHRYGIAN: 1, Mode.LYDIAN: 6}
_CANDIDATES = (*KEYS, *(Key(tonic, mode) for mode in _RARITY for tonic in range(12)))
_LOG_PROFILES = {mode: np.log(np.array(profile) / 100) for mode, profile in _PROFILES.items()}
_FIT = np.array([np.roll(_LOG_PROFILES[key.mode], key.tonic) for key in _CANDIDATES])
KEY_FIT = _FIT[: len(KEYS)]
_FINAL = 4.0  # nats for ending on the tonic
_LEADING = 3.0  # nats against a minor mode, for a tune that has a leading note
_WEIGHT = 30  # how many notes' evidence a piece counts for, however long it is


def find_key(
    voices: Mapping[str, Sequence[Note]],
    signature: Key | None = None,
    chords: Sequence[Chord] = (),
    *,
    written: bool = False,
    named: bool = False,
) -> Key:
    """The key that fits the notes and chords, and above all the last of them.

    A signature settles close calls. It counts for more if it was `written` on a page, and stands if
    it was `named`.
    """
    lines = [line for line in voices.values() if line]
    notes = np.array([(note.pitch % 12, min(note.duration, 2)) for line in lines for note in line])
    time = np.bincount(notes[:, 0].astype(int), notes[:, 1], 12) / notes[:, 1].sum()
    if chords:
        masks = np.array([chord.mask for chord in chords])
        tones = (masks[:, None] >> np.arange(12) & 1).sum(axis=0)
        time = 0.7 * time + 0.3 * tones / tones.sum()
    fit = _WEIGHT * _FIT @ time
    first = lines[-1][0].pitch
    last = lines[-1][-1].pitch
    for i, key in enumerate(_CANDIDATES):
        fit[i] += {0: _FINAL, 7: 1.0, 4 - key.minor: 1.0}.get((last - key.tonic) % 12, 0)
        fit[i] += (first - key.tonic) % 12 in (0, 4 - key.minor, 7)
        fit[i] += 3.0 * bool(chords and chords[-1].root == key.tonic)
        if key.modal:
            fit[i] -= _RARITY[key.mode] if time[(key.tonic + _COLOUR[key.mode]) % 12] else np.inf
            fit[i] -= _LEADING * (key.minor and time[(key.tonic - 1) % 12] > 0.005)
        if signature:
            # Programs write C major when nobody chose a key.
            trust = 100.0 if named else 2.0 if written else 0.3 if signature == Key() else 1.0
            fit[i] += trust * 2 * ((key.sharps - signature.sharps) % 12 == 0)
            if named:
                fit[i] += trust * (key.minor == signature.minor)
            else:
                fit[i] += min(trust, 1) * (key == signature)
            fit[i] += 3.0 * (named and key == signature)
    key = _CANDIDATES[int(fit.argmax())]
    if signature:  # G flat stays G flat
        nearest = (key.sharps - signature.sharps + 6) % 12 - 6 + signature.sharps
        return Key.from_signature(nearest, key.mode)
    return key
