"""Hierarchical HMMs and hierarchical input-output HMMs: fit, score, decode, sample."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ...music import RipienoError
from .hierarchy import Hierarchy, Shape, Tables
from .long import LONG, long_path, long_score
from .sampling import Filter, Impossible, random_walk, sample_given
from .trellis import Chain, Packed, Trellis, log

Sequences = Sequence[ArrayLike]
Seed = int | np.random.Generator | None


def _symbols(sequences: Sequences, count: int, what: str) -> list[np.ndarray]:
    arrays = [np.asarray(sequence) for sequence in sequences]
    if not arrays or any(a.ndim != 1 or a.dtype.kind not in "iu" or not len(a) for a in arrays):
        raise RipienoError(f"{what} must be a list of non-empty sequences of whole numbers")
    joined = np.concatenate(arrays)
    if not 0 <= joined.min() <= joined.max() < count:
        raise RipienoError(f"{what} must be symbols from 0 to {count - 1}")
    return arrays


class HHMM:
    """A model over whole-number symbols. Methods that take `inputs` need them if it has several."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self.hierarchy = hierarchy
        self.history: list[float] = []  # the log likelihood before each EM step
        self.counts: Tables | None = None  # expected in the last EM step

    @classmethod
    def random(cls, shape: Shape, symbols: int, inputs: int = 1, seed: Seed = None) -> HHMM:
        """`shape` is nested lists (see `parents_of`). Random, since EM cannot part identical states."""
        even = Hierarchy.uniform(shape, symbols, inputs)
        rng = np.random.default_rng(seed)
        return cls(even.with_counts(Tables(*(t * (0.05 + rng.random(t.shape)) for t in even.tables))))

    @cached_property
    def chain(self) -> Chain:
        """The flat model that gives every sequence the same probability."""
        return Chain(*self.hierarchy.flatten(), self.hierarchy.tables.emission)

    def _checked(self, sequences: Sequences, inputs: Sequences | None) -> tuple[list[np.ndarray], list[np.ndarray]]:
        kinds, _, symbols = self.hierarchy.tables.emission.shape
        outputs = _symbols(sequences, symbols, "sequences")
        if inputs is None:
            if kinds > 1:
                raise RipienoError("this model needs an input sequence for each sequence")
            return outputs, [np.zeros(len(o), int) for o in outputs]
        given = _symbols(inputs, kinds, "inputs")
        if [len(u) for u in given] != [len(o) for o in outputs]:
            raise RipienoError("each input sequence must be as long as its sequence")
        return outputs, given

    def fit(
        self,
        sequences: Sequences,
        inputs: Sequences | None = None,
        *,
        iterations: int = 50,
        tolerance: float = 1e-4,
        smoothing: float = 0.0,
    ) -> HHMM:
        """EM, until a step gains less than `tolerance` nats a symbol; then Lidstone smoothing.

        Sequences that the starting model cannot produce are left out.
        """
        data = Packed(*self._checked(sequences, inputs))
        structure = self.hierarchy
        self.history = []
        for step in range(iterations):
            each, *gradients = Trellis(self.chain, data).gradients()
            if np.isinf(each).all():
                raise Impossible("the model's structure cannot produce any of these sequences")
            self.history.append(float(each[np.isfinite(each)].sum()))
            self.counts = self.hierarchy.expected(*gradients)
            done = step == iterations - 1 or (step and self.history[-1] - self.history[-2] < tolerance * len(data.rows))
            self.hierarchy = structure.with_counts(self.counts, smoothing if done else 0.0)
            vars(self).pop("_no_dead_end", None)
            del self.chain
            if done:
                break
        return self

    def score_each(self, sequences: Sequences, inputs: Sequences | None = None) -> np.ndarray:
        """Each sequence's log likelihood, in nats; minus infinity for one that the model rejects."""
        outputs, given = self._checked(sequences, inputs)
        found = [long_score(self.chain, o, u) if len(o) > LONG else None for o, u in zip(outputs, given)]
        scores = np.array(found, float)
        if rest := [i for i, value in enumerate(found) if value is None]:
            data = Packed([outputs[i] for i in rest], [given[i] for i in rest])
            scores[rest] = data.each(log(Trellis(self.chain, data).forward()[1]))
        return scores

    def score(self, sequences: Sequences, inputs: Sequences | None = None) -> float:
        return float(self.score_each(sequences, inputs).sum())

    def cross_entropy(self, sequences: Sequences, inputs: Sequences | None = None) -> float:
        """Bits a symbol."""
        return -self.score(sequences, inputs) / float(np.log(2)) / sum(np.size(s) for s in sequences)

    def decode(self, sequences: Sequences, inputs: Sequences | None = None) -> tuple[float, list[np.ndarray]]:
        """The likeliest production states for each sequence, and their total log probability."""
        (outputs, given) = self._checked(sequences, inputs)
        (start, moves, emission) = self.chain
        found = [long_path(self.chain, o, u) if len(o) > LONG else None for o, u in zip(outputs, given)]
        if rest := [i for i, path in enumerate(found) if path is None]:
            data = Packed([outputs[i] for i in rest], [given[i] for i in rest])
            for i, path in zip(rest, np.split(Trellis(self.chain, data).viterbi()[1][data.rows], data.starts[1:])):
                found[i] = path
        paths = [path for path in found if path is not None]
        states = np.concatenate(paths)
        u = np.concatenate(given)
        firsts = np.cumsum([0, *map(len, paths[:-1])])
        steps = moves[u, np.roll(states, 1), states]
        steps[firsts] = start[u[firsts], states[firsts]]
        return float(log(steps * emission[u, states, np.concatenate(outputs)]).sum()), paths

    def _steps(self, steps: int | ArrayLike) -> np.ndarray:
        if isinstance(steps, int):
            return self._checked([np.zeros(steps, int)], None)[1][0]
        return _symbols([steps], len(self.chain.start), "inputs")[0]

    def sample(self, steps: int | ArrayLike, *, allowed: ArrayLike | None = None, seed: Seed = None) -> np.ndarray:
        """An exact draw. `steps` is a length or an input sequence; `allowed` (steps, symbols) constrains it."""
        inputs = self._steps(steps)
        chain = self.chain
        rng = np.random.default_rng(seed)
        shape = (len(inputs), chain.emission.shape[2])
        if allowed is None and self._no_dead_end:
            return random_walk(chain, inputs, rng)
        weights = np.ones(shape) if allowed is None else np.asarray(allowed, float)
        if weights.shape != shape:
            raise RipienoError(f"allowed must have the shape (steps, symbols), here {shape}")
        return sample_given(chain, inputs, weights, rng)

    @cached_property
    def _no_dead_end(self) -> bool:
        return all(np.abs(table.sum(axis=-1) - 1).max() < 1e-9 for table in self.chain)

    def walk(self, steps: int | ArrayLike, *, stop: int | None = None, seed: Seed = None) -> np.ndarray:
        """The thesis's random walk, which looks nowhere ahead. It ends early at `stop` or in a dead end."""
        return random_walk(self.chain, self._steps(steps), np.random.default_rng(seed), stop)

    def filter(self) -> Filter:
        return Filter(self.chain)
