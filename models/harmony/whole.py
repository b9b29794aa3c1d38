"""The chords of a whole tune, chosen with hindsight."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...music import Key
from ..hmm.tied import Evidence, Moves
from .beats import MelodyBeat, position_of, starts_bar
from .choices import (
    ASKED_GAIN,
    WHOLE_COST,
    Choice,
    hymn_odds,
    idiom_chances,
    key_chances,
    may_change,
    steadiest,
    voiced,
)
from .ending import as_approach, as_ending, last_note
from .features import Past, in_whole
from .layer import ChordLayer
from .levels import BRANCHES, CONTEXTS, IDIOMS, IS_LAST, KEY_OF, KEYS, PLACES
from .told import with_told
from .triads import CHORDS, absolute

BEAM = 16  # branches whose chords are followed
_TELLING = 3  # notes in a bar, for it to be known again
_KEY_COST = 6.0  # beats for which a new key must be certain, to be worth reporting
_IDIOM_COST = 12.0  # and a new idiom
_LAST_NOTE_BEATS = 4  # what the last note's chord is worth
_HYMN_ODDS = -1.5  # log odds; with the whole tune heard, a real dance lies far below


class Posterior(NamedTuple):
    chords: np.ndarray  # (beats, TRIADS)
    branches: np.ndarray  # (beats, branches)
    places: np.ndarray  # (beats, contexts, places)


def posterior(layer: ChordLayer, beats: Sequence[MelodyBeat], keys: Sequence[Key | None] | None = None) -> Posterior:
    features = []
    past = Past()
    for beat in beats:
        found, past = in_whole(beat, past)
        features.append(found)
    last = last_note(beats)

    def moves(step: int) -> Moves:
        metre, beat = beats[step][:2]
        return layer.moves(position_of(metre, beat), starts_bar(metre, beat, beats[step - 1].beat))

    def evidence(step: int) -> Evidence:
        heard = layer.evidence(features[step])
        if last and step == last[0]:
            heard = as_ending(heard, last[1])
        elif last and step == last[0] - 1:
            heard = as_approach(heard)
        return with_told(heard, layer.usual, keys[step] if keys else None, beats[step].evidence)

    shapes = ((CHORDS,), (BRANCHES,), (len(CONTEXTS), PLACES))
    result = Posterior(*(np.empty((len(beats), *shape), np.float32) for shape in shapes))
    start = layer.start(*beats[0][:2])
    for step, places, chords in layer.model.smoothed(start, len(beats), moves, evidence, BEAM):
        branches = result.branches[step] = places.sum(axis=1)
        # Keys vote by the square of their chance: a chord from each of two readings by turns suits neither.
        result.chords[step] = absolute(chords * (key_chances(branches)[KEY_OF, None] + 1e-6))
        result.places[step] = places.reshape(len(CONTEXTS), 12, PLACES).sum(axis=1)
    return result


def _pooled(beats: Sequence[MelodyBeat], chances: np.ndarray) -> np.ndarray:
    """Chances (beats, TRIADS), with those of bars that have the same notes drawn halfway to their mean."""
    starts = [0, *(n for n in range(1, len(beats)) if beats[n].beat <= beats[n - 1].beat), len(beats)]
    alike: dict[Hashable, list[range]] = defaultdict(list)
    for start, stop in pairwise(starts):
        bar = beats[start:stop]
        if sum(len(beat.tones) for beat in bar) >= _TELLING and all(beat.evidence is None for beat in bar):
            alike[tuple(bar)].append(range(start, stop))
    pooled = chances.copy()
    for bars in map(np.array, alike.values()):
        pooled[bars] = (chances[bars] + chances[bars].mean(axis=0)) / 2
    return pooled


def _triads(beats: Sequence[MelodyBeat], found: Posterior, chords_per_bar: float, remembers: bool) -> list[int]:
    gains = _pooled(beats, found.chords) if remembers else found.chords.copy()
    if chords_per_bar:
        bars = found.places.sum(axis=1).argmax(axis=1).tolist()
        allowed = np.array([may_change(b.metre, b.beat, bar, chords_per_bar) for b, bar in zip(beats, bars)])
        span = np.array([max(beat.metre.beats / chords_per_bar, 1) for beat in beats])
        costs = np.where(allowed, -ASKED_GAIN * span, np.inf)
        gains = np.sqrt(gains)  # so that a fair second choice can win, and a poor one cannot
    else:
        positions = [position_of(beat.metre, beat.beat) for beat in beats]
        costs = np.vecdot(idiom_chances(found.branches), WHOLE_COST.T[positions])
    if last := last_note(beats):
        # The last chord comes with the last note, whatever the rate, and stays.
        gains[last[0]] = _LAST_NOTE_BEATS * found.chords[last[0]]
        costs[last[0]] = 0
        if last[0] and not chords_per_bar:
            costs[last[0] - 1] = min(costs[last[0] - 1], 0)
        if all(beat.evidence is None for beat in beats[last[0] :]):
            gains[last[0] + 1 :] = 0
            costs[last[0] + 1 :] = np.inf
    return steadiest(gains, costs)


def smooth(
    layer: ChordLayer,
    beats: Sequence[MelodyBeat],
    *,
    keys: Sequence[Key | None] | None = None,
    chords_per_bar: float = 0,
    remembers: bool = True,
) -> list[Choice]:
    """A choice for each beat. `keys` holds a told key, or None, for each beat."""
    if not beats:
        return []
    found = posterior(layer, beats, keys)
    idioms = idiom_chances(found.branches)
    at_bar_lines = np.array([1.0 if beat.beat == 0 else np.inf for beat in beats])
    key_path = steadiest(key_chances(found.branches), _KEY_COST * at_bar_lines)
    idiom_path = steadiest(idioms, _IDIOM_COST * at_bar_lines)
    hymn_path = steadiest(np.eye(2)[(hymn_odds(found.branches) > _HYMN_ODDS).astype(int)], _IDIOM_COST * at_bar_lines)
    closing = (found.places * IS_LAST).sum(axis=(1, 2)).tolist()
    triads = _triads(beats, found, chords_per_bar, remembers)
    made: list[Choice] = []
    for step, triad in enumerate(triads):
        key = (keys[step] if keys else None) or KEYS[key_path[step]]
        if step and triad == triads[step - 1]:
            chord = made[-1].chord
        else:
            chord = voiced(layer, int(found.branches[step].argmax()), key, triads[max(step - 1, 0)], triad)
        made.append(Choice(chord, key, IDIOMS[idiom_path[step]], bool(hymn_path[step]), closing[step]))
    return made
