"""The levels above the chord: idiom, key and place in the strain, and how they move at a bar line.

A context is an idiom in one mode. Its twelve keys share its tables, and each is a branch of the hierarchy:
number 12 * context + tonic.
"""

from functools import cache

import numpy as np

from ...music import Key, Mode
from ..hmm.hierarchy import Hierarchy, Tables, parents_of

IDIOMS = ("hymn", "song", "dance", "blues")
MODES = (Mode.MAJOR, Mode.MINOR, Mode.DORIAN, Mode.MIXOLYDIAN)
# Each context, with the chance that a tune starts in it.
_SHARES = {
    ("hymn", Mode.MAJOR): 0.21,
    ("hymn", Mode.MINOR): 0.09,
    ("song", Mode.MAJOR): 0.27,
    ("song", Mode.MINOR): 0.03,
    ("song", Mode.DORIAN): 0.017,
    ("song", Mode.MIXOLYDIAN): 0.005,
    ("dance", Mode.MAJOR): 0.28,
    ("dance", Mode.MINOR): 0.035,
    ("dance", Mode.DORIAN): 0.023,
    ("dance", Mode.MIXOLYDIAN): 0.02,
    ("blues", Mode.MAJOR): 0.02,
}
CONTEXTS = tuple(_SHARES)
SHARE = np.array(list(_SHARES.values()))
IDIOM_OF = np.array([IDIOMS.index(idiom) for idiom, _ in CONTEXTS])
MODE_OF = np.array([MODES.index(mode) for _, mode in CONTEXTS])
IS_MINOR = np.array([Key(0, mode).minor for _, mode in CONTEXTS])
IS_BLUES = np.array([idiom == "blues" for idiom, _ in CONTEXTS])
BRANCHES = 12 * len(CONTEXTS)
KEYS = tuple(Key(tonic, mode) for mode in MODES for tonic in range(12))
KEY_OF = (12 * MODE_OF[:, None] + np.arange(12)).ravel()  # (branches): in `KEYS`
STRAIN = np.where(IS_BLUES, 12, 8)  # bars
PLACES = int(STRAIN.max())
IS_PLACE = np.arange(PLACES) < STRAIN[:, None]  # (contexts, places)
IS_LAST = np.arange(PLACES) == STRAIN[:, None] - 1

# Chances at a bar line.
_SLIP = {"hymn": 0.1, "song": 0.02, "dance": 0.01, "blues": 0.02}  # of losing count; hymns have lines of any length
_NEW_KEY = 0.002
_NEW_KEY_AFTER_STRAIN = 0.03
_NEW_IDIOM = 0.02  # given a new key, since that is mostly a modulation and not another tune
_FROM_THE_TOP = 0.85  # that a tune, or a new key, starts with a strain
_NEAR_KEY = 8.0  # how much likelier a new key is if its signature is within one sharp or flat


def context_of(idiom: str, mode: Mode) -> int:
    """The idiom's context in this mode, or else in the major or minor that has the same third."""
    wanted = ((idiom, mode), (idiom, Key(0, mode).tonal.mode), ("song", Key(0, mode).tonal.mode))
    return next(CONTEXTS.index(context) for context in wanted if context in CONTEXTS)


@cache
def upper_levels() -> tuple[np.ndarray, np.ndarray]:
    """The start (branches) and the moves of the hierarchy of idioms and their keys."""
    parent, keys = parents_of([[12 * int(modes)] for modes in np.bincount(IDIOM_OF)])
    share = np.repeat(SHARE, 12)
    idiom_share = np.bincount(IDIOM_OF, SHARE)
    sharps = np.array([Key(tonic, mode).sharps for _, mode in CONTEXTS for tonic in range(12)])
    near = (sharps[:, None] - sharps + 1) % 12 <= 2
    across = share * np.where(near, _NEAR_KEY, 1) * (parent[:keys, None] == parent[:keys]) * (1 - np.eye(keys))
    horizontal = np.zeros((len(parent), len(parent)))
    horizontal[:keys, :keys] = (1 - _NEW_IDIOM) * across / across.sum(axis=1, keepdims=True)
    horizontal[keys:, keys:] = idiom_share
    end = np.where(np.arange(len(parent)) < keys, _NEW_IDIOM, 0)
    counts = Tables(np.concatenate([share, idiom_share])[None], horizontal[None], end[None], np.ones((1, keys, 1)))
    start, moves = Hierarchy(parent, counts).with_counts(counts).flatten()
    return start[0], moves[0]


def place_moves() -> tuple[np.ndarray, np.ndarray]:
    """The moves (contexts, places, places) from bar to bar, and the chance (contexts, places) that the key ends."""
    end = np.where(IS_LAST, _NEW_KEY_AFTER_STRAIN, _NEW_KEY)
    moves = np.zeros((len(CONTEXTS), PLACES, PLACES))
    for context, ((idiom, _), bars) in enumerate(zip(CONTEXTS, STRAIN.tolist())):
        for place in range(PLACES):
            # Phrases are mostly stretched or cut by whole pairs of bars.
            slips = np.where((np.arange(bars) - place) % 2, 3.0, 1.0)
            moves[context, place, :bars] = _SLIP[idiom] * slips / slips.sum()
            moves[context, place, (place + 1) % bars] += 1 - _SLIP[idiom]
    return moves * (1 - end[:, :, None]), end


def first_places(upbeat: float) -> np.ndarray:
    """(contexts, places): where a tune starts, given the chance that its first bar is an upbeat."""
    top = upbeat * IS_LAST + (1 - upbeat) * (np.arange(PLACES) == 0)
    return _FROM_THE_TOP * top + (1 - _FROM_THE_TOP) * IS_PLACE / STRAIN[:, None]
