"""Learning what the melody says of the idiom, the key and the place.

Each beat adds its weights to every rival's score, and the loss is minus the log of the true rival's chance after
each beat. So the weights are only as bold as the evidence of many beats together bears out.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....music import Mode
from ....support.workers import Progress, quiet
from ...voices.perceptron import softmax
from ..features import EARLY_RHYTHM, FAMILY, FEATURES, PITCHED, ROLE, ROLES, ROWS
from ..layer import ChordLayer
from ..levels import IDIOM_OF, IS_BLUES, PLACES, SHARE, context_of
from .descent import Tables, Term, descend, tie
from .examples import Example, design, pieces

_PIECE = 48  # beats
_BATCH = 96  # pieces
_STRAIN = 8  # bars; the blues has no examples to learn its twelve from
_RATE = 0.06
_LEAST_SHARE = 0.1  # a rare idiom needs this much, to be learnt at all
_BEAT_WEIGHT = 0.09  # a piece's beats tell much the same story, so a few bars count as one example


def _errors(scores: np.ndarray, prior: np.ndarray, truth: Sequence[int], examples: Sequence[Example]) -> np.ndarray:
    """The loss's slope in `scores` (beats of all the examples, rivals)."""
    parts = np.split(scores, np.cumsum([example.beats for example in examples])[:-1])
    found = []
    for part, rival, example in zip(parts, truth, examples):
        error = softmax(part.cumsum(axis=0) + prior)
        error[:, rival] -= 1
        found.append(error[::-1].cumsum(axis=0)[::-1] * (example.weight * _BEAT_WEIGHT))
    return np.concatenate(found)


def _key_slopes(tables: Tables, examples: Sequence[Example]) -> Tables:
    counts = design(np.concatenate([example.whole for example in examples]))
    turned = tables["keys"][:, ROWS].transpose(1, 0, 2).reshape(FEATURES, -1)  # (features, contexts * tonics)
    prior = np.log(SHARE)
    truth = [12 * example.context for example in examples]
    errors = _errors(counts @ turned, np.repeat(prior, 12).astype(np.float32), truth, examples)
    slope = (counts.T @ errors).reshape(FEATURES, -1, 12).transpose(1, 0, 2)
    return {"keys": np.array([np.bincount(ROWS.ravel(), each.ravel()) for each in slope], np.float32)}


def _place_slopes(tables: Tables, examples: Sequence[Example]) -> Tables:
    slope = np.zeros_like(tables["places"])
    for context in {example.context for example in examples}:
        own = [example for example in examples if example.context == context]
        counts = design(np.concatenate([example.whole for example in own]))
        # The rivals are the true place and each shift of it.
        shifted = (np.concatenate([example.places for example in own])[:, None] + np.arange(_STRAIN)) % _STRAIN
        scores = np.take_along_axis(counts @ tables["places"][context], shifted, 1)
        errors = np.empty_like(scores)
        np.put_along_axis(errors, shifted, _errors(scores, np.zeros(_STRAIN, np.float32), [0] * len(own), own), 1)
        slope[context] = counts.T @ errors
    return {"places": slope}


def balanced(examples: Sequence[Example]) -> list[Example]:
    """Pieces, weighted so that each idiom has its share however many examples it has."""
    cut = pieces(examples, _PIECE)
    idioms = IDIOM_OF[[piece.context for piece in cut]]
    counts = np.bincount(idioms, minlength=IDIOM_OF.max() + 1)
    weights = np.maximum(np.bincount(IDIOM_OF, SHARE), _LEAST_SHARE) / np.maximum(counts, 1)
    weights *= 3 * np.median(counts[counts > 0])  # about 1, for the middle one of three idioms
    return [piece._replace(weight=float(weights[idiom])) for piece, idiom in zip(cut, idioms)]


