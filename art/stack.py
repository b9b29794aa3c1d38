"""The hierarchy of Smith and Garnett 2012: each layer codes the categories of the one below."""

from collections.abc import Sequence

import numpy as np

from .code import NOTE_CELLS, PITCHES, RAISED, SILENCE
from .layer import NoveltyLayer, Tuning

WEIGHTINGS = ("feedforward", "fixed", "policy")
TUNINGS = (Tuning(14.0, 0.15, 5.0, 192), Tuning(4.0, 0.15, 1.5, 128), Tuning(4.0, 0.15, 1.5, 96))
_USUAL_ALPHA = 1 / 3
_MEAN_RATE = 0.05  # at which the running mean follows the top layer's reward
_TREND_RATE = 0.3  # at which the trend follows that reward's distance from its mean

# The `policy` weighting frees the note layer as the top layer's reward falls.
_TREND_GAIN = 2
_LOW_REWARD = 0.1
_STALL_GAIN = 5
_LEAST_ALPHA = 0.1
_MOST_ALPHA = 0.9


class Stack:
    """Layers run from the notes upward.

    `alphas[i]` is layer i's own share, against all those above it.
    """

    def __init__(self, tunings: Sequence[Tuning] = TUNINGS, weighting: str = "feedforward") -> None:
        sizes = [NOTE_CELLS, *(tuning.capacity for tuning in tunings)]
        self.layers = [NoveltyLayer(cells, tuning) for cells, tuning in zip(sizes, tunings)]
        self._cells = [np.eye(size, dtype=np.float32) for size in sizes[1:]]
        self.weighting = weighting
        self.last = PITCHES // 2  # the last candidate that was not a rest
        self.rewards = [0.0] * len(tunings)  # of the last note, by layer
        self.alphas = [_USUAL_ALPHA] * (len(tunings) - 1) + [1.0]
        self.categories = [0] * len(tunings)  # of the last note, by layer
        self.trend = 0.0  # of the top layer's reward
        self._mean_reward = 0.0
        self._tried: tuple[np.ndarray, list[np.ndarray]] | None = None

    def _try(self) -> tuple[np.ndarray, list[np.ndarray]]:
        """The rewards (layers, candidates), and each layer's blended with those above it."""
        if self._tried is None:
            raised = RAISED[self.last]
            rewards = []
            for layer, cells in zip(self.layers, self._cells):
                gained, categories = layer.attempt(raised)
                raised = cells[categories]
                rewards.append(gained)
            blended = [rewards[-1]]  # equations 4 and 5, from the top down
            for own, alpha in zip(rewards[-2::-1], self.alphas[-2::-1]):
                blended.insert(0, alpha * own + (1 - alpha) * blended[0])
            self._tried = np.array(rewards), blended
        return self._tried

    def values(self) -> np.ndarray:
        """What the layers together would gain from each of the 48 pitches, and from a rest."""
        return self._try()[1][0]

    def learn(self, candidate: int) -> None:
        """Pass one note, as `candidate_of` numbers it, up through the layers."""
        rewards, blended = self._try()
        self.rewards = rewards[:, candidate].tolist()
        self._tried = None
        raised = RAISED[self.last, candidate]
        for n, layer in enumerate(self.layers):
            self.categories[n], new = layer.learn(raised)
            raised = self._cells[n][self.categories[n]]
            if new and n + 1 < len(self.layers):
                self.layers[n + 1].art.clear_cell(self.categories[n])
        if candidate != SILENCE:
            self.last = candidate
        self._mean_reward += _MEAN_RATE * (self.rewards[-1] - self._mean_reward)
        self.trend += _TREND_RATE * (self.rewards[-1] - self._mean_reward - self.trend)
        self._reweigh(blended)

    def _reweigh(self, blended: list[np.ndarray]) -> None:
        for n in range(len(self.layers) - 1):
            if self.weighting == "feedforward":
                # Equation 6. The less the weights allow on average, the freer the lower layer
                # becomes.
                self.alphas[n] = 1 - float(blended[n].mean())
            elif self.weighting == "policy" and n == 0:
                # A reward that has fallen to nothing can fall no more, so a low one counts too.
                stalled = max(_LOW_REWARD - self._mean_reward, 0) * _STALL_GAIN
                alpha = _USUAL_ALPHA - _TREND_GAIN * self.trend + stalled
                self.alphas[n] = min(max(alpha, _LEAST_ALPHA), _MOST_ALPHA)
            else:
                self.alphas[n] = _USUAL_ALPHA
