"""The slope of the chord level's loss, where the key, the idiom and the place are known.

The loss is minus the log of the true chord's chance in three ways: as each beat begins, with hindsight, and from
the chord before alone. The first two are what is played; the third keeps the moves fit to draw phrases from.
"""

from collections.abc import Sequence

import numpy as np

from ...hmm.trellis import Packed
from ..beats import POSITIONS
from ..layer import TONIC, joined, move_parts
from ..levels import PLACES
from ..triads import CHORDS
from .descent import Tables
from .examples import UNKNOWN, Example, design

LIVE = 1.0
WHOLE = 2.0
MOVES = 0.4
# Arrangers differ. A chord counts in proportion to this power of its own chance, so that an odd one teaches little.
DOUBT = 0.4
_TINY = 1e-12


def _normalised(rows: np.ndarray) -> np.ndarray:
    return rows / rows.sum(axis=1, keepdims=True)


def _times(rows: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    return (rows[:, None] @ matrices)[:, 0]


class Batch:
    """Examples laid out as the rows of a `Packed`, with the forward and backward passes under some tables."""

    def __init__(self, tables: Tables, examples: Sequence[Example]) -> None:
        inputs = [(each.context * POSITIONS + each.positions) * PLACES + each.places for each in examples]
        self.data = data = Packed([each.chords for each in examples], inputs)
        order = np.argsort(data.rows)
        self.weights = np.repeat([each.weight for each in examples], data.lengths)[order].astype(np.float32)
        self.weights *= data.outputs != UNKNOWN
        contexts = data.inputs // (POSITIONS * PLACES)
        self.groups = {int(context): np.flatnonzero(contexts == context) for context in np.unique(contexts)}
        self.designs = {}
        likelihoods = []
        for name in ("whole", "onset"):
            rows = np.concatenate([getattr(each, name) for each in examples])[order]
            logits = np.empty((len(rows), CHORDS), np.float32)
            for context, members in self.groups.items():
                self.designs[name, context] = design(rows[members])
                logits[members] = self.designs[name, context] @ tables["chord_weights"][context]
            likelihoods.append(np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -20)))
        self.fit, onset = likelihoods

        self.used, self.inputs = np.unique(data.inputs, return_inverse=True)
        arrives, stays = (tables[name].reshape(-1, CHORDS)[self.used] for name in ("arrives", "stays"))
        self.changes, self.stay = move_parts(tables["follows"][self.used // (POSITIONS * PLACES)], arrives, stays)
        self.moves = joined(self.changes, self.stay)
        self.opening = 0.8 * np.eye(CHORDS, dtype=np.float32)[TONIC[contexts[: data.first]]] + 0.2 / CHORDS
        self.predicted = np.empty_like(self.fit)
        self.alpha = np.empty_like(self.fit)
        self.beta = np.ones_like(self.fit)
        self._pass()
        self.live = _normalised(self.predicted * onset)
        self.whole = _normalised(self.alpha * self.beta)

    def _pass(self) -> None:
        """`fit` is rescaled, so that alpha = predicted * fit and each row of alpha * beta sums to 1."""
        fit = self.fit
        for before, rows in [(None, slice(0, self.data.first)), *self.data.steps]:
            belief = self.opening if before is None else self.alpha[before]
            self.predicted[rows] = _times(belief, self.moves[self.inputs[rows]])
            fit[rows] /= (self.predicted[rows] * fit[rows]).sum(axis=1, keepdims=True)
            self.alpha[rows] = self.predicted[rows] * fit[rows]
        for before, rows in reversed(self.data.steps):
            self.beta[before] = _times(fit[rows] * self.beta[rows], self.moves[self.inputs[rows]].transpose(0, 2, 1))


def _slope(chances: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (weights * (2 * np.vecdot(chances, truth)) ** DOUBT)[:, None] * (chances - truth)


def slopes(tables: Tables, examples: Sequence[Example]) -> Tables:
    """Backpropagation through both passes. The loss does not depend on their scales, which count as constants."""
    batch = Batch(tables, examples)
    data, fit, alpha, beta = batch.data, batch.fit, batch.alpha, batch.beta
    truth = np.eye(CHORDS, dtype=np.float32)[data.outputs]
    d_onset = LIVE * _slope(batch.live, truth, batch.weights)  # in the logits, as is d_fit
    d_whole = WHOLE * _slope(batch.whole, truth, batch.weights)
    d_predicted = (d_onset + d_whole) / (batch.predicted + _TINY)
    d_fit = d_whole.copy()
    for before, rows in reversed(data.steps):
        d_alpha = _times(d_predicted[rows], batch.moves[batch.inputs[rows]].transpose(0, 2, 1))
        d_predicted[before] += d_alpha * fit[before]
        d_fit[before] += d_alpha * alpha[before]
    message = fit * beta
    d_beta = d_whole / (beta + _TINY)
    for before, rows in data.steps:
        d_message = _times(d_beta[before], batch.moves[batch.inputs[rows]])
        d_beta[rows] += d_message * fit[rows]
        d_fit[rows] += d_message * message[rows]

    origin = np.concatenate([batch.opening, alpha[data.previous]])
    d_origin = np.concatenate([0 * batch.opening, d_beta[data.previous]])
    d_moves = np.empty_like(batch.moves)  # in their logs
    by_input = np.split(np.argsort(batch.inputs, kind="stable"), np.cumsum(np.bincount(batch.inputs))[:-1])
    for n, rows in enumerate(by_input):
        d_moves[n] = origin[rows].T @ d_predicted[rows] + d_origin[rows].T @ message[rows]
    d_moves *= batch.moves
    later = slice(data.first, None)
    known = batch.weights[later] * (data.outputs[data.previous] != UNKNOWN)
    np.add.at(d_moves, (batch.inputs[later], data.outputs[data.previous], data.outputs[later]), -MOVES * known)

    found = {name: np.zeros_like(table) for name, table in tables.items()}
    for context, rows in batch.groups.items():
        whole, onset = (batch.designs[name, context].T for name in ("whole", "onset"))
        found["chord_weights"][context] = whole @ d_fit[rows] + onset @ d_onset[rows]
    d_stay = np.einsum("...ii->...i", d_moves).copy()
    np.einsum("...ii->...i", d_moves)[:] = 0
    d_change = d_moves.sum(axis=2)
    d_moves -= d_change[:, :, None] * batch.changes
    found["stays"].reshape(-1, CHORDS)[batch.used] = d_stay * (1 - batch.stay) - d_change * batch.stay
    found["arrives"].reshape(-1, CHORDS)[batch.used] = d_moves.sum(axis=1)
    for context in batch.groups:
        found["follows"][context] = d_moves[batch.used // (POSITIONS * PLACES) == context].sum(axis=0)
    return found
