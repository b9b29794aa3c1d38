"""How `temperature` and a given chord lean on the thesis's layers, which know of neither."""

import numpy as np

from ...music import Chord, Key
from ..hmm.trellis import Chain
from ..voices.rules import lacking
from .symbols import DEGREE, FIRST_HELD, NO_DEGREE

_PITCHED = DEGREE != NO_DEGREE
_STRIKES = _PITCHED & (np.arange(len(DEGREE)) < FIRST_HELD)  # by symbol
_LEAST = 1e-12  # of the likeliest note's chance: however cold it is, a chord can still ask for a rare one
_INCOMPLETE = 1e-8  # to the power of what a chord would lack: enough to outweigh any habit


def _tempered(chances: np.ndarray, strikes: np.ndarray, temperature: float) -> np.ndarray:
    """As in the ensemble, it changes which note is struck and not whether one is. `strikes` picks on the last axis."""
    notes = chances[..., strikes]
    tiny = np.finfo(notes.dtype).tiny
    least = _LEAST**temperature * (notes > 0).astype(notes.dtype)
    raised = np.maximum(notes / (notes.max(axis=-1, keepdims=True) + tiny), least) ** (1 / temperature)
    found = chances.copy()
    found[..., strikes] = raised * (notes.sum(axis=-1, keepdims=True) / (raised.sum(axis=-1, keepdims=True) + tiny))
    return found


def tempering(chances: np.ndarray, temperature: float) -> np.ndarray:
    """The weight for each symbol that brings these chances to a temperature."""
    return np.divide(_tempered(chances, _STRIKES, temperature), chances, out=np.ones(len(chances)), where=chances > 0)


def tempered_chain(chain: Chain, temperature: float) -> Chain:
    if temperature == 1:
        return chain
    strikes = chain.emission.any(axis=0) @ _STRIKES  # by state
    return chain._replace(moves=_tempered(chain.moves, strikes, temperature))


def in_chord(chord: Chord, key: Key, sounding: list[int], *, is_bass: bool) -> np.ndarray:
    """A weight for each symbol: the chord's notes only, and first those that the voices still to choose cannot supply.

    `sounding` has the symbols of the voices that have chosen. A network's missing voices count as still to choose.
    """
    bits = (1 << (DEGREE + key.tonic) % 12) * _PITCHED
    mask = np.bitwise_or.reduce(bits[sounding])
    cost = lacking(chord)[3 - len(sounding)][mask | bits]
    fits = bits & (1 << chord.bass if is_bass else chord.mask) > 0
    return fits * _INCOMPLETE ** np.maximum(cost - cost[fits].min(), 0, dtype=float)
