"""State that was saved in format 1."""

from collections.abc import Mapping

import numpy as np

from ...art import Improviser
from ...music import STEPS, Note

_MIDDLE = 64  # the pitch that a line is put about


def novelty_from_format_1(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Its categories were each too wide to tell one figure from another, so they are learnt again.

    It kept the intervals and lengths of its last 256 notes, which is more than the layers now hold.
    """
    moves, steps = arrays["story"][:, :2].T
    pitches = moves.cumsum()
    pitches += _MIDDLE - round(pitches.sum() / max(len(pitches), 1))
    improviser = Improviser()
    improviser.prime(Note(pitch, 0, length / STEPS) for pitch, length in zip(pitches.tolist(), steps.tolist()))
    return improviser.state()
