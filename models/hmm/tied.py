"""Filtering and smoothing in a hierarchy that is too large to flatten, since its lowest levels are tied.

The upper levels are a small `Hierarchy`, flattened. Its production states come in groups of copies, such as the
twelve keys of a mode. Under each of them stand an outer and an inner level, whose tables a group's copies share.
A belief is an array (groups, outer, copies, inner), so that a level's move is one product of small matrices.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

_FLOOR = 1e-15  # no state is ever ruled out, and 32-bit products stay clear of the slow subnormal numbers
_BLOCK = 256  # steps whose beliefs are kept at once


class Crossing(NamedTuple):
    """The part of a step in which the outer level moves on, or ends and lets the upper levels move."""

    outer: np.ndarray  # (groups, outer, outer): with `end`, each row sums to 1
    end: np.ndarray  # (groups, outer)
    upper: np.ndarray  # (groups * copies, groups * copies): the upper levels' flat moves
    outer_vertical: np.ndarray  # (groups, outer): where the outer level starts again
    inner_vertical: np.ndarray  # (groups, inner)


class Evidence(NamedTuple):
    """The likelihood of one step's output, as two factors."""

    inner: np.ndarray  # (groups, copies, inner)
    outer: np.ndarray  # (groups, outer, copies)


class TiedMoves(NamedTuple):
    """A step under one input. The inner level moves by the outer state that it has just come to."""

    inner: np.ndarray  # (groups, outer, inner, inner)
    crossing: Crossing | None = None

    def forward(self, belief: np.ndarray) -> np.ndarray:
        """The belief a step later."""
        cross = self.crossing
        if cross is None:
            return belief @ self.inner
        groups, outer, copies, _ = belief.shape
        rows = belief.reshape(groups, outer, -1)
        moved = (cross.outer.transpose(0, 2, 1) @ rows).reshape(belief.shape) @ self.inner
        ended = _totals((cross.end[:, None] @ rows).reshape(groups, copies, -1))
        entered = (ended.ravel() @ cross.upper).reshape(groups, copies, 1) * cross.inner_vertical[:, None]
        moved += cross.outer_vertical[:, :, None, None] * entered[:, None]
        return moved

    def backward(self, message: np.ndarray) -> np.ndarray:
        """From the chance of what follows each state, the same a step earlier."""
        moved = message @ self.inner.transpose(0, 1, 3, 2)
        cross = self.crossing
        if cross is None:
            return moved
        groups, outer, copies, _ = message.shape
        moved = (cross.outer @ moved.reshape(groups, outer, -1)).reshape(message.shape)
        entered = (cross.outer_vertical[:, None] @ message.reshape(groups, outer, -1)).reshape(groups, copies, -1)
        ended = cross.upper @ (entered @ cross.inner_vertical[:, :, None]).ravel()
        moved += cross.end[:, :, None, None] * ended.reshape(groups, 1, copies, 1)
        return moved


def _totals(array: np.ndarray) -> np.ndarray:
    """The sum along the last axis. A product is several times quicker than `sum` when that axis is short."""
    width = array.shape[-1]
    return (array.reshape(-1, width) @ np.ones(width, array.dtype)).reshape(array.shape[:-1])


def observe(belief: np.ndarray, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """The belief once an output is seen, and its sum over the inner level: (groups, outer, copies)."""
    joint = belief * evidence.inner[:, None]
    mass = _totals(joint) * evidence.outer
    total = mass.sum()
    joint *= (evidence.outer / total)[..., None]
    joint += _FLOOR
    return joint, mass / total


def smoothed(
    start: np.ndarray,
    steps: int,
    moves: Callable[[int], TiedMoves],
    evidence: Callable[[int], Evidence],
) -> Iterator[tuple[int, np.ndarray]]:
    """Each step and its belief given the whole sequence, from the last step to the first.

    `start` is the belief at step 0 before its output, and `moves(t)` leads into step t. A long sequence is
    filtered twice, so that only one block of beliefs is held at a time.
    """

    def filtered(first: int, before: np.ndarray) -> Iterator[tuple[np.ndarray, Evidence]]:
        belief = before
        for step in range(first, min(first + _BLOCK, steps)):
            seen = evidence(step)
            belief, _ = observe(moves(step).forward(belief) if step else start, seen)
            yield belief, seen

    firsts = range(0, steps, _BLOCK)
    checkpoints = [start]
    for first in firsts[:-1]:
        belief = start
        for belief, _ in filtered(first, checkpoints[-1]):  # noqa: B007
            pass
        checkpoints.append(belief)
    message = np.ones_like(start)
    for first, before in zip(reversed(firsts), reversed(checkpoints)):
        block = list(filtered(first, before))
        for step in reversed(range(first, first + len(block))):
            belief, seen = block.pop()
            belief = belief * message
            belief /= belief.sum()
            yield step, belief
            if step:
                message = moves(step).backward(observe(message, seen)[0])
