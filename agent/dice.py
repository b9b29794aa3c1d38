"""Chance, such that the same seed and events give the same music whether or not a step was prepared."""

from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    NOTES = 0
    FORM = 1
    OPENING = 2
    NOVELTY = 3
    KEY = 4
    ANSWER = 5
    CHORDS = 6
    FIGURES = 7


class Dice:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self.turns = 0

    def roll(self, purpose: Purpose = Purpose.NOTES) -> np.random.Generator:
        """The same numbers until the next turn."""
        return np.random.default_rng([self._seed, int(purpose), self.turns])

    def turn(self) -> None:
        self.turns += 1

    def reseed(self, seed: int) -> None:
        self._seed = seed
        self.turns = 0
