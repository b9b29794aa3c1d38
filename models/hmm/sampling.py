"""Drawing sequences from a flat input-output HMM, whole or a step at a time."""

from bisect import bisect_right

import numpy as np

from ...music import RipienoError
from .trellis import Chain


class Impossible(RipienoError):
    """The model gives what was asked no probability."""


def draw(weights: np.ndarray, rng: np.random.Generator) -> int:
    total = weights.cumsum()
    return int(total.searchsorted(rng.random() * total[-1], "right"))


def random_walk(chain: Chain, inputs: np.ndarray, rng: np.random.Generator, stop: int | None = None) -> np.ndarray:
    """Step forward blindly, as the thesis does. It ends early at the symbol `stop`, or in a dead end."""
    # Running totals as plain lists, made when first needed: numpy is slow for one number at a time.
    rows: dict[tuple[int, int, bool], list[float]] = {}

    def pick(u: int, state: int, emit: bool, chance: float) -> int | None:
        row = rows.get((u, state, emit))
        if row is None:
            table = chain.emission if emit else chain.moves
            row = rows[u, state, emit] = (chain.start[u] if state < 0 else table[u, state]).cumsum().tolist()
        return bisect_right(row, chance * row[-1]) if row[-1] > 0 else None

    outputs: list[int] = []
    state: int | None = -1
    for u, (first, second) in zip(inputs.tolist(), rng.random((len(inputs), 2)).tolist()):
        state = pick(u, state, False, first)
        symbol = None if state is None else pick(u, state, True, second)
        if state is None or symbol is None:
            break
        outputs.append(symbol)
        if symbol == stop:
            break
    return np.array(outputs, int)


def sample_given(chain: Chain, inputs: np.ndarray, allowed: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An exact draw from the sequences that `allowed` (steps, symbols) permits, or weighs."""
    steps = inputs.tolist()
    ahead = np.empty((len(steps), chain.start.shape[1]))  # the chance of all that must follow, by state
    message = np.ones(chain.start.shape[1])
    for t in reversed(range(len(steps))):
        message = message * (chain.emission[steps[t]] @ allowed[t])
        ahead[t] = message / (message.max() or 1)
        message = chain.moves[steps[t]] @ ahead[t]
    outputs = np.empty(len(steps), int)
    state = -1
    for t, u in enumerate(steps):
        weights = (chain.moves[u, state] if t else chain.start[u]) * ahead[t]
        if not weights.any():
            raise Impossible("the model cannot produce a sequence that fits: try it with smoothing")
        state = draw(weights, rng)
        outputs[t] = draw(chain.emission[u, state] * allowed[t], rng)
    return outputs


class Filter:
    """A belief about the state, kept up a step at a time. What it has never seen cannot stop it."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.belief: np.ndarray | None = None

    def _joint(self, u: int, allowed: np.ndarray) -> np.ndarray:
        """(states, symbols). It backs off: first forgetting the past, then the input, then the model."""
        chain = self.chain
        prior = chain.start[u] if self.belief is None else self.belief @ chain.moves[u]
        joint = prior[:, None] * chain.emission[u] * allowed
        if not joint.any():
            joint = chain.emission[u] * allowed
        if not joint.any():
            joint = chain.emission.sum(axis=0) * allowed
        return joint if joint.any() else np.ones_like(joint) * allowed

    def predict(self, u: int = 0) -> np.ndarray:
        """The chance of each symbol at the next step."""
        chance = self._joint(u, np.ones(self.chain.emission.shape[2])).sum(axis=0)
        return chance / chance.sum()

    def step(self, u: int, allowed: np.ndarray, rng: np.random.Generator) -> int:
        """Draw one of the allowed symbols, and believe it. Allow just one to observe it."""
        joint = self._joint(u, allowed)
        symbol = draw(joint.sum(axis=0), rng)
        self.belief = joint[:, symbol] / joint[:, symbol].sum()
        return symbol
