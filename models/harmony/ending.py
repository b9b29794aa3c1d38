"""The last note of a tune, as evidence: it most likely closes a strain on the tonic, after a cadence."""

from collections.abc import Sequence

import numpy as np

from ..hmm.tied import Evidence
from .beats import MelodyBeat
from .layer import TONIC
from .levels import BRANCHES, CONTEXTS, IS_LAST, PLACES
from .triads import CADENCES, CHORDS, HAS_TONE

# Odds for a tune's last note: that its chord is the tonic, that it is itself the tonic, and that a strain ends.
_FINAL_CHORD = 200.0
_FINAL_NOTE = 10.0
_FINAL_PLACE = 4.0
_CADENCE = 5.0  # and that the chord before it is the dominant, or the mode's own
_APPROACH = np.repeat(
    [np.where(np.isin(range(CHORDS), CADENCES[mode]), _CADENCE, 1) for _, mode in CONTEXTS], 12, axis=0
).astype(np.float32)


def as_approach(evidence: Evidence) -> Evidence:
    """The evidence of the beat before the last note."""
    return Evidence(evidence.outer, evidence.inner * _APPROACH)


def as_ending(evidence: Evidence, pitch: int) -> Evidence:
    """The evidence of the beat in which a tune's last note is struck."""
    degrees = (pitch - np.arange(12)) % 12
    fits = HAS_TONE[degrees][:, TONIC].T  # (contexts, tonics): whether the note is in the tonic chord
    inner = (
        evidence.inner.reshape(len(CONTEXTS), 12, CHORDS) / np.where(fits, _FINAL_CHORD / _FINAL_NOTE, 1)[:, :, None]
    )
    inner[np.arange(len(CONTEXTS)), :, TONIC] *= np.where(fits, _FINAL_CHORD, 1)
    ending = np.where(IS_LAST, _FINAL_PLACE, 1)[:, None] * np.where(degrees == 0, _FINAL_NOTE, 1)[:, None]
    outer = evidence.outer * ending.reshape(BRANCHES, PLACES)
    return Evidence(outer.astype(np.float32), inner.reshape(BRANCHES, CHORDS).astype(np.float32))


def last_note(beats: Sequence[MelodyBeat]) -> tuple[int, int] | None:
    """The beat that the last note's chord belongs on, and its pitch. A note tied over the beat anticipates it."""
    at = next((n for n in reversed(range(len(beats))) if beats[n].tones), None)
    if at is None:
        return None
    tone = beats[at].tones[-1]
    return at + (tone.offset > 0 and at + 1 < len(beats) and beats[at + 1].held is not None), tone.pitch
