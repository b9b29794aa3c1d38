"""What the open lead sheets have too few examples of, written as a player would describe it.

That is the chords of dance tunes, of the Dorian and Mixolydian modes, and of the blues. Each starts from the
learnt tables of songs.
"""

from collections.abc import Mapping

import numpy as np

from ....music import Key, Mode
from ..beats import DOWNBEAT, MIDDLE, STRESS, WEAK
from ..features import CHORD_ROLES, ROLE
from ..layer import TONIC, ChordLayer
from ..levels import CONTEXTS, context_of
from ..triads import CHORDS, NUMERALS

_STRESS = np.array(STRESS)
_OTHER = 0.15  # the weight of a chord that a vocabulary does not name
# How often each chord is moved to, in a mode.
_VOCABULARY = {
    Mode.DORIAN: {"i": 60, "bVII": 40, "IV": 10, "v": 10, "bIII": 12, "ii": 2, "V": 1},
    Mode.MIXOLYDIAN: {"I": 60, "bVII": 35, "IV": 16, "v": 6, "ii": 3, "vi": 2, "V": 3},
}
_MODAL_DOMINANTS = ("bVII", "v")
# Nats for and against chords in a dance tune, which keeps to its scale and likes ii before V.
_DANCE_LEAN = {
    Mode.MAJOR: {"I": 0, "IV": 0.3, "V": 0.3, "ii": 0.8, "vi": 0.4, "II": -0.4, "bVII": 0.5, "iii": -0.5},
    Mode.MINOR: {"i": 0, "bVII": 1.5, "bIII": 0.3, "V": -0.2, "v": 0, "iv": -0.3, "bVI": -0.3, "IV": -0.5},
}
_LIKE_A_HYMN = 0.45  # a dance tune spells out its chords more plainly than a song, if less than a hymn
_DANCE_OTHER = -1.2  # for any chord that is not named above
_DANCE_STAY = {DOWNBEAT: -0.5, MIDDLE: -0.5, WEAK: 0.7}  # it changes more often than a song, but on strong beats
_DANCE_TONIC_STAY = -0.3  # and lingers less on the tonic

_TWELVE_BARS = ("I", "I", "I", "I", "IV", "IV", "I", "I", "V", "IV", "I", "I")
_VARIANTS = {1: "IV", 9: "V", 11: "V"}  # by bar, from 0: the quick change, a long dominant and the turnaround
_VARIANT = -1.5  # nats, beside the bar's usual chord
_OUT_OF_TURN = -4.5  # for another of the three
_NOT_BLUES = -7.0  # and for any other chord
_BLUES_STAY = {MIDDLE: 4.5, WEAK: 6.0}  # log odds: a chord lasts its bar
_BLUE = [3, 6, 10]  # the flat third, fifth and seventh


def _by_chord(values: Mapping[str, float], other: float) -> np.ndarray:
    return np.array([values.get(name, other) for name in NUMERALS], np.float32)


def _copied(layer: ChordLayer) -> ChordLayer:
    return ChordLayer(*(getattr(layer, name).copy() for name in layer.pack()))


def _copy_chords(layer: ChordLayer, source: int, target: int) -> None:
    for table in (layer.follows, layer.arrives, layer.stays, layer.forms):
        table[target] = table[source]
    layer.chord_weights[:, target] = layer.chord_weights[:, source]


def with_dances_and_modes(songs: ChordLayer) -> ChordLayer:
    layer = _copied(songs)
    for context, (idiom, mode) in enumerate(CONTEXTS):
        modal = mode in _VOCABULARY
        if idiom != "dance" and not modal:
            continue
        plain = Key(0, mode).tonal.mode
        _copy_chords(layer, context_of("song", plain), context)
        if idiom == "dance":
            weights = layer.chord_weights[:, context]
            weights += _LIKE_A_HYMN * (layer.chord_weights[:, context_of("hymn", plain)] - weights)
        if modal:
            layer.follows[context] = np.log(_by_chord(_VOCABULARY[mode], _OTHER))
            layer.forms[context] = 0
        elif idiom == "dance":
            layer.follows[context] += _by_chord(_DANCE_LEAN[mode], _DANCE_OTHER)
        if mode != Mode.MAJOR:
            for name in _MODAL_DOMINANTS:
                for table in (layer.arrives, layer.stays):
                    table[context, ..., NUMERALS.index(name)] = table[context, ..., NUMERALS.index("V")]
        if idiom == "dance":
            for stress, change in _DANCE_STAY.items():
                layer.stays[context, stress == _STRESS] += change
            layer.stays[context, ..., TONIC[context]] += _DANCE_TONIC_STAY
            layer.forms[context, :, :, 2:] = 0  # a dance's bass plays roots
    return layer


def with_blues(songs: ChordLayer) -> ChordLayer:
    """Twelve bars of I7, IV7 and V7, under a melody whose blue notes belong to all three."""
    layer = _copied(songs)
    blues = context_of("blues", Mode.MAJOR)
    song = context_of("song", Mode.MAJOR)
    layer.follows[blues] = _by_chord({"I": 0, "IV": 0, "V": 0}, _NOT_BLUES)
    layer.arrives[blues] = 0
    for stress, odds in _BLUES_STAY.items():
        layer.stays[blues, stress == _STRESS] = odds
    for place, name in enumerate(_TWELVE_BARS):
        wanted = _by_chord({_VARIANTS.get(place, name): _VARIANT, name: 0}, _OUT_OF_TURN)
        layer.arrives[blues, :, place] = wanted
        layer.stays[blues, _STRESS == DOWNBEAT, place] = wanted - np.log(np.exp(wanted) @ _others())
    layer.forms[blues] = 0
    layer.forms[blues, :, [NUMERALS.index(name) for name in ("I", "IV", "V")], 1] = 10

    # The melody says less of the chord than in a song. The flat third is the seventh of IV.
    notes = 0.5 * layer.chord_weights[: 12 * CHORD_ROLES, song].reshape(CHORD_ROLES, 12, CHORDS)
    notes[:, _BLUE] = 0
    notes[ROLE["struck"] : ROLE["held"], 3, NUMERALS.index("IV")] = 0.2
    layer.chord_weights[: 12 * CHORD_ROLES, blues] = notes.reshape(-1, CHORDS)
    return layer


def _others() -> np.ndarray:
    """(chord, chord): 1 where the first is a chord of the blues, and is not the second."""
    return _by_chord({"I": 1, "IV": 1, "V": 1}, 0)[:, None] * (1 - np.eye(CHORDS))
