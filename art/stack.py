"""The hierarchy of Smith and Garnett 2012: each layer codes the categories of the one below."""

from collections.abc import Sequence

import numpy as np

from .code import NOTE_GROUPS, PITCHES, RAISED, SILENCE, Code, Group
from .layer import NoveltyLayer, Tuning

WEIGHTINGS = ("feedforward", "fixed", "policy")
# The note layer likes a near variation of the last two or three notes. Those above like what they have half forgotten.
TUNINGS = (
    Tuning(tolerance=1.0, rate=0.3, ideal=1.25, capacity=192),
    Tuning(tolerance=0.55, rate=0.6, ideal=0.65, capacity=192, fade=0.45, ripe=56),
    Tuning(tolerance=0.7, rate=0.7, ideal=0.55, capacity=192, fade=0.5, ripe=104),
)
_USUAL_ALPHA = 1 / 3
_LEAST_ALPHA = 0.1
_MOST_ALPHA = 0.9
_MEAN_RATE = 0.05  # at which the running mean follows the top layer's reward
_TREND_RATE = 0.3  # at which the trend follows that reward's distance from its mean
_SAY = 0.65  # that the layers above have under `feedforward`, for each candidate's worth of reward that is on offer

# The `policy` weighting frees the note layer as the top layer's reward falls.
_TREND_GAIN = 1.5
_LOW_REWARD = 0.45
_STALL_GAIN = 8


class Stack:
    """Layers run from the notes upward.

    `alphas[i]` is layer i's own share, against all those above it.
    """

    def __init__(self, tunings: Sequence[Tuning] = TUNINGS, weighting: str = "feedforward") -> None:
        sizes = [tuning.capacity + 1 for tuning in tunings]  # the last cell is for a category that is yet to be made
        codes = [NOTE_GROUPS, *((Group(size, 1.0, above.fade),) for size, above in zip(sizes, tunings[1:]))]
        self.layers = [NoveltyLayer(Code.of(*groups), tuning) for groups, tuning in zip(codes, tunings)]
        self._cells = [np.eye(size, dtype=np.float32) for size in sizes]
        self.weighting = weighting
        self.last = PITCHES // 2  # the last candidate that was not a rest
        self.rewards = [0.0] * len(tunings)  # of the last note, by layer
        self.alphas = [_USUAL_ALPHA] * (len(tunings) - 1) + [1.0]
        self.motif = (0, True)  # the last note's category in the second layer, if there is one, and whether it is new
        self._trend = 0.0  # of the top layer's reward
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
            category, new = layer.learn(raised)
            raised = self._cells[n][category]
            if n < 2:
                self.motif = (category, new)
            if new and n + 1 < len(self.layers):
                self.layers[n + 1].art.clear_cell(category)
        if candidate != SILENCE:
            self.last = candidate
        self._mean_reward += _MEAN_RATE * (self.rewards[-1] - self._mean_reward)
        self._trend += _TREND_RATE * (self.rewards[-1] - self._mean_reward - self._trend)
        self._reweigh(blended)

    def _reweigh(self, blended: list[np.ndarray]) -> None:
        for n in range(len(self.layers) - 1):
            if self.weighting == "feedforward":
                # Equation 6. The less the weights allow in all, the freer the lower layer becomes.
                self.alphas[n] = max(1 - _SAY * float(blended[n].sum()), _LEAST_ALPHA)
            elif self.weighting == "policy" and n == 0:
                # A reward that has fallen to nothing can fall no more, so a low one counts too.
                stalled = max(_LOW_REWARD - self._mean_reward, 0) * _STALL_GAIN
                alpha = _USUAL_ALPHA - _TREND_GAIN * self._trend + stalled
                self.alphas[n] = min(max(alpha, _LEAST_ALPHA), _MOST_ALPHA)
            else:
                self.alphas[n] = _USUAL_ALPHA
