"""The spatial code: a cell for each token, set to 1 when it occurs and fading by a fixed amount."""

import numpy as np

LOWEST = 36
PITCHES = 48
SILENCE = PITCHES  # the candidate after the 48 pitches
FADE = 0.2  # so five notes are remembered
# Where each group of cells starts: pitch or rest, pitch class, interval, interval class, octave.
_EDGES = np.cumsum([0, PITCHES + 1, 12, 25, 7, 4])
NOTE_CELLS = int(_EDGES[-1])


def faded(cells: np.ndarray) -> np.ndarray:
    return np.maximum(cells - FADE, 0)


def _raised() -> np.ndarray:
    last, pitch = np.indices((PITCHES, PITCHES))
    move = pitch - last
    interval = np.clip(move, -12, 12) + 12
    interval_class = np.minimum(move % 12, -move % 12)
    tokens = (pitch, pitch % 12, interval, interval_class, pitch // 12)
    table = np.zeros((PITCHES, PITCHES + 1, NOTE_CELLS), np.float32)
    for edge, token in zip(_EDGES, tokens):
        table[last, pitch, edge + token] = 1
    table[:, SILENCE, SILENCE] = 1
    return table


RAISED = _raised()  # (last pitch, candidate, cell): the cells that each candidate sets


def candidate_of(pitch: int) -> int:
    """A pitch outside the four octaves counts as the nearest octave inside them.

    Below 0 is a rest.
    """
    if pitch < 0:
        return SILENCE
    offset = pitch - LOWEST
    return min(max(offset, offset % 12), PITCHES - 12 + offset % 12)
