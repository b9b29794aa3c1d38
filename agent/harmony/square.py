"""The plan of a piece in even phrases that ask and answer, as a rhythm under a tune needs."""

import numpy as np

from ...models.voices.cues import Cadence
from ...music import STEPS, Key, Metre, Score
from .composer import home_chord
from .piece import Passage, Phrase, Piece

# B and D close at home. A letter that comes again brings its tune and its chords back.
_FORMS = ("ABAB", "ABCB", "ABAD", "AACB")
_QUICK_FORMS = ("ABABCBCB", "ABABCDCD")
_LONG_BAR = 3.5  # seconds, from which two bars make a phrase
_SHORT_PHRASE = 6.0  # seconds, under which a piece has twice as many
_LONG_PIECE = 50.0  # seconds, over which a `brief` one is only a question and an answer


def square_piece(
    key: Key,
    metre: Metre,
    place: int | None,
    step: float,
    novelty: float,
    rng: np.random.Generator,
    *,
    brief: bool = False,
) -> Piece:
    """`step` is in seconds. If it must start at once, from the sixteenth `place`, that is an upbeat."""
    bar = metre.crotchets
    length = bar * (2 if metre.bar * step >= _LONG_BAR else 4 if bar > 1.5 else 8)
    seconds = length * STEPS * step
    forms = _QUICK_FORMS if seconds < _SHORT_PHRASE else _FORMS
    letters = "AB" if brief and 6 * seconds > _LONG_PIECE else forms[rng.integers(len(forms))]
    repeating = rng.random() >= novelty
    start = (place or 0) / STEPS
    origin = bar if start else 0.0
    phrases: list[Phrase] = []
    returns = []
    for n, letter in enumerate(letters):
        begins = origin + n * length
        first = letters.index(letter)
        if repeating and first < n and not (first == 0 and start):
            cadence = phrases[first].cadence
            returns.append(Passage(phrases[first].start, begins, length))
        elif letter in "BD":
            cadence = Cadence(key.tonic, key.minor, key.closes_from_dominant)
        else:
            root, minor = key.triads[1 if rng.random() < 0.6 else rng.integers(2, 4)]
            cadence = Cadence((key.tonic + root) % 12, minor, False)
        arrival = begins + length - bar * (2 if bar < 2 else 1)
        is_last = n == len(letters) - 1
        phrases.append(Phrase(begins if n else start, arrival, begins + length, cadence, is_last, rng.uniform(0.5, 1)))
    return Piece(Score({}, key, metre), start, tuple(phrases), home_chord(key), tuple(returns))
