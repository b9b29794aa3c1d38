"""Taking the harmony from what is played under the melody."""

import numpy as np

from ...music import Chord
from ..values import Moment, Support
from . import evidence

_REAL_BASS = 48  # a left hand's chord that lies higher is only a convenient shape, and not an inversion


def _is_within(support: Support, chord: Chord) -> bool:
    return all(chord.has(pitch) for pitch in support.pitches)


def contradicts(support: Support, sounding: Chord) -> bool:
    """One note alone may be passing."""
    return len({pitch % 12 for pitch in support.pitches}) > 1 and not _is_within(support, sounding)


def evidence_of(support: Support, moment: Moment, sounding: Chord | None) -> np.ndarray:
    if chord := support.chord:
        return evidence.only(chord)
    weights = evidence.of_notes(support.pitches, has_bass=True)
    goes_on = sounding and moment.place and _is_within(support, sounding)
    return weights + evidence.staying(sounding) if sounding and goes_on else weights


def as_played(support: Support, chosen: Chord, sounding: Chord | None) -> Chord:
    """The left hand's own chord if it spells one. A seventh and a bass are kept while the root stays."""
    chord = support.chord
    wanted = chord or chosen
    if sounding and sounding.root == wanted.root and wanted.mask & ~sounding.mask == 0:
        return sounding
    if chord is None:
        return chosen
    return Chord.on(chord.root, chord.quality or "", chord.bass if support.pitches[0] < _REAL_BASS else None)
