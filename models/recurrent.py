"""A gated recurrent unit (Cho et al. 2014) with a linear read-out, its gradient through time, and its training."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_HALF = np.array(0.5, np.float32)  # which numpy need not convert at each step
_RATE = 0.006
_DECAY = 0.05
_CLIP = 1.0  # the gradient's greatest length


class Size(NamedTuple):
    inputs: int
    hidden: int
    outputs: int

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        inputs, hidden, outputs = self
        return [(inputs, 3 * hidden), (3 * hidden,), (hidden, 3 * hidden), (hidden, outputs), (outputs,)]

    @property
    def ends(self) -> np.ndarray:
        """Of each of those among the weights."""
        return np.cumsum([np.prod(shape) for shape in self.shapes])


class Step(NamedTuple):
    """The state after an input, and all that the gradient needs. Each is (..., hidden)."""

    state: np.ndarray
    before: np.ndarray
    reset: np.ndarray
    keep: np.ndarray
    recalled: np.ndarray
    candidate: np.ndarray


class Recurrent:
    def __init__(self, size: Size, weights: np.ndarray) -> None:
        self.size = size
        self.weights = weights.astype(np.float32)
        parts = np.split(self.weights, size.ends[:-1])
        self.entry, self.entry_bias, self.loop, self.exit, self.exit_bias = map(np.reshape, parts, size.shapes)

    @classmethod
    def random(cls, size: Size, rng: np.random.Generator) -> Recurrent:
        net = cls(size, rng.standard_normal(size.ends[-1]))
        net.entry *= 0.15
        net.loop *= size.hidden**-0.5
        net.exit *= 0.05
        net.entry_bias[:] = 0
        net.exit_bias[:] = 0
        return net

    def drive(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.entry + self.entry_bias

    def step(self, before: np.ndarray, drive: np.ndarray) -> Step:
        hidden = self.size.hidden
        looped = before @ self.loop
        gates = _HALF + _HALF * np.tanh(_HALF * (drive + looped))
        reset = gates[..., :hidden]
        keep = gates[..., hidden : 2 * hidden]
        recalled = looped[..., 2 * hidden :]
        candidate = np.tanh(drive[..., 2 * hidden :] + reset * recalled)
        return Step(candidate + keep * (before - candidate), before, reset, keep, recalled, candidate)

    def logits(self, state: np.ndarray) -> np.ndarray:
        return state @ self.exit + self.exit_bias

    def run(self, inputs: np.ndarray) -> list[Step]:
        """Over (steps, sequences, inputs), from silence."""
        state = np.zeros((inputs.shape[1], self.size.hidden), np.float32)
        steps = []
        for drive in self.drive(_rows(inputs)).reshape(*inputs.shape[:2], -1):
            steps.append(self.step(state, drive))
            state = steps[-1].state
        return steps

    def gradient(self, inputs: np.ndarray, steps: list[Step], error: np.ndarray) -> np.ndarray:
        """Laid out as `weights`. `error` is the loss's gradient at the logits: (steps, sequences, outputs)."""
        at_states = (_rows(error) @ self.exit.T).reshape(*error.shape[:2], -1)
        at_drives = np.empty((*error.shape[:2], 3 * self.size.hidden), np.float32)
        at_loops = np.empty_like(at_drives)
        back = np.ascontiguousarray(self.loop.T)
        carried = np.zeros_like(at_states[0])
        for n, (_, before, reset, keep, recalled, candidate) in reversed(list(enumerate(steps))):
            at_state = at_states[n] + carried
            taken = at_state * (1 - keep)
            at_candidate = taken * (1 - candidate**2)
            at_recalled = at_candidate * reset
            at_gates = (at_recalled * recalled * (1 - reset), taken * (before - candidate) * keep)
            np.concatenate([*at_gates, at_candidate], axis=1, out=at_drives[n])
            np.concatenate([*at_gates, at_recalled], axis=1, out=at_loops[n])
            carried = at_state * keep + at_loops[n] @ back
        parts = (
            _rows(inputs).T @ _rows(at_drives),
            _rows(at_drives).sum(axis=0),
            np.concatenate([step.before for step in steps]).T @ _rows(at_loops),
            np.concatenate([step.state for step in steps]).T @ _rows(error),
            _rows(error).sum(axis=0),
        )
        return np.concatenate([part.ravel() for part in parts])

    def fit(self, gradient_at: Callable[[int], np.ndarray], updates: int) -> None:
        """AdamW, with a rate that warms up and then falls to nothing. Updates count from 1."""
        mean, square = np.zeros((2, len(self.weights)), np.float32)
        for update in range(1, updates + 1):
            gradient = gradient_at(update)
            gradient *= min(1, _CLIP / float(np.linalg.norm(gradient)))
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            rate = _RATE * min(update / (0.02 * updates), (updates + 1 - update) / (0.98 * updates))
            self.weights *= 1 - rate * _DECAY
            self.weights -= rate * (1 - 0.99**update) ** 0.5 / (1 - 0.9**update) * mean / (np.sqrt(square) + 1e-7)


def _rows(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, values.shape[-1])
