"""Notes, keys, metres and scores; reading and writing files; measures of a score."""

from ..support.errors import RipienoError
from .chords import Chord
from .corpus import load_corpus, split_by_tune
from .files.read import read, read_all
from .files.write import write
from .grid import REST, Grid
from .key import Key, Mode
from .measures import four_part, one_line
from .metre import STEPS, Metre
from .score import VOICES, Note, Repeat, Score, Syllable

__all__ = [
    "REST",
    "STEPS",
    "VOICES",
    "Chord",
    "Grid",
    "Key",
    "Metre",
    "Mode",
    "Note",
    "Repeat",
    "RipienoError",
    "Score",
    "Syllable",
    "four_part",
    "load_corpus",
    "one_line",
    "read",
    "read_all",
    "split_by_tune",
    "write",
]
