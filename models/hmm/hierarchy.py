"""The parameters of a hierarchical input-output HMM, and their flat equivalent.

An HHMM is the case of one input symbol, and a flat HMM the case of one level. States are numbered with the
production states first. A whole move, from one production state up, across and down to the next, sees one
input: that of the step at which it arrives.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...music import RipienoError

type Shape = Sequence["int | Shape"]
ROOT = -1


class Tables(NamedTuple):
    """Probabilities, or expected counts of the same events."""

    vertical: np.ndarray  # (inputs, states): of being entered from the parent
    horizontal: np.ndarray  # (inputs, states, states): between siblings
    end: np.ndarray  # (inputs, states): to the end state, which returns to the parent
    emission: np.ndarray  # (inputs, production states, symbols)


def parents_of(shape: Shape) -> tuple[np.ndarray, int]:
    """Each state's parent, and the number of production states.

    In a shape, a number is that many production states and a list is an internal state: `[[3], [3], 1]` is
    two internal states of three children each, with a production state beside them.
    """
    production: list[int] = []
    internal: list[int] = []

    def visit(children: Shape, parent: int) -> None:
        if not children or any(isinstance(child, int) and child < 1 for child in children):
            raise RipienoError("every internal state needs at least one child")
        for child in children:
            if isinstance(child, int):
                production.extend([parent] * child)
            else:
                internal.append(parent)
                visit(child, len(internal) - 1)

    visit(shape, ROOT)
    parent = np.array(production + internal)
    return np.where(parent == ROOT, ROOT, parent + len(production)), len(production)


def _share(counts: np.ndarray, total: np.ndarray) -> np.ndarray:
    return counts / np.where(total > 0, total, 1)


def lidstone(counts: np.ndarray, smoothing: float) -> np.ndarray:
    """Counts to probabilities along the last axis, with `smoothing` added to each."""
    return _share(counts + smoothing, (counts + smoothing).sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Hierarchy:
    parent: np.ndarray  # (states,); an internal state comes before the internal states below it
    tables: Tables

    @classmethod
    def uniform(cls, shape: Shape, symbols: int, inputs: int = 1) -> Hierarchy:
        parent, production = parents_of(shape)
        states = len(parent)
        possible = Tables(
            np.ones((inputs, states)),
            np.tile(parent[:, None] == parent, (inputs, 1, 1)).astype(float),
            np.tile(parent != ROOT, (inputs, 1)).astype(float),
            np.ones((inputs, production, symbols)),
        )
        return cls(parent, possible).with_counts(possible)

    @property
    def production(self) -> int:
        return self.tables.emission.shape[1]

    def with_counts(self, counts: Tables, smoothing: float = 0.0) -> Hierarchy:
        """Counts normalised for each input. Smoothing goes only to what these tables allow.

        A row with no counts stays empty: an unsmoothed model rejects what it has not seen.
        """
        if smoothing:
            counts = Tables(*(c + smoothing * (t > 0) for c, t in zip(counts, self.tables)))
        leaving = counts.horizontal.sum(axis=2) + counts.end
        tables = Tables(
            _share(counts.vertical, counts.vertical @ (self.parent[:, None] == self.parent)),
            _share(counts.horizontal, leaving[:, :, None]),
            _share(counts.end, leaving),
            lidstone(counts.emission, 0),
        )
        return replace(self, tables=tables)

    @cached_property
    def _below(self) -> np.ndarray:
        """(states, internal states): whether the first is somewhere under the second."""
        below = np.zeros((len(self.parent), len(self.parent)), bool)
        above = self.parent
        while (above != ROOT).any():
            below[above != ROOT, above[above != ROOT]] = True
            above = np.where(above == ROOT, ROOT, self.parent[above])
        return below[:, self.production :]

    def _paths(self, chance: np.ndarray) -> np.ndarray:
        """(inputs, production, internal): the product of `chance` from a production state to just under."""
        n = self.production
        paths = np.zeros((len(chance), n, len(self.parent) - n))
        leaves = np.arange(n)
        at = np.arange(n)
        product = np.ones((len(chance), n))
        while (inside := self.parent[at] != ROOT).any():
            product = (product * chance[:, at])[:, inside]
            leaves = leaves[inside]
            at = self.parent[at][inside]
            paths[:, leaves, at - n] = product
        return paths

    def flatten(self) -> tuple[np.ndarray, np.ndarray]:
        """The start (inputs, production) and moves (inputs, production, production) of the same flat model.

        Every path between two production states is summed, so internal loops need not be removed first.
        """
        n = self.production
        (vertical, horizontal, end, _) = self.tables
        up = self._paths(end)
        down = self._paths(vertical).transpose(0, 2, 1)
        top = vertical * (self.parent == ROOT)
        across = horizontal[:, :n] + up @ horizontal[:, n:]
        return top[:, :n] + (top[:, None, n:] @ down)[:, 0], across[:, :, :n] + across[:, :, n:] @ down

    def expected(self, starts: np.ndarray, moves: np.ndarray, emitted: np.ndarray) -> Tables:
        """The hierarchy's own expected counts, from the log likelihood's gradient in the flat model."""
        n = self.production
        (vertical, horizontal, end, _) = self.tables
        up = self._paths(end)
        down = self._paths(vertical)
        top = vertical * (self.parent == ROOT)
        into = np.concatenate([moves, moves @ down], axis=2)  # from a production state into any state
        crossed = horizontal * np.concatenate([into, up.transpose(0, 2, 1) @ into], axis=1)
        # How often each production state climbed to, or was reached from, each internal state.
        climbed = up * (into @ horizontal[:, n:].transpose(0, 2, 1))
        towards = horizontal[:, :n, n:] + up @ horizontal[:, n:, n:]
        reached = down * (moves.transpose(0, 2, 1) @ towards + starts[:, :, None] * top[:, None, n:])
        begun = top * np.concatenate([starts, (starts[:, None] @ down)[:, 0]], axis=1)

        def passed(paths: np.ndarray) -> np.ndarray:
            """How often such paths went through each state on their way."""
            through = (self._below[:n].T.astype(float) @ paths * self._below[n:]).sum(axis=2)
            return np.concatenate([paths.sum(axis=2), through], axis=1)

        return Tables(begun + passed(reached), crossed, passed(climbed), emitted)

    def to_min_sr(self) -> Hierarchy:
        """The same model with no loops on internal states."""
        vertical, horizontal, end = (table.copy() for table in self.tables[:3])
        # From the top down, since a loop pushed into a state's children may land on an internal child.
        for state in range(self.production, len(self.parent)):
            child = self.parent == state
            loop = horizontal[:, state, state, None].copy()
            horizontal += (end * child * loop)[:, :, None] * (vertical * child)[:, None]
            end[:, child] *= 1 - loop
            horizontal[:, state, state] = 0
            horizontal[:, state] = _share(horizontal[:, state], 1 - loop)
            end[:, state] = _share(end[:, state], 1 - loop[:, 0])
        return replace(self, tables=Tables(vertical, horizontal, end, self.tables.emission))

    def to_max_sr(self, share: float = 1.0) -> Hierarchy:
        """The same model, with `share` of the greatest possible loop on each internal state."""
        vertical, horizontal, end, emission = self.to_min_sr().tables
        for state in reversed(range(self.production, len(self.parent))):
            child = self.parent == state
            round_trip = (end * child)[:, :, None] * (vertical * child)[:, None]
            room = np.where(round_trip > 0, _share(horizontal, round_trip), np.inf).min(axis=(1, 2))
            odds = share * np.where(np.isfinite(room), room, 0)[:, None]
            horizontal = np.maximum(horizontal - round_trip * odds[:, :, None], 0)
            end[:, child] *= 1 + odds
            horizontal[:, state] /= 1 + odds
            end[:, state] /= 1 + odds[:, 0]
            horizontal[:, state, state] = (odds / (1 + odds))[:, 0]
        return replace(self, tables=Tables(vertical, horizontal, end, emission))