def fit_keys(
    base: ChordLayer, examples: Sequence[Example], *, steps: int, idioms: bool, progress: Progress = quiet
) -> ChordLayer:
    """Learns the weights that tell idioms and keys apart, which are the mean of the weights over the places.

    Without `idioms`, every idiom learns the same, so that music in one idiom cannot make it deaf to the others.
    """
    feature = np.arange(FEATURES)
    role, degree = np.divmod(feature, 12)
    notes = feature < PITCHED
    family = FAMILY[np.minimum(role, ROLES - 1)]
    rare = notes & ((role == ROLE["first"]) | ((role >= ROLE["fresh"]) & (role < ROLE["early_leap"])))
    leaps = (role >= ROLE["early_leap"]) & (role < ROLE["lowest"])
    shape = (FEATURES,)
    terms = [
        Term("keys", tie(shape, family, degree, where=notes), {"third": 0.15, "mode": 0.1, "own": 0.03}),
        Term("keys", tie(shape, feature, where=notes), {"all": 0.05, "third": 0.06, "mode": 0.02, "own": 0.02}),
        Term("keys", tie(shape, feature, where=rare), {"all": 0.2, "third": 0.25, "mode": 0.2, "idiom": 0.05}),
        Term("keys", tie(shape, feature, where=leaps), {"all": 0.15, "third": 0.12}),
        Term("keys", tie(shape, feature, where=feature >= EARLY_RHYTHM), {"idiom": 0.4}),
        Term("keys", tie(shape, role, where=notes), {"idiom": 0.05, "own": 0.02}),
        Term("keys", tie(shape, feature, where=~notes), {"idiom": 0.15}),
    ]
    if not idioms:
        shared = [{kind: s for kind, s in term.spread.items() if kind not in ("idiom", "own")} for term in terms]
        terms = [term._replace(spread=spread) for term, spread in zip(terms, shared) if spread]
    before = np.ascontiguousarray(base.place_weights[:, :, :_STRAIN].mean(axis=2).T)
    task = "Learning to hear keys and idioms"
    cut = pieces(examples, _PIECE)
    if not cut:
        return base
    found = descend(
        {"keys": before}, terms, cut, _key_slopes, steps=steps, batch=_BATCH, rate=_RATE, task=task, progress=progress
    )
    change = found["keys"] - before
    if not idioms:
        change[IS_BLUES] = change[context_of("song", Mode.MAJOR)]
    return replace(base, place_weights=base.place_weights + change.T[:, :, None])


def fit_places(base: ChordLayer, examples: Sequence[Example], *, steps: int, progress: Progress = quiet) -> ChordLayer:
    """The base's weights for idioms and keys, which are the mean over the places, stay as they are."""
    feature, place = np.ogrid[:FEATURES, :_STRAIN]
    shape = (FEATURES, _STRAIN)
    role, degree = np.divmod(feature, 12)
    notes = role < ROLE["inner"]
    rhythms = (feature >= PITCHED) & (feature < EARLY_RHYTHM)
    terms = [
        Term("places", tie(shape, feature, place % 4, where=notes | rhythms), {"all": 0.04, "idiom": 0.03}),
        Term("places", tie(shape, feature, place, where=notes), {"all": 0.04, "idiom": 0.03}),
        Term("places", tie(shape, feature, place, where=rhythms), {"all": 0.04, "idiom": 0.04}),
    ]
    before = np.ascontiguousarray(base.place_weights[:, :, :_STRAIN].swapaxes(0, 1))
    task = "Learning to hear strains"
    cut = pieces([example for example in examples if not IS_BLUES[example.context]], _PIECE)
    if not cut:
        return base
    found = descend(
        {"places": before},
        terms,
        cut,
        _place_slopes,
        steps=steps,
        batch=_BATCH,
        rate=_RATE,
        task=task,
        progress=progress,
    )
    change = (found["places"] - before).swapaxes(0, 1)
    change -= change.mean(axis=2, keepdims=True)
    change[:, IS_BLUES] = 0
    return replace(base, place_weights=base.place_weights + np.pad(change, ((0, 0), (0, 0), (0, PLACES - _STRAIN))))
