"""Forward-backward and Viterbi on a flat input-output HMM, for many sequences at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_NARROW = 8  # with no more states than this for each symbol, only those states are visited


class Chain(NamedTuple):
    start: np.ndarray  # (inputs, states)
    moves: np.ndarray  # (inputs, states, states)
    emission: np.ndarray  # (inputs, states, symbols)


class Packed:
    """Sequences laid out step by step, longest first, so that each step is one block of rows."""

    def __init__(self, outputs: Sequence[np.ndarray], inputs: Sequence[np.ndarray]) -> None:
        self.lengths = np.array([len(sequence) for sequence in outputs])
        rank = np.argsort(np.argsort(-self.lengths, kind="stable"))
        self.widths = len(outputs) - np.cumsum(np.bincount(self.lengths))[:-1]
        offsets = np.cumsum(self.widths) - self.widths
        self.starts = np.cumsum(self.lengths) - self.lengths
        step = np.arange(self.lengths.sum()) - np.repeat(self.starts, self.lengths)
        self.rows = offsets[step] + np.repeat(rank, self.lengths)  # of each symbol, in the order given
        self.outputs, self.inputs = np.empty((2, len(step)), np.intp)
        self.outputs[self.rows] = np.concatenate(outputs)
        self.inputs[self.rows] = np.concatenate(inputs)
        self.first = len(outputs)
        self._buffers: dict[tuple[str, int], np.ndarray] = {}
        self.previous = np.arange(self.first, len(step)) - np.repeat(self.widths[:-1], self.widths[1:])
        # For each step after the first: its rows, and the same sequences' rows a step earlier.
        blocks = zip(offsets[:-1].tolist(), offsets[1:].tolist(), self.widths[1:].tolist())
        self.steps = [(slice(before, before + n), slice(at, at + n)) for before, at, n in blocks]

    def buffer(self, name: str, width: int) -> np.ndarray:
        """(rows, width), kept from one EM step to the next: fresh memory costs more than the arithmetic."""
        if (name, width) not in self._buffers:
            self._buffers[name, width] = np.empty((len(self.rows), width))
        return self._buffers[name, width]

    def each(self, values: np.ndarray) -> np.ndarray:
        """The sum over each sequence."""
        return np.add.reduceat(values[self.rows], self.starts)


class Trellis:
    def __init__(self, chain: Chain, data: Packed) -> None:
        self.chain = chain
        self.data = data
        inputs, states, symbols = chain.emission.shape
        emits = (chain.emission > 0).any(axis=0).T
        width = max(int(emits.sum(axis=1).max()), 1)
        u = data.inputs
        first = data.first
        self.visited: np.ndarray | None = None  # (rows, width): the state that each column stands for
        if width <= _NARROW and (width < states or inputs > 1):
            visited = self.visited = np.argsort(~emits, axis=1, kind="stable")[data.outputs, :width]
            self.fit = chain.emission[u[:, None], visited, data.outputs[:, None]]
            self.start = chain.start[u[:first, None], visited[:first]]
            origin = (u[first:, None] * states + visited[data.previous]) * states
            self._cells = origin[:, :, None] + visited[first:, None]
            self._moves = np.concatenate([np.zeros((first, width, width)), chain.moves.take(self._cells)])
        else:
            by_symbol = chain.emission.transpose(0, 2, 1).reshape(-1, states)
            self.fit = by_symbol.take(u * symbols + data.outputs, 0, data.buffer("fit", states), "clip")
            self.start = chain.start[u[:first]]
        self.shared = chain.moves[0] if self.visited is None and inputs == 1 else None

    def moves(self, rows: slice) -> np.ndarray:
        """Into these rows: (rows, from, to)."""
        return self.chain.moves[self.data.inputs[rows]] if self.visited is None else self._moves[rows]

    def forward(self) -> tuple[np.ndarray, np.ndarray]:
        """The belief after each row, and the chance of each row's symbol given those before it."""
        fit = self.fit
        shared = self.shared
        first = self.data.first
        alpha = self.data.buffer("alpha", fit.shape[1])
        scale = np.empty((len(fit), 1))
        ones = np.ones((fit.shape[1], 1))
        with np.errstate(invalid="ignore"):  # an impossible sequence goes on as NaN, and touches no other
            alpha[:first] = self.start * fit[:first]
            alpha[:first] /= np.dot(alpha[:first], ones, out=scale[:first])
            for before, rows in self.data.steps:
                now = alpha[rows]
                if shared is None:
                    np.einsum("bi,bij->bj", alpha[before], self.moves(rows), out=now)
                else:
                    np.dot(alpha[before], shared, out=now)
                now *= fit[rows]
                now /= np.dot(now, ones, out=scale[rows])
        return alpha, np.nan_to_num(scale[:, 0], copy=False)

    def gradients(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each sequence's log likelihood, its gradient in start and moves, and the emission counts."""
        data = self.data
        (inputs, states, symbols) = self.chain.emission.shape
        alpha, scale = self.forward()
        likelihood = data.each(log(scale))
        if not scale.all():
            lost = data.rows[np.repeat(np.isinf(likelihood), data.lengths)]
            alpha[lost] = 0
            scale[lost] = np.inf
        # A state that the past rules out gets no message, which might otherwise grow without bound.
        message, beta, origin = (data.buffer(name, alpha.shape[1]) for name in ("message", "beta", "origin"))
        np.divide(self.fit, scale[:, None], out=message)
        message[alpha == 0] = 0
        beta[data.rows[data.starts + data.lengths - 1]] = 1
        back = None if self.shared is None else self.shared.T.copy()
        for before, rows in reversed(data.steps):
            now = message[rows]
            now *= beta[rows]
            if back is None:
                np.einsum("bij,bj->bi", self.moves(rows), now, out=beta[before])
            else:
                np.dot(now, back, out=beta[before])
        first = data.first
        u = data.inputs
        message[:first] *= beta[:first]
        origin = alpha.take(data.previous, 0, origin[first:], "clip")
        arrival = message[first:]
        beta *= alpha
        if self.visited is not None:
            visited = self.visited
            moves = _tally(self._cells, origin[:, :, None] * arrival[:, None], self.chain.moves.shape)
        else:
            visited = np.arange(states)
            groups = [slice(None)] if inputs == 1 else [u[first:] == symbol for symbol in range(inputs)]
            moves = np.array([origin[rows].T @ arrival[rows] for rows in groups])
        starts = _tally(
            u[:first, None] * states + (visited[:first] if visited.ndim > 1 else visited),
            message[:first],
            (inputs, states),
        )
        cells = data.buffer("origin", alpha.shape[1]).view(np.int64)  # which has served its turn
        np.add((u * symbols + data.outputs)[:, None] * states, visited, out=cells)
        emitted = _tally(cells, beta, (inputs * symbols, states))
        return likelihood, starts, moves, emitted.reshape(inputs, symbols, states).transpose(0, 2, 1)

    def viterbi(self) -> tuple[np.ndarray, np.ndarray]:
        """The log probability of the best path to each row and column, and the best path's state for each row."""
        data = self.data
        best = log(self.fit)
        best[: data.first] += log(self.start)
        shared = None if self.shared is None else log(self.shared)
        for before, rows in data.steps:
            if shared is None:
                best[rows] += (best[before, :, None] + log(self.moves(rows))).max(axis=1)
            else:
                best[rows] += _best_moves(best[before], shared)
        # No pointers are kept: going back, one column of moves is enough to find each again.
        path = np.empty(len(best), np.intp)
        last = data.rows[data.starts + data.lengths - 1]
        path[last] = best[last].argmax(axis=1)
        into = None if shared is None else shared.T.copy()
        for before, rows in reversed(data.steps):
            to = path[rows]
            moves = log(self.moves(rows)[np.arange(len(to)), :, to]) if into is None else into.take(to, 0)
            moves += best[before]
            moves.argmax(axis=1, out=path[before])
        return best, path if self.visited is None else self.visited[np.arange(len(path)), path]


def _best_moves(best: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """(rows, to): the greatest `best[row, state] + moves[state, to]`."""
    if best.size < 512:
        return (best[:, :, None] + moves).max(axis=1)
    best = best.T.copy()  # so that each sum runs along the rows, and stays in the cache
    found = best[0] + moves[0, :, None]
    trial = np.empty_like(found)
    for state in range(1, len(best)):
        np.maximum(found, np.add(best[state], moves[state, :, None], out=trial), out=found)
    return found.T


def log(chance: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(chance)


def _tally(cells: np.ndarray, weights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.bincount(cells.ravel(), weights.ravel(), int(np.prod(shape))).reshape(shape)
