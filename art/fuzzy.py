"""Fuzzy ART (Carpenter, Grossberg and Rosen 1991), with a bound on its categories."""

from typing import NamedTuple

import numpy as np

_TINY = 1e-20  # values are kept above this or set to 0, since subnormal numbers are slow


class Trial(NamedTuple):
    """For each candidate input, without learning from it."""

    category: np.ndarray  # the best one, whether or not it passes the vigilance test
    change: np.ndarray  # how much of that category's weight lies outside the input
    resonates: np.ndarray  # whether it passes


class FuzzyART:
    """Inputs have `cells` values from 0 to 1, and are complement coded here."""

    def __init__(
        self,
        cells: int,
        vigilance: float,
        rate: float = 1.0,
        choice: float = 0.001,
        capacity: int = 256,
        dtype: type = np.float64,
    ) -> None:
        self.cells = cells
        self.vigilance = vigilance
        self.rate = rate
        self.choice = choice
        self.store = np.zeros((2 * cells, capacity), dtype)  # a column for each category
        self.use = np.zeros(capacity, dtype)  # fades, and rises with each win
        self.count = 0
        self._ones = np.ones(2 * cells, dtype)

    @property
    def weights(self) -> np.ndarray:
        """(categories, 2 * cells)"""
        return self.store[:, : self.count].T

    def _overlap(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        coded = np.concatenate([cells, 1 - cells]).astype(self.store.dtype)
        return coded, np.minimum(self.store[:, : self.count], coded[:, None])

    def learn(self, cells: np.ndarray) -> tuple[int, bool]:
        """The input's category, and whether it is new.

        When full, a new one replaces the least used.
        """
        coded, shared = self._overlap(cells)
        overlap = self._ones @ shared
        resonates = overlap / self.cells >= self.vigilance
        self.use *= 1 - 1 / len(self.use)
        self.use += _TINY
        if resonates.any():
            size = self._ones @ self.store[:, : self.count]
            best = int(np.where(resonates, overlap / (self.choice + size), -1).argmax())
            kept = (1 - self.rate) * self.store[:, best]
            self.store[:, best] = self.rate * shared[:, best] + kept
            self.store[self.store[:, best] < _TINY, best] = 0
            self.use[best] += 1
            return best, False
        new = self.count if self.count < len(self.use) else int(self.use.argmin())
        self.count = max(self.count, new + 1)
        self.store[:, new] = coded
        self.use[new] = 1
        return new, True

    def attempt(self, cells: np.ndarray, raised: np.ndarray) -> Trial:
        """Try, without learning, the inputs made by raising some `cells` to 1.

        `raised` (candidates, cells) marks which. The overlap that all candidates share is found
        once. What each raised cell adds is one product.
        """
        if not self.count:
            nothing = np.zeros(len(raised))
            return Trial(nothing.astype(int), nothing, nothing.astype(bool))
        weights = self.store[:, : self.count]
        (_, shared) = self._overlap(cells)
        gain = weights[: self.cells] - shared[: self.cells]
        gain -= shared[self.cells :]
        overlap = raised @ gain
        overlap += self._ones @ shared
        size = self._ones @ weights
        best = (overlap / (self.choice + size)).argmax(axis=1)
        kept = overlap[np.arange(len(best)), best]
        return Trial(best, np.maximum(size[best] - kept, 0), kept / self.cells >= self.vigilance)

    def clear_cell(self, cell: int) -> None:
        """The cell now stands for something else, which no category has seen."""
        self.store[cell] = 0
        self.store[self.cells + cell] = 1
