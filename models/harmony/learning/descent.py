"""Gradient descent on tables that are sums of tied terms, each held near zero by a Gaussian prior.

A term ties cells of a context's table together, and is shared by groups of contexts. So what one idiom or mode
has too few examples of, it learns from the others.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ....support.workers import Progress
from ..levels import CONTEXTS, IDIOM_OF, IS_BLUES, IS_MINOR, MODE_OF, MODES

Tables = dict[str, np.ndarray]  # each with the contexts as its first axis
_GROUPS = {  # the blues has both thirds, and a scale of its own
    "all": np.zeros(len(CONTEXTS), int),
    "third": np.where(IS_BLUES, 2, IS_MINOR),
    "mode": np.where(IS_BLUES, len(MODES), MODE_OF),
    "idiom": IDIOM_OF,
    "own": np.arange(len(CONTEXTS)),
}


class Term(NamedTuple):
    table: str
    cells: np.ndarray  # for each cell of a context's table, its parameter
    spread: Mapping[str, float]  # the prior's standard deviation, for each kind of group that shares it


def tie(shape: Sequence[int], *keys: np.ndarray | int, where: np.ndarray | bool = True) -> np.ndarray:
    """Cells with the same `keys` get the same parameter. Those outside `where` get number 0, which stays zero."""
    code = np.zeros(shape, int)
    for key in keys:
        code = code * (int(np.max(key)) + 1) + key
    return np.unique(np.append(np.where(where, code, -1), -1), return_inverse=True)[1][:-1]


class _Parameters:
    """A term's parameters (groups, cells), in units of their spread, with Adam's running moments."""

    def __init__(self, term: Term) -> None:
        self.term = term
        columns = [spread * np.eye(_GROUPS[kind].max() + 1)[_GROUPS[kind]] for kind, spread in term.spread.items()]
        self._sharing = np.hstack(columns).astype(np.float32)  # (contexts, groups)
        self._size = int(term.cells.max()) + 1
        self._values, self._mean, self._square = np.zeros((3, self._sharing.shape[1], self._size), np.float32)

    def table(self) -> np.ndarray:
        return (self._sharing @ self._values).take(self.term.cells, 1)

    def descend(self, slope: np.ndarray, step: int, rate: float) -> None:
        tied = np.zeros((len(slope), self._size), np.float32)
        for context, row in enumerate(slope.reshape(len(slope), -1)):
            if row.any():
                tied[context, 1:] = np.bincount(self.term.cells, row, self._size)[1:]
        gradient = self._sharing.T @ tied + self._values
        self._mean += 0.2 * (gradient - self._mean)
        self._square += 0.02 * (gradient * gradient - self._square)
        # The 1 is the prior's own curvature: it keeps a rare cell from leaping at its first example.
        scale = np.sqrt(self._square / (1 - 0.98**step)) + 1
        self._values -= rate / (1 - 0.8**step) * self._mean / scale


def descend[T](
    base: Tables,
    terms: Sequence[Term],
    examples: Sequence[T],
    slopes: Callable[[Tables, Sequence[T]], Tables],
    *,
    steps: int,
    batch: int,
    rate: float,
    task: str,
    progress: Progress,
) -> Tables:
    """The tables, moved from `base` against the `slopes` of a loss that is summed over examples.

    `rate` is the longest step, in standard deviations of the prior.
    """
    rng = np.random.default_rng(0)
    parameters = [_Parameters(term) for term in terms]
    batch = min(batch, len(examples))

    def tables() -> Tables:
        found = {name: table.copy() for name, table in base.items()}
        for each in parameters:
            found[each.term.table] += each.table().reshape(found[each.term.table].shape)
        return found

    order: list[int] = []
    for step in range(1, steps + 1):
        if len(order) < batch:
            order += rng.permutation(len(examples)).tolist()
        found = slopes(tables(), [examples[order.pop(0)] for _ in range(batch)])
        for slope in found.values():
            slope *= len(examples) / batch
        for each in parameters:
            each.descend(found[each.term.table], step, rate * min(step / 5, 1) * (1 - (step - 1) / steps))
        progress(task, step, steps)
    return tables()
