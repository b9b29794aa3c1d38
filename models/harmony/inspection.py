"""What a chord layer has learnt, as it would play eight bars, or a blues's twelve, with no melody."""

from typing import NamedTuple

import numpy as np

from ...music import Key, Metre
from .beats import positions_of
from .choices import voiced
from .layer import TONIC, ChordLayer
from .levels import CONTEXTS, IDIOMS, STRAIN, context_of
from .outlook import steered_moves
from .triads import ABSOLUTE, CHORDS


class Habits(NamedTuple):
    names: list[str]  # (chords)
    chords: np.ndarray  # (bars, beats, chords): the chance of each
    moves: np.ndarray  # (chords, chords): each change's share of all changes
    changes: np.ndarray  # (bars): how many to expect in each

    @property
    def shares(self) -> np.ndarray:
        return self.chords.mean(axis=(0, 1))


def _habits(layer: ChordLayer, context: int, key: Key, metre: Metre) -> Habits:
    bars = int(STRAIN[context])
    chords = np.zeros((bars, metre.beats, CHORDS))
    moves = np.zeros((bars, CHORDS, CHORDS))
    chance = np.eye(CHORDS)[TONIC[context]]
    for bar in range(bars):
        for beat, position in enumerate(positions_of(metre)):
            joint = chance[:, None] * steered_moves(layer, context, bar, position, key, None)
            chance = chords[bar, beat] = joint.sum(axis=0)
            moves[bar] += joint * (1 - np.eye(CHORDS))
    branch = 12 * context + key.tonic
    names = [voiced(layer, branch, key, triad, triad).name(key) for triad in ABSOLUTE[key.tonic].tolist()]
    return Habits(names, chords, moves.sum(axis=0) / moves.sum(), moves.sum(axis=(1, 2)))


def habits(layer: ChordLayer, key: Key, metre: Metre) -> dict[str, Habits]:
    """For each idiom that has this key's mode; or, in a rare mode, that plays in it when told to."""
    idioms = [idiom for idiom in IDIOMS if (idiom, key.mode) in CONTEXTS] or ["song", "dance"]
    return {idiom: _habits(layer, context_of(idiom, key.mode), key, metre) for idiom in idioms}
