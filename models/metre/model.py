"""Where in which metre a melody's latest note falls, and how long the beat is, from the notes so far."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...music import Metre
from ..recurrent import Recurrent, Size
from ..voices.perceptron import softmax
from .features import HISTORY, WIDTH, features
from .labels import FIRST_PLACE, LOG_BEATS, METRES, NO_PULSE, OUTPUTS, PLACES, QUAVER

SHIPPED = Path(__file__).with_name("pretrained.npy")
SIZE = Size(WIDTH, 128, OUTPUTS)
_OTHER_METRE = 0.05  # the odds that a player is not in the metre that was given
_SAME_TEMPO = 0.21  # the logarithm of the ratio within which two beats are at one metrical level


@cache
def shipped_network() -> Recurrent:
    return Recurrent(SIZE, np.load(SHIPPED))


class Belief(NamedTuple):
    """After some notes. It never changes: `after` gives the next."""

    notes: np.ndarray  # (HISTORY + 2, 3): the latest times, pitches and velocities, NaN before the first
    state: np.ndarray  # the network's
    logits: np.ndarray  # (OUTPUTS,)

    @classmethod
    def before_any(cls, net: Recurrent) -> Belief:
        return cls(np.full((HISTORY + 2, 3), np.nan), np.zeros(SIZE.hidden, np.float32), net.exit_bias)

    def after(self, net: Recurrent, time: float, pitch: int, velocity: int) -> Belief:
        notes = np.vstack([self.notes[1:], (time, pitch, velocity)])
        state = net.step(self.state, net.drive(features(notes)[0])).state
        return Belief(notes, state, net.logits(state))

    def places(self, metres: tuple[Metre, ...] = METRES) -> dict[Metre, np.ndarray]:
        """The chance that the last note is on each quaver of these metres, if the player was asked for one of them."""
        chance = softmax(self.logits[:PLACES].astype(float))
        found = {metre: chance[FIRST_PLACE[METRES.index(metre)] :][: metre.bar // QUAVER] for metre in metres}
        asked = sum(each.sum() for each in found.values()) + chance[NO_PULSE]
        total = asked + _OTHER_METRE * (1 - asked)
        return {metre: each / total for metre, each in found.items()}

    def beat(self, metre: Metre) -> float:
        """The likeliest length of a beat in this metre, in seconds."""
        chance = self._beats(metre)
        near = chance * (np.abs(LOG_BEATS - LOG_BEATS[chance.argmax()]) < _SAME_TEMPO)
        return float(np.exp(near @ LOG_BEATS / near.sum()))

    def chance_of(self, metre: Metre, beat: float) -> float:
        """That a beat lasts about so many seconds, if this is the metre."""
        return float(self._beats(metre)[np.abs(LOG_BEATS - np.log(beat)) < _SAME_TEMPO].sum())

    def _beats(self, metre: Metre) -> np.ndarray:
        return softmax(self.logits[PLACES:].reshape(len(METRES), -1)[METRES.index(metre)])
