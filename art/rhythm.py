"""A novelty layer for the lengths of notes. A motif that comes back is likely to have its own rhythm."""

import numpy as np

from ..music import STEPS
from .code import Code, Group
from .layer import NoveltyLayer, Tuning

LENGTHS = np.array([1, 2, 3, 4, 6, 8])  # in steps
# (sixteenth of the beat, length): how readily each starts. An off-beat note leads back to the beat.
_READINESS = np.array(
    [
        [0.1, 1, 0.1, 1, 0.25, 0.25],
        [1, 0.05, 0.3, 0, 0, 0],
        [0.12, 1, 0, 0.05, 0.05, 0],
        [1, 0, 0, 0, 0, 0],
    ]
)
# (sixteenth of the beat, length, cell): a cell for the length, and one for where it ends.
_BEAT_CELLS = np.array(
    [np.hstack([np.eye(len(LENGTHS)), np.eye(STEPS)[(n + LENGTHS) % STEPS]]) for n in range(STEPS)], np.float32
)
_CODE = Code.of(Group(len(LENGTHS), 1.0, 0.4), Group(STEPS, 1.0, 1.0))
_TUNING = Tuning(tolerance=0.4, rate=0.6, ideal=0.7, capacity=48, ripe=32)
_GREED = 4  # how sharply reward decides a length
_AS_BEFORE = 300  # the odds for the length that a note had, when its motif was last played


class Rhythm:
    """`motifs` is how many of them can be told apart."""

    def __init__(self, motifs: int) -> None:
        self.layer = NoveltyLayer(_CODE, _TUNING)
        self.lengths = np.zeros(motifs, np.int8)  # by motif
        self._place = 0  # in the beat

    def choose(self, motif: int | None, rng: np.random.Generator, place: int | None = None) -> int:
        """Steps for a note that ends a known `motif`, or none, and starts at a `place` in the bar."""
        at = (self._place if place is None else place) % STEPS
        rewards, _ = self.layer.attempt(_BEAT_CELLS[at])
        weights = _READINESS[at] * np.exp(_GREED * rewards)
        if motif is not None:
            weights[self.lengths[motif] == LENGTHS] *= _AS_BEFORE
        return int(LENGTHS[weights.cumsum().searchsorted(rng.random() * weights.sum())])

    def learn(self, motif: int, steps: int) -> None:
        nearest = np.abs(LENGTHS - steps).argmin()
        self.layer.learn(_BEAT_CELLS[self._place, nearest])
        self.lengths[motif] = LENGTHS[nearest]
        self._place = (self._place + steps) % STEPS
