"""The chord layer: an hIOHMM with levels for idiom, key, place in the strain and chord."""

from .beats import MelodyBeat, Tone, beats_of
from .choices import Choice
from .layer import ChordLayer
from .learning import learn
from .levels import IDIOMS
from .live import ChordFilter
from .phrases import sample
from .storage import shipped_layer
from .triads import TRIADS, triad_of
from .whole import smooth

__all__ = [
    "IDIOMS",
    "TRIADS",
    "Choice",
    "ChordFilter",
    "ChordLayer",
    "MelodyBeat",
    "Tone",
    "beats_of",
    "learn",
    "sample",
    "shipped_layer",
    "smooth",
    "triad_of",
]
