"""What is assumed of a performance whose tempo and first place in the bar are only hinted at."""

from typing import NamedTuple

import numpy as np

from ..theory.metre import Metre

_TEMPO_RATIOS = 1.25 ** np.arange(-3, 5)  # to the hint, which are tried
# Nats against a first note that is not at the hinted place.
_OTHER_BEAT = 1.0
_OFF_BEAT = 4.0
# Nats for the squared logarithm of a tempo's ratio to the hint.
_FIRST_PULL = 2.0
_PULL = 0.25  # at each later note
_DRAG = 9.0  # for its fourth power, if slower: minims rather than very slow crotchets


class FirstGuesses(NamedTuple):
    """Each is (guesses,)."""

    place: np.ndarray  # in the bar
    step: np.ndarray  # seconds
    score: np.ndarray  # nats


def first_guesses(metre: Metre, step: float, place: int) -> FirstGuesses:
    """Every quaver of the bar at every tempo, around a hinted `place` and a hinted `step` in seconds."""
    quavers = np.arange(0, metre.bar, 2)
    places = quavers.repeat(len(_TEMPO_RATIOS))
    steps = np.tile(step / _TEMPO_RATIOS, len(quavers))
    costs = [0 if each == place else _OTHER_BEAT if metre.weight(each) > 1 else _OFF_BEAT for each in places.tolist()]
    return FirstGuesses(places, steps, -np.array(costs) - _FIRST_PULL * np.log(steps / step) ** 2)


def tempo_cost(steps: np.ndarray, hinted: float) -> np.ndarray:
    """Nats a note against these lengths of a step. Of two tempos that both fit, the nearer the hint is likelier."""
    slower = np.log(steps / hinted)
    return _PULL * slower**2 + _DRAG * np.maximum(slower, 0) ** 4
