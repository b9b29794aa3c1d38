"""Notes, keys, metres and scores; reading and writing files; measures of a score."""

from ..support.errors import RipienoError
from .analysis.measures import four_part, one_line
from .files.corpus import load_corpus, split_by_tune
from .files.full_score import FullScore
from .files.read import read, read_all, read_full
from .files.write import write
from .grid import REST, Grid
from .score import VOICES, Note, Repeat, Score, Syllable
from .theory.chords import Chord
from .theory.key import Key, Mode
from .theory.metre import STEPS, Metre

__all__ = [
    "REST",
    "STEPS",
    "VOICES",
    "Chord",
    "FullScore",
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
    "read_full",
    "split_by_tune",
    "write",
]
