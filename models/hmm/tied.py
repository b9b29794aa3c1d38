"""Filtering and smoothing in a hierarchy that is too large to flatten, since its lowest levels are tied.

The upper levels are a small `Hierarchy`, flattened. Each of its production states is a branch, and branches come
in groups of copies, such as the twelve keys of a mode. Under every branch stand an outer and an inner level, whose
tables a group shares. These levels are the axes of arrays, so that a move is a product of small matrices.

Only the likeliest branches are open, which is to say that their inner state is followed. In the others it is drawn
afresh at each step, so that they are cheap, and can still earn their way back. With all open, inference is exact.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

_FLOOR = 1e-15  # no state is ever ruled out, and 32-bit products stay clear of the slow subnormal numbers
_TINY = 1e-30
_BLOCK = 512  # steps whose beliefs are kept at once


class Belief(NamedTuple):
    """Chances of states; or, going backward, the chance of what follows each state."""

    outer: np.ndarray  # (branches, outer)
    open: np.ndarray  # (open): branches, in order
    inner: np.ndarray  # (open, outer, inner)


class Evidence(NamedTuple):
    """The likelihood of one step's output, as two factors."""

    outer: np.ndarray  # (branches, outer)
    inner: np.ndarray  # (branches, inner)


class Moves(NamedTuple):
    """The inner level's moves under one input, given the outer state that the step has come to.

    From a to b the chance is `stay[a] * (a == b) + leave[a] * across[a, b] * arrive[b]`.
    """

    rates: np.ndarray  # (groups, 3, outer, inner): stay, leave and arrive
    across: np.ndarray  # (groups, inner, inner)
    crosses: bool  # whether the levels above move too


def _totals(array: np.ndarray) -> np.ndarray:
    """The sum along the last axis. A product is several times quicker than `sum` when that axis is short."""
    return array @ np.ones(array.shape[-1], array.dtype)


