"""The spatial code of notes: a cell for each token, raised when it occurs and fading by a fixed amount."""

from typing import NamedTuple

import numpy as np

LOWEST = 36
PITCHES = 48
SILENCE = PITCHES  # the candidate after the 48 pitches
_OCTAVE = 12  # a wider leap counts as one


class Group(NamedTuple):
    cells: int
    height: float  # to which a cell is raised, which is how much the group counts
    fade: float  # the share of that which it loses at each note


class Code(NamedTuple):
    """For each cell."""

    heights: np.ndarray
    fades: np.ndarray

    @classmethod
    def of(cls, *groups: Group) -> Code:
        cells, heights, fades = np.array(groups).T
        return cls(*(np.repeat(each, cells.astype(int)).astype(np.float32) for each in (heights, heights * fades)))


NOTE_GROUPS = (
    Group(26, 1.0, 0.56),  # an interval or a rest, which is the same in any key
    Group(8, 0.35, 0.56),  # its direction and size, so that a near miss is less new than a far one
    Group(12, 0.7, 0.56),  # the pitch class
    Group(12, 0.75, 0.125),  # and the same for longer, which is a sense of key
)
_EDGES = np.cumsum([0, *(group.cells for group in NOTE_GROUPS)])
NOTE_CELLS = int(_EDGES[-1])


def _raised() -> np.ndarray:
    last, pitch = np.indices((PITCHES, PITCHES))
    move = pitch - last
    shape = 3 + np.sign(move) * np.digitize(np.abs(move), (0, 3, 6))
    tokens = (np.clip(move, -_OCTAVE, _OCTAVE) + _OCTAVE, shape, pitch % 12, pitch % 12)
    table = np.zeros((PITCHES, PITCHES + 1, NOTE_CELLS), np.float32)
    for edge, token in zip(_EDGES, tokens):
        table[last, pitch, edge + token] = 1
    table[:, SILENCE, _EDGES[1:3] - 1] = 1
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
