"""What the layer is told, as evidence: a key, and weights on the chords."""

from functools import lru_cache

import numpy as np

from ...music import Key, Mode
from ..hmm.tied import Evidence
from .levels import CONTEXTS, IDIOMS, context_of
from .triads import ABSOLUTE, CHORDS, HAS_TONE

_FOREIGN = 0.003  # on each beat, for a chord with a note that a told mode lacks
_CHARACTERISTIC = 3.0  # for the mode's own chords, where the tables are those of plain major or minor
_KEY_SAY = 0.3  # the power at which a told chord tells of the key, since it is told again on every beat
_STRONGEST = 25.0  # nats of evidence against a chord


@lru_cache(16)
def mode_lean(mode: Mode) -> np.ndarray:
    """(contexts, chords): the weights that turn each context's chords into those of a mode."""
    key = Key(0, mode)
    lean = np.ones((len(CONTEXTS), CHORDS), np.float32)
    if key.modal:
        outside = [pitch for pitch in range(12) if pitch not in key.scale]
        lean[:, HAS_TONE[outside].any(axis=0)] = _FOREIGN
        borrowed = np.array([own != mode for _, own in CONTEXTS])
        for root, minor in key.triads:
            lean[borrowed, 12 * minor + root] = _CHARACTERISTIC if root else _CHARACTERISTIC / 2
    return lean


@lru_cache(16)
def key_mask(key: Key) -> np.ndarray:
    """(branches, 1): 1 for each idiom's nearest context to this key."""
    mask = np.zeros((len(CONTEXTS), 12), np.float32)
    mask[[context_of(idiom, key.mode) for idiom in IDIOMS if idiom != "blues" or key.mode == Mode.MAJOR], key.tonic] = 1
    return mask.reshape(-1, 1)


def with_told(evidence: Evidence, usual: np.ndarray, key: Key | None, chords: np.ndarray | None) -> Evidence:
    """`chords` holds log weights over `TRIADS`, and `usual` is the layer's."""
    outer, inner = evidence
    if key is not None:
        outer = outer * key_mask(key)
    if chords is None and not (key and key.modal):
        return Evidence(outer, inner)
    inner = inner.reshape(-1, 12, CHORDS)
    if key is not None and key.modal:
        inner = inner * mode_lean(key.mode)[:, None]
    if chords is not None and np.isfinite(best := chords.max()):
        inner = inner * np.exp(np.maximum(chords - best, -_STRONGEST), dtype=np.float32)[ABSOLUTE]
    fits = inner @ usual[:, :, None]  # (contexts, tonics, 1)
    inner = inner * fits ** (_KEY_SAY - 1)
    return Evidence(outer, inner.reshape(-1, CHORDS))
