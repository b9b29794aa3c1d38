"""Chords for a phrase with no melody, drawn towards its cadence."""

from collections.abc import Sequence

import numpy as np

from ...music import Chord, Key, Metre
from ...support.errors import unknown
from ..hmm.sampling import sample_given
from ..hmm.trellis import Chain
from .beats import DOWNBEAT, STRESS, position_of
from .choices import may_change, voiced
from .layer import ChordLayer
from .levels import CONTEXTS, IDIOMS, STRAIN, context_of
from .outlook import steered_moves
from .triads import ABSOLUTE, CADENCES, CHORDS, RELATIVE, ROOT, triad_of

_RARE = 0.012  # a chord with less than this share of a strain needs a melody to make sense of it
_UNLIKELY = 1e-3  # the weight of such a chord
_LAST_RESORT = 1e-9
_OWN_DOMINANT = 10.0  # odds for reaching a close from there
_COLDEST = 0.1  # a lower temperature would underflow
# Weights for a change, by stress. With no melody over it a long chord is dull, and one on a weak beat is odd.
_CHANGE = (2.5, 1.0, 0.15)


def _approaches(key: Key, last: int, common: np.ndarray) -> np.ndarray:
    """(chords): weights for the chord before the last."""
    weights = np.zeros(CHORDS)
    if ROOT[last] == 0:
        weights[CADENCES[key.mode]] = 1
    else:
        weights[:] = common
        if not key.modal and ROOT[last] != 7:  # any close but a half close is best reached from its own dominant
            weights[(ROOT[last] + 7) % 12] = _OWN_DOMINANT
    weights[last] = 0
    return weights


def _places(beats: Sequence[tuple[Metre, int]], bars: int, home: bool) -> list[int]:
    """Each beat's place, counted back from the end of a strain, or from its middle for an open cadence."""
    counted = np.cumsum([beat == 0 for _, beat in beats])
    return ((counted - counted[-1] + (bars - 1 if home or counted[-1] > 4 else 3)) % bars).tolist()


def _moves(
    layer: ChordLayer, context: int, key: Key, beats: Sequence[tuple[Metre, int]], home: bool, chords_per_bar: float
) -> np.ndarray:
    """(beats, from, to): weights for the move into each beat."""
    places = _places(beats, int(STRAIN[context]), home)
    bars = np.cumsum([beat == 0 for _, beat in beats]) - (beats[0][1] == 0)
    moves = np.empty((len(beats), CHORDS, CHORDS))
    for step, (metre, beat) in enumerate(beats):
        position = position_of(metre, beat)
        asked = may_change(metre, beat, int(bars[step]), chords_per_bar) if chords_per_bar else None
        moves[step] = steered_moves(layer, context, places[step], position, key, step == len(beats) - 1 or asked)
        if CONTEXTS[context][0] in ("song", "dance") and not chords_per_bar:
            moves[step] *= np.where(np.eye(CHORDS), 1, _CHANGE[STRESS[position]])
        # Any move may be needed to reach the cadence in time: the later and the stronger the beat, the better.
        moves[step] += _LAST_RESORT * (100 if STRESS[position] == DOWNBEAT else 1) * (1 + step) / len(beats)
    return moves


def sample(
    layer: ChordLayer,
    key: Key,
    beats: Sequence[tuple[Metre, int]],
    rng: np.random.Generator,
    *,
    first: Chord | None,
    last: Chord,
    idiom: str | None = None,
    chords_per_bar: float = 0,
    temperature: float = 1,
) -> list[Chord]:
    """A chord for each beat, given as its metre and its number in the bar.

    The first beat has `first`, if that is given and there are three beats or more. The final beat has `last`, and
    the chord before that makes a cadence. With no `idiom`, a major or minor key is a hymn and a mode is a song.
    """
    if idiom is not None and idiom not in IDIOMS:
        raise unknown("idiom", idiom, IDIOMS)
    if len(beats) < 2:
        return [last] * len(beats)
    idiom = "song" if key.modal and idiom in (None, "hymn", "blues") else idiom or "hymn"
    context = context_of(idiom, key.mode)
    goal = int(RELATIVE[key.tonic, triad_of(last)])
    moves = _moves(layer, context, key, beats, ROOT[goal] == 0, chords_per_bar)
    moves = (moves / moves.max(axis=2, keepdims=True)) ** (1 / max(temperature, _COLDEST))
    moves /= moves.sum(axis=2, keepdims=True)

    common = _common(layer, context, key)
    allowed = np.tile(common, (len(beats), 1))
    allowed[-1] = np.eye(CHORDS)[goal]
    allowed[-2] = _approaches(key, goal, common)
    allowed[:-2] = np.maximum(allowed[:-2], np.minimum(allowed[-2], 1))
    if len(beats) < 3:
        first = None
    if first is not None:
        allowed[0] = np.eye(CHORDS)[RELATIVE[key.tonic, triad_of(first)]]
    start = np.broadcast_to(layer.usual[context] ** 2 + 1e-12, (len(beats), CHORDS))
    chain = Chain(start, moves, np.broadcast_to(np.eye(CHORDS), moves.shape))
    triads = ABSOLUTE[key.tonic, sample_given(chain, np.arange(len(beats)), allowed, rng)].tolist()

    branch = 12 * context + key.tonic
    chords = [first or voiced(layer, branch, key, triads[0], triads[0])]
    for before, triad in zip(triads, triads[1:-1]):
        chords.append(chords[-1] if triad == before else voiced(layer, branch, key, before, triad))
    return [*chords, last]


def _common(layer: ChordLayer, context: int, key: Key) -> np.ndarray:
    """(chords): weights that keep a phrase to the usual chords of its key."""
    if key.modal:
        weights = np.zeros(CHORDS)
        weights[[12 * minor + root for root, minor in key.triads]] = 1
        return weights
    return np.where(layer.usual[context] > _RARE, 1, _UNLIKELY)
