"""Adapting a layer to somebody's own music."""

from collections.abc import Sequence

import numpy as np

from ....music import Score
from ....support.workers import Progress, quiet
from ..choices import idiom_chances
from ..layer import ChordLayer
from ..levels import CONTEXTS, IDIOMS, context_of
from ..storage import shipped_layer
from ..whole import posterior
from .chord_level import count_forms, fit_chords
from .examples import Example, Tune, examples_of, has_harmony, tune_of
from .upper_levels import fit_keys, fit_places

_MOST_TUNES = 2000
_MOST_BEATS = 256  # of each tune
_ENOUGH_TO_TELL = 48  # beats that show a tune's idiom
_WEIGHT = 0.3  # of a beat, since a tune says everything several times
_SHARED = 0.3  # the share of that with which it teaches songs and dances, if it is not one
_BEATS_A_STEP = 200
_STEPS = (8, 300)  # at least and at most


def _idiom(layer: ChordLayer, tune: Tune) -> str:
    """As the layer will hear it, so that what is learnt from a tune serves others like it."""
    found = posterior(layer, tune.beats[:_ENOUGH_TO_TELL], tune.keys[:_ENOUGH_TO_TELL])
    return IDIOMS[int(idiom_chances(found.branches.sum(axis=0)).argmax())]


def _for_each_idiom(example: Example) -> list[Example]:
    """Somebody's way with chords carries over to their tunes in other idioms."""
    idiom, mode = CONTEXTS[example.context]
    found = [example._replace(weight=example.weight * (1 - _SHARED))]
    for context in (context_of(other, mode) for other in ("song", "dance") if other != idiom != "blues"):
        found.append(example._replace(context=context, weight=example.weight * _SHARED))
    return found


def learn(scores: Sequence[Score], base: ChordLayer | None = None, progress: Progress = quiet) -> ChordLayer:
    """`base`, or else the shipped layer, adapted to the scores that have chord symbols or several parts."""
    base = base or shipped_layer()
    harmonised = [score for score in scores if has_harmony(score)]
    harmonised = harmonised[:: len(harmonised) // _MOST_TUNES + 1]
    examples: list[Example] = []
    for done, score in enumerate(harmonised, 1):
        tune = tune_of(score, _MOST_BEATS)
        if any(tune.chords):
            examples += examples_of(tune, _idiom(base, tune), _WEIGHT)
        progress("Reading the chords", done, len(harmonised))
    if not examples:
        return base
    steps = int(np.clip(sum(example.beats for example in examples) // _BEATS_A_STEP, *_STEPS))
    shared = [each for example in examples for each in _for_each_idiom(example)]
    layer = count_forms(fit_chords(base, shared, steps=steps, progress=progress), examples)
    layer = fit_keys(layer, examples, steps=steps // 2, idioms=False, progress=progress)
    return fit_places(layer, examples, steps=steps // 2, progress=progress)
