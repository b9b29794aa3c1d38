"""The novelty layers' place in the ensemble: they hear a line, and lean on its next note or choose it."""

from collections import deque

import numpy as np

from ...art import Improviser
from ...models.voices.cues import Cue
from ...models.voices.memory import HELD, STRUCK, held, pitch_of
from ...models.voices.steering import Curiosity

_PITCHES = np.arange(128)
_LAST_NOTES = 256
_CENTRING = 2.0
_HABIT = 0.25  # how far a piece moves the reward that is usual


class Curious:
    def __init__(self, weighting: str) -> None:
        self.forget(weighting)

    def forget(self, weighting: str) -> None:
        self._improviser = Improviser(weighting)
        self._unheard: deque[tuple[int, int]] = deque(maxlen=64)
        self._liking: np.ndarray | None = None
        self._struck = 0  # the step of the last note
        self._length = 0  # that the layers chose for it, when they lead
        self._rewards: deque[float] = deque(maxlen=_LAST_NOTES)  # in this piece
        self._usual_reward = 0.0

    @property
    def improviser(self) -> Improviser:
        """Up to date. Learning waits until now so that it never delays a note."""
        while self._unheard:
            pitch, since_last = self._unheard.popleft()
            self._improviser.hold(since_last)
            self._improviser.hear(pitch)
            self._rewards.append(sum(self._improviser.stack.rewards))
        return self._improviser

    def hear(self, pitch: int, step: int) -> None:
        self._unheard.append((pitch, min(max(step - self._struck, 1), 8)))
        self._struck = step
        self._liking = None
        self._length = 0

    def lean(self, voice: int, amount: float) -> Curiosity:
        if self._liking is None:
            self._liking = self.improviser.by_pitch()
        amount = 1 - (1 - amount) ** 2  # the style is sure of itself, so the first turn of the knob must lean harder
        return Curiosity(voice, amount, self._liking**amount)

    def lead(self, cue: Cue, step: int, before: int, span: tuple[int, int], rng: np.random.Generator) -> int:
        """The top voice's token, chosen by the novelty layers alone. It still rests on each cadence."""
        if not self._length:
            dice = np.random.default_rng([self._struck & 0xFFFFFFFF, pitch_of(before)])
            self._length = self.improviser.length(dice, cue.place - (step - self._struck))
        phrase = cue.phrase
        marked = phrase is not None and cue.step in (phrase.start, phrase.arrival)
        waiting = step - self._struck < self._length or (phrase is not None and cue.step > phrase.arrival)
        if waiting and not marked and before >= HELD:
            return held(before)
        low, high = span
        from_middle = np.abs(2 * _PITCHES - low - high) / max(high - low, 1)
        # A line that kept to the foot of its range would be crossed by the others.
        return STRUCK + self.improviser.choose(rng, (from_middle <= 1) * np.exp(-_CENTRING * from_middle**2))

    def end_piece(self) -> bool:
        """Whether the layers are bored: they have had less reward from this piece than they are used to."""
        reward = float(np.mean(self._rewards)) if self.improviser and self._rewards else self._usual_reward
        is_bored = reward < self._usual_reward
        self._usual_reward += (_HABIT if self._usual_reward else 1) * (reward - self._usual_reward)
        self._rewards.clear()
        return is_bored

    def rewards(self) -> tuple[float, ...]:
        """Each layer's reward from the bottom up, then each one's alpha."""
        stack = self._improviser.stack if not self._unheard else self.improviser.stack
        return tuple(round(value, 4) for value in (*stack.rewards, *stack.alphas))
