"""Learning the chord level: its moves, what the melody says of it, and its sevenths and inversions."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ....support.workers import Progress, quiet
from ..beats import POSITIONS, STRESS
from ..choices import WHOLE_COST, steadiest
from ..features import CHORD_ROLES, FAMILY, FEATURES, ROLES
from ..layer import ChordLayer
from ..levels import IDIOM_OF, PLACES
from ..triads import CHORDS, QUALITY, ROOT
from .chord_loss import Batch, slopes
from .descent import Tables, Term, descend, tie
from .examples import UNKNOWN, Example, pieces

_PIECE = 64  # beats
_BATCH = 64  # pieces
_RATE = 0.25
_FORM_MEMORY = 0.1  # what is kept of the base's counts of forms, in a context that has new ones


def _terms() -> list[Term]:
    """The coarser a term and the more contexts share it, the further it may move."""
    before, chord = np.ogrid[:CHORDS, :CHORDS]
    shape = (CHORDS, CHORDS)
    interval = (ROOT[chord] - ROOT[before]) % 12
    terms = [
        Term("follows", tie(shape, chord), {"all": 1.0, "third": 1.0, "idiom": 0.4, "own": 0.4}),
        Term("follows", tie(shape, QUALITY[before], QUALITY[chord], interval), {"all": 0.6, "idiom": 0.3}),
        Term("follows", tie(shape, before, chord), {"third": 0.4, "own": 0.3}),
    ]
    position, place, chord = np.ogrid[:POSITIONS, :PLACES, :CHORDS]
    shape = (POSITIONS, PLACES, CHORDS)
    stress = np.array(STRESS)[position]
    terms.append(Term("stays", tie(shape, position), {"all": 1.5, "idiom": 0.8}))
    terms.append(Term("stays", tie(shape, stress, place % 2), {"all": 0.3, "idiom": 0.3}))
    terms.append(Term("stays", tie(shape, position, place), {"all": 0.15, "idiom": 0.2}))
    for table in ("arrives", "stays"):
        terms += [
            Term(table, tie(shape, stress, chord), {"third": 0.3, "own": 0.2}),
            Term(table, tie(shape, stress, place % 4, ROOT[chord]), {"all": 0.2, "idiom": 0.15}),
            Term(table, tie(shape, stress, place, ROOT[chord]), {"all": 0.25, "idiom": 0.25}),
            Term(table, tie(shape, position, place, chord), {"third": 0.1, "own": 0.15}),
        ]
    feature, chord = np.ogrid[:FEATURES, :CHORDS]
    shape = (FEATURES, CHORDS)
    role, degree = np.divmod(feature, 12)
    family = FAMILY[np.minimum(role, ROLES - 1)]
    above_root = (degree - ROOT[chord]) % 12
    notes = role < CHORD_ROLES
    terms += [
        Term("chord_weights", tie(shape, family, QUALITY[chord], above_root, where=notes), {"all": 0.4, "idiom": 0.1}),
        Term("chord_weights", tie(shape, role, QUALITY[chord], above_root, where=notes), {"all": 0.15, "idiom": 0.08}),
        Term("chord_weights", tie(shape, family, degree, chord, where=notes), {"third": 0.05, "own": 0.04}),
        Term("chord_weights", tie(shape, role, degree, chord, where=notes), {"third": 0.025, "own": 0.025}),
    ]
    return terms


def tables_of(layer: ChordLayer) -> Tables:
    weights = np.ascontiguousarray(layer.chord_weights.swapaxes(0, 1))
    return {"follows": layer.follows, "arrives": layer.arrives, "stays": layer.stays, "chord_weights": weights}


def fit_chords(
    base: ChordLayer,
    examples: Sequence[Example],
    *,
    steps: int,
    only: Collection[int] | None = None,
    progress: Progress = quiet,
) -> ChordLayer:
    """With `only`, the other contexts stay as they are."""
    known = [piece for piece in pieces(examples, _PIECE) if (piece.chords != UNKNOWN).any()]
    if not known:
        return base
    before = tables_of(base)
    task = "Learning the chords"
    tables = descend(
        before, _terms(), known, slopes, steps=steps, batch=_BATCH, rate=_RATE, task=task, progress=progress
    )
    if only is not None:
        others = [context for context in range(len(base.follows)) if context not in only]
        for name, table in tables.items():
            table[others] = before[name][others]
    tables["chord_weights"] = np.ascontiguousarray(tables["chord_weights"].swapaxes(0, 1))
    return replace(base, **tables)


def model_labelled(layer: ChordLayer, examples: Sequence[Example]) -> list[Example]:
    """The examples, with the chords that the layer gives them with hindsight."""
    tables = tables_of(layer)
    labelled = []
    for first in range(0, len(examples), _BATCH):
        some = examples[first : first + _BATCH]
        batch = Batch(tables, some)
        for example, chances in zip(some, np.split(batch.whole[batch.data.rows], batch.data.starts[1:])):
            chords = steadiest(chances, WHOLE_COST[IDIOM_OF[example.context], example.positions])
            labelled.append(example._replace(chords=np.array(chords)))
    return labelled


def count_forms(base: ChordLayer, examples: Sequence[Example]) -> ChordLayer:
    """Counts each beat's form by its chord and the different chord before it."""
    counts = np.zeros_like(base.forms)
    for example in examples:
        chords = example.chords
        starts = np.flatnonzero(np.diff(chords, prepend=UNKNOWN - 1))
        before = np.repeat(chords[np.maximum(starts - 1, 0)], np.diff(starts, append=len(chords)))
        share = 1 / np.repeat(np.diff(starts, append=len(chords)), np.diff(starts, append=len(chords)))
        known = (chords != UNKNOWN) & (before != UNKNOWN)
        np.add.at(counts[example.context], (before[known], chords[known], example.forms[known]), share[known])
    kept = np.where(counts.any(axis=(1, 2, 3), keepdims=True), _FORM_MEMORY, 1)
    counts += kept * base.forms
    return replace(base, forms=counts * min(1, 30000 / max(float(counts.max()), 1)))  # to fit 16 bits
