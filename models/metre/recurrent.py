"""A gated recurrent unit (Cho et al. 2014) with a linear read-out, and its gradient through time."""

from typing import NamedTuple

import numpy as np

from .features import WIDTH
from .labels import OUTPUTS

HIDDEN = 128
_SHAPES = ((WIDTH, 3 * HIDDEN), (3 * HIDDEN,), (HIDDEN, 3 * HIDDEN), (HIDDEN, OUTPUTS), (OUTPUTS,))
_SIZES = [int(np.prod(shape)) for shape in _SHAPES]


class Step(NamedTuple):
    """The state after a note, and all that the gradient needs. Each is (..., HIDDEN)."""

    state: np.ndarray
    before: np.ndarray
    reset: np.ndarray
    keep: np.ndarray
    recalled: np.ndarray
    candidate: np.ndarray


class Recurrent:
    def __init__(self, weights: np.ndarray) -> None:
        self.weights = weights.astype(np.float32)
        parts = np.split(self.weights, np.cumsum(_SIZES)[:-1])
        self.entry, self.entry_bias, self.loop, self.exit, self.exit_bias = map(np.reshape, parts, _SHAPES)

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Recurrent":
        net = cls(rng.standard_normal(sum(_SIZES)))
        net.entry *= 0.15
        net.loop *= HIDDEN**-0.5
        net.exit *= 0.05
        net.entry_bias[:] = 0
        net.exit_bias[:] = 0
        return net

    def drive(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.entry + self.entry_bias

    def step(self, before: np.ndarray, drive: np.ndarray) -> Step:
        looped = before @ self.loop
        gates = 0.5 + 0.5 * np.tanh(0.5 * (drive[..., : 2 * HIDDEN] + looped[..., : 2 * HIDDEN]))
        reset = gates[..., :HIDDEN]
        keep = gates[..., HIDDEN:]
        recalled = looped[..., 2 * HIDDEN :]
        candidate = np.tanh(drive[..., 2 * HIDDEN :] + reset * recalled)
        return Step(candidate + keep * (before - candidate), before, reset, keep, recalled, candidate)

    def logits(self, state: np.ndarray) -> np.ndarray:
        return state @ self.exit + self.exit_bias

    def run(self, inputs: np.ndarray) -> list[Step]:
        """Over (notes, tunes, WIDTH), from silence."""
        state = np.zeros((inputs.shape[1], HIDDEN), np.float32)
        steps = []
        for drive in self.drive(_rows(inputs)).reshape(*inputs.shape[:2], -1):
            steps.append(self.step(state, drive))
            state = steps[-1].state
        return steps

    def gradient(self, inputs: np.ndarray, steps: list[Step], error: np.ndarray) -> np.ndarray:
        """Laid out as `weights`. `error` is the loss's gradient at the logits: (notes, tunes, OUTPUTS)."""
        at_states = (_rows(error) @ self.exit.T).reshape(*error.shape[:2], HIDDEN)
        at_drives = np.empty((*error.shape[:2], 3 * HIDDEN), np.float32)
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


def _rows(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, values.shape[-1])
