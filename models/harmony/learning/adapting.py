"""Adapting a layer to somebody's own music."""

from collections.abc import Sequence

import numpy as np

from ....music import Score
from ....support.workers import Progress, quiet
from ..choices import idiom_chances
from ..layer import ChordLayer
from ..levels import IDIOMS
from ..storage import shipped_layer
from ..whole import posterior
from .chord_level import count_forms, fit_chords
from .examples import Example, Tune, examples_of, has_harmony, tune_of
from .upper_levels import fit_places

_MOST_TUNES = 2000
_MOST_BEATS = 256  # of each tune
_ENOUGH_TO_TELL = 48  # beats that show a tune's idiom
_BEATS_A_STEP = 150
_STEPS = (12, 300)  # at least and at most


def _idiom(layer: ChordLayer, tune: Tune) -> str:
    """As the layer will hear it, so that what is learnt from a tune serves others like it."""
    found = posterior(layer, tune.beats[:_ENOUGH_TO_TELL], tune.keys[:_ENOUGH_TO_TELL])
    return IDIOMS[int(idiom_chances(found.branches.sum(axis=0)).argmax())]


def learn(scores: Sequence[Score], base: ChordLayer | None = None, progress: Progress = quiet) -> ChordLayer:
    """`base`, or else the shipped layer, adapted to the scores that have chord symbols or several parts."""
    base = base or shipped_layer()
    harmonised = [score for score in scores if has_harmony(score)]
    harmonised = harmonised[:: len(harmonised) // _MOST_TUNES + 1]
    examples: list[Example] = []
    for done, score in enumerate(harmonised, 1):
        tune = tune_of(score, _MOST_BEATS)
        if any(tune.chords):
            examples += examples_of(tune, _idiom(base, tune))
        progress("Reading the chords", done, len(harmonised))
    if not examples:
        return base
    steps = int(np.clip(sum(example.beats for example in examples) // _BEATS_A_STEP, *_STEPS))
    layer = count_forms(fit_chords(base, examples, steps=steps, progress=progress), examples)
    return fit_places(layer, examples, steps=steps // 2, progress=progress)