class TiedModel:
    def __init__(
        self,
        upper: np.ndarray,  # (branches, branches): the upper levels' flat moves
        horizontal: np.ndarray,  # (groups, outer, outer): with `end`, each row sums to 1
        end: np.ndarray,  # (groups, outer): both tied levels end, and the upper levels move
        outer_vertical: np.ndarray,  # (groups, outer)
        inner_vertical: np.ndarray,  # (groups, inner)
        *,
        fair: bool = False,
    ) -> None:
        """If `fair`, an open branch's total is kept to what it would be if closed.

        The inner level's moves then say nothing of the upper levels, and a branch gains nothing by being open.
        """
        self._fair = fair
        groups, outer = end.shape
        self.group = np.arange(len(upper)) // (len(upper) // groups)  # (branches)
        self._upper = upper
        self._horizontal = horizontal
        self._by_group = (groups, -1, outer)
        # By branch, since indexing costs more than these few copies.
        self._end = end[self.group]
        self._outer_vertical = outer_vertical[self.group]
        self._inner_vertical = inner_vertical[self.group]

    def forward(self, belief: Belief, moves: Moves) -> Belief:
        """The belief a step later."""
        outer, branches, inner = belief
        groups = self.group[branches]
        if moves.crosses:
            inner = self._horizontal.take(groups, 0).transpose(0, 2, 1) @ inner
        stay, leave, arrive = moves.rates.take(groups, 0).swapaxes(0, 1)
        inner = inner * stay + (inner * leave) @ moves.across.take(groups, 0) * arrive
        if moves.crosses:
            entered = (_totals(outer * self._end) @ self._upper)[:, None] * self._outer_vertical
            outer = (outer.reshape(self._by_group) @ self._horizontal).reshape(outer.shape) + entered
            inner += self._afresh(entered, branches)
        return Belief(outer, branches, inner)

    def _afresh(self, outer: np.ndarray, branches: np.ndarray) -> np.ndarray:
        return outer.take(branches, 0)[:, :, None] * self._inner_vertical.take(branches, 0)[:, None]

    def observe(self, belief: Belief, evidence: Evidence, beam: int) -> tuple[Belief, np.ndarray]:
        """The belief once an output is seen, with the `beam` likeliest branches open.

        With it come the factors (open, 1) that fairness has put on their evidence.
        """
        outer = belief.outer * evidence.outer * np.vecdot(evidence.inner, self._inner_vertical)[:, None]
        afresh = _totals(outer)
        branches = np.sort(afresh.argsort(kind="stable")[-beam:])
        inner = _carried(belief, branches, self._afresh(belief.outer, branches))
        inner *= evidence.inner.take(branches, 0)[:, None]
        weights = evidence.outer.take(branches, 0)
        followed = _totals(inner) * weights
        handicaps = ((afresh.take(branches) + _TINY) / (_totals(followed) + _TINY))[:, None] ** self._fair
        outer[branches] = followed * handicaps
        scale = 1 / outer.sum()
        inner *= (weights * handicaps * scale)[:, :, None]
        return Belief(outer * scale + _FLOOR * inner.shape[2], branches, inner + _FLOOR), handicaps

    def by_branch(self, belief: Belief) -> np.ndarray:
        """(branches, inner): a belief without its outer level."""
        found = _totals(belief.outer)[:, None] * self._inner_vertical
        found[belief.open] = np.add.reduce(belief.inner, 1)
        return found

    def _backward(self, message: Belief, evidence: Evidence, moves: Moves, branches: np.ndarray) -> Belief:
        """The message a step earlier, when `branches` were open. Its `outer` is for a state drawn afresh."""
        inner = message.inner * evidence.inner[message.open, None] * evidence.outer[message.open, :, None]
        outer = message.outer * evidence.outer * np.vecdot(evidence.inner, self._inner_vertical)[:, None]
        outer[message.open] = np.vecdot(inner, self._inner_vertical[message.open, None])
        closed = np.repeat(outer[branches, :, None], inner.shape[2], axis=2)
        inner = _carried(Belief(outer, message.open, inner), branches, closed)
        entering = outer.copy()
        entering[branches] = np.vecdot(inner, self._inner_vertical[branches, None])
        groups = self.group[branches]
        stay, leave, arrive = moves.rates.take(groups, 0).swapaxes(0, 1)
        inner = inner * stay + (inner * arrive) @ moves.across.take(groups, 0).transpose(0, 2, 1) * leave
        if moves.crosses:
            ended = (self._upper @ np.vecdot(entering, self._outer_vertical))[:, None] * self._end
            outer = (outer.reshape(self._by_group) @ self._horizontal.transpose(0, 2, 1)).reshape(outer.shape) + ended
            inner = self._horizontal.take(groups, 0) @ inner + ended[branches, :, None]
        scale = 1 / max(outer.max(), inner.max())
        return Belief(outer * scale + _FLOOR, branches, inner * scale + _FLOOR)

    def smoothed(
        self, start: Belief, steps: int, moves: Callable[[int], Moves], evidence: Callable[[int], Evidence], beam: int
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """From the last step to the first: its chances (branches, outer) and (branches, inner), given every output.

        `start` is the belief at step 0 before its output, and `moves(t)` leads into step t. A long sequence is
        filtered twice, so that only one block of beliefs is held at a time.
        """

        def filtered(first: int, belief: Belief) -> Iterator[tuple[Belief, Evidence]]:
            for step in range(first, min(first + _BLOCK, steps)):
                seen = evidence(step)
                belief, handicaps = self.observe(self.forward(belief, moves(step)) if step else belief, seen, beam)
                outer = seen.outer.copy()
                outer[belief.open] *= handicaps
                yield belief, Evidence(outer, seen.inner)

        firsts = range(0, steps, _BLOCK)
        checkpoints = [start]
        for first in firsts[:-1]:
            checkpoints.append(deque(filtered(first, checkpoints[-1]), 1)[0][0])
        later: tuple[Belief, Evidence] | None = None
        for first, before in zip(reversed(firsts), reversed(checkpoints)):
            block = list(filtered(first, before))
            for step in reversed(range(first, first + len(block))):
                belief, seen = block.pop()
                if later is None:
                    message = Belief(np.ones_like(belief.outer), belief.open, np.ones_like(belief.inner))
                else:
                    message = self._backward(*later, moves(step + 1), belief.open)
                later = message, seen
                yield step, *self._combined(belief, message, seen)

    def _combined(self, belief: Belief, message: Belief, seen: Evidence) -> tuple[np.ndarray, np.ndarray]:
        joint = belief.inner * message.inner
        outer = belief.outer * message.outer
        outer[belief.open] = _totals(joint)
        inner = self._inner_vertical * seen.inner
        inner *= (_totals(outer) / _totals(inner))[:, None]
        inner[belief.open] = np.add.reduce(joint, 1)
        total = outer.sum()
        return outer / total, inner / total


def _carried(belief: Belief, branches: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """`otherwise` (branches, outer, inner), overwritten for the branches that are open in the belief."""
    at = belief.open.searchsorted(branches)
    kept = belief.open.take(at, mode="clip") == branches
    otherwise[kept] = belief.inner[at[kept]]
    return otherwise
