"""Fuzzy ART (Carpenter, Grossberg and Rosen 1991), with a bound on its categories."""

from typing import NamedTuple

import numpy as np

_TINY = 1e-20  # values are kept above this or set to 0, since subnormal numbers are slow


class Trial(NamedTuple):
    """For each candidate input, without learning from it."""

    category: np.ndarray  # the best one, whether or not it passes the vigilance test
    change: np.ndarray  # how much of that category's weight lies outside the input
    resonates: np.ndarray  # whether it passes


def _few(values: np.ndarray) -> np.ndarray | slice:
    """The indices of those that are not 0; or all of them, if picking out so many would save nothing."""
    found = values.nonzero()[0]
    return found if 3 * len(found) < len(values) else slice(None)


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
        self._lows, self._complements = np.split(self.store, 2)
        self.use = np.zeros(capacity, dtype)  # fades, and rises with each win
        self.count = 0
        self._ones = np.ones(2 * cells, dtype)

    @property
    def weights(self) -> np.ndarray:
        """(categories, 2 * cells)"""
        return self.store[:, : self.count].T

    def _shared(self, which: np.ndarray | slice, values: np.ndarray) -> np.ndarray:
        """(cells, categories): the overlap in some cells and their complements, if they had these values."""
        values = values.astype(self.store.dtype)[:, None]
        shared = np.minimum(self._lows[which, : self.count], values)
        shared += np.minimum(self._complements[which, : self.count], 1 - values)
        return shared

    def _overlap(self, cells: np.ndarray) -> np.ndarray:
        """With each category. A cell that is 0 shares just the weight of its complement."""
        which = _few(cells)
        complements = self._complements[:, : self.count]
        added = self._shared(which, cells[which]) - complements[which]
        return self._ones[: self.cells] @ complements + self._ones[: len(added)] @ added

    def learn(self, cells: np.ndarray) -> tuple[int, bool]:
        """The input's category, and whether it is new.

        When full, a new one replaces the least used.
        """
        coded = np.concatenate([cells, 1 - cells])
        overlap = self._overlap(cells)
        resonates = overlap / self.cells >= self.vigilance
        self.use *= 1 - 1 / len(self.use)
        self.use += _TINY
        if resonates.any():
            size = self._ones @ self.store[:, : self.count]
            best = int(np.where(resonates, overlap / (self.choice + size), -1).argmax())
            weights = self.store[:, best]
            learnt = self.rate * np.minimum(weights, coded) + (1 - self.rate) * weights
            self.store[:, best] = learnt * (learnt >= _TINY)
            self.use[best] += 1
            return best, False
        new = self.count if self.count < len(self.use) else int(self.use.argmin())
        self.count = max(self.count, new + 1)
        self.store[:, new] = coded
        self.use[new] = 1
        return new, True

    def attempt(self, cells: np.ndarray, raised: np.ndarray, heights: np.ndarray | None = None) -> Trial:
        """Try, without learning, the inputs made by raising some `cells` to their `heights`, or else to 1.

        `raised` (candidates, cells) marks which. The overlap that all candidates share is found
        once. What each raised cell adds is one product.
        """
        if not self.count:
            nothing = np.zeros(len(raised))
            return Trial(nothing.astype(int), nothing, nothing.astype(bool))
        which = _few(cells + raised.any(axis=0))
        shared = self._shared(which, cells[which])
        lifted = self._lows[which, : self.count] if heights is None else self._shared(which, heights[which])
        overlap = raised[:, which] @ (lifted - shared)
        overlap += self._ones[: len(shared)] @ shared
        if not isinstance(which, slice):
            idle = self._ones[: self.cells].copy()
            idle[which] = 0
            overlap += idle @ self._complements[:, : self.count]
        size = self._ones @ self.store[:, : self.count]
        best = (overlap / (self.choice + size)).argmax(axis=1)
        kept = overlap[np.arange(len(best)), best]
        return Trial(best, np.maximum(size[best] - kept, 0), kept / self.cells >= self.vigilance)

    def clear_cell(self, cell: int) -> None:
        """The cell now stands for something else, which no category has seen."""
        self.store[cell] = 0
        self.store[self.cells + cell] = 1
