"""One novelty layer: a spatial code, the ART that sorts it, and the reward for learning."""

from dataclasses import dataclass

import numpy as np

from .code import faded
from .fuzzy import FuzzyART


@dataclass(frozen=True)
class Tuning:
    # How far, summed over cells, an input may lie outside a category. It sets the vigilance.
    tolerance: float
    rate: float
    ideal: float  # the change that is most rewarding: less is boring, more is chaos
    capacity: int


def reward(change: np.ndarray, resonates: np.ndarray, ideal: float) -> np.ndarray:
    """Equation 3, scaled to reach 1. Needing a new category doubles the space `s`."""
    delta = np.minimum(change / (2 * ideal), 1)
    return np.log(2 - (np.abs(delta - 0.5) + 0.5)) / np.log(1.5) / np.where(resonates, 1, 2)


class NoveltyLayer:
    def __init__(self, cells: int, tuning: Tuning) -> None:
        self.tuning = tuning
        vigilance = 1 - tuning.tolerance / cells
        self.art = FuzzyART(
            cells,
            vigilance,
            tuning.rate,
            capacity=tuning.capacity,
            dtype=np.float32,
        )
        self.cells = np.zeros(cells, np.float32)

    def attempt(self, raised: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's reward, and the category that it would fall in."""
        trial = self.art.attempt(faded(self.cells), raised)
        return reward(trial.change, trial.resonates, self.tuning.ideal), trial.category

    def learn(self, raised: np.ndarray) -> tuple[int, bool]:
        """Raise these cells and learn the result. Returns its category, and whether that is new."""
        self.cells = np.maximum(faded(self.cells), raised)
        return self.art.learn(self.cells)
