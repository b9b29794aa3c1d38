"""A trained HHMM as it is kept in a style: its expected counts, of which most are zero."""

from dataclasses import dataclass

import numpy as np

from .hhmm import HHMM
from .hierarchy import Hierarchy, Tables


@dataclass(frozen=True, eq=False)
class Counts:
    cells: np.ndarray  # places in the four tables, laid end to end
    values: np.ndarray

    @classmethod
    def of(cls, counts: Tables | None) -> Counts:
        assert counts is not None, "the model has been fitted"
        flat = np.concatenate([table.ravel() for table in counts])
        cells = np.flatnonzero(flat > 1e-9)
        return cls(cells.astype(np.int32), flat[cells].astype(np.float32))

    def tables(self, structure: Hierarchy) -> Tables:
        edges = np.cumsum([table.size for table in structure.tables])
        flat = np.zeros(edges[-1])
        flat[self.cells[self.cells < len(flat)]] = self.values[self.cells < len(flat)]
        return Tables(*(part.reshape(t.shape) for part, t in zip(np.split(flat, edges[:-1]), structure.tables)))

    def model(self, structure: Hierarchy, smoothing: float = 0.0) -> HHMM:
        """Smoothing is chosen here, so one set of counts serves smoothed and unsmoothed networks."""
        return HHMM(structure.with_counts(self.tables(structure), smoothing))
