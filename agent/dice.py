"""Chance, such that the same seed and events give the same music whether or not a step was prepared."""

import random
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


class Dice:
    def __init__(self, seed: int) -> None:
        self.reseed(seed)

    def roll(self, purpose: Purpose = Purpose.NOTES) -> np.random.Generator:
        """The same numbers until the next turn."""
        return np.random.default_rng([self._seed, int(purpose), self._turn])

    def random(self) -> float:
        """The next of one stream, which is quicker. It is only for what is played, and never for thinking ahead."""
        return self._stream.random()

    def turn(self) -> None:
        self._turn += 1

    def reseed(self, seed: int) -> None:
        self._seed = seed
        self._turn = 0
        self._stream = random.Random(seed)
