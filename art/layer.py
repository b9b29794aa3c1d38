"""One novelty layer: a spatial code, the ART that sorts it, and the reward for learning."""

import math
from dataclasses import dataclass

import numpy as np

from .code import Code
from .fuzzy import FuzzyART


@dataclass(frozen=True)
class Tuning:
    # How far, summed over cells, an input may lie outside a category. It sets the vigilance.
    tolerance: float
    rate: float
    ideal: float  # the change that is most rewarding: less is boring, more is chaos
    capacity: int
    fade: float = 0.0  # of the cells, where they stand for the categories of the layer below
    # Notes after which a category has been forgotten by just so much that to hear it again is the ideal change.
    ripe: float = math.inf


def reward(change: np.ndarray, resonates: np.ndarray, ideal: float) -> np.ndarray:
    """Equation 3, scaled to reach 1. Needing a new category doubles the space `s`."""
    delta = np.minimum(change / (2 * ideal), 1)
    return np.log(2 - (np.abs(delta - 0.5) + 0.5)) / np.log(1.5) / np.where(resonates, 1, 2)


class NoveltyLayer:
    def __init__(self, code: Code, tuning: Tuning) -> None:
        self.tuning = tuning
        self._code = code
        self._heights = None if code.heights.min() == 1 else code.heights  # which is quicker
        size = len(code.heights)
        self.art = FuzzyART(size, 1 - tuning.tolerance / size, tuning.rate, capacity=tuning.capacity, dtype=np.float32)
        self.ages = np.zeros(tuning.capacity, np.float32)  # notes since each category was last heard
        self._cells = np.zeros(size, np.float32)  # as they have faded by the next note

    def attempt(self, raised: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's reward, and the category that it would wake. A new one is numbered as the capacity."""
        tuning = self.tuning
        trial = self.art.attempt(self._cells, raised, self._heights)
        forgotten = tuning.ideal * self.ages[trial.category] / tuning.ripe * bool(self.art.count)
        rewards = reward(trial.change + forgotten, trial.resonates, tuning.ideal)
        return rewards, np.where(trial.resonates, trial.category, tuning.capacity)

    def learn(self, raised: np.ndarray) -> tuple[int, bool]:
        """Raise these cells and learn the result. Returns its category, and whether that is new."""
        cells = np.maximum(self._cells, raised * self._code.heights)
        category, is_new = self.art.learn(cells)
        self._cells = np.maximum(cells - self._code.fades, 0)
        self.ages[category] = 0
        self.ages += 1
        return category, is_new
