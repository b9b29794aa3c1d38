"""A fair test of the hierarchy against flat layers: cross-validation, a control, and an interval."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...music import Score, split_by_tune
from ..hmm.hhmm import HHMM
from ..network import Network
from .layers import CONTEXTS, Pairs, Slot, layer_model, pairs_of, sample_scores, train_layer
from .symbols import CLOSE, MARKS, Sampled

Amounts = tuple[float, float]  # smoothing and back-off
FOLDS = 5
THESIS: Amounts = (0.1, 0.0)
_RESAMPLINGS = 2000
_INTERVAL = (2.5, 97.5)  # percentiles


class _Split(NamedTuple):
    context: str
    training: list[Sampled]
    unseen: list[Sampled]


class _Scored(NamedTuple):
    """Some unseen pieces, under a network's pitch layers."""

    bits: np.ndarray  # (amounts, layers, pieces); infinite for a piece that is rejected
    symbols: np.ndarray  # (layers, pieces)

    @property
    def accepted(self) -> np.ndarray:
        """The numbers of the pieces that nothing rejects. A hierarchy rejects one with too few phrases."""
        return np.flatnonzero(np.isfinite(self.bits).all(axis=(0, 1)))

    def total(self, pieces: np.ndarray) -> np.ndarray:
        """(amounts, ...): bits a symbol over the last axis of `pieces`, added up over the layers."""
        return (self.bits[..., pieces].sum(axis=-1) / self.symbols[:, pieces].sum(axis=-1)).sum(axis=1)


class Result(NamedTuple):
    bits: float
    less_flat: float
    low: float  # and the interval of that difference, from resampling the pieces
    high: float

    @property
    def cells(self) -> tuple[str, str]:
        difference = f"{self.less_flat:+.3f} ({self.low:+.3f} to {self.high:+.3f})"
        return f"{self.bits:.3f}", difference if self.less_flat else ""


def shuffled(pairs: Pairs, rng: np.random.Generator) -> Pairs:
    """Each piece's phrases in a random order, so that a phrase state learns nothing from its place."""
    mixed = []
    for outputs, inputs in pairs:
        *phrases, end = np.split(np.arange(len(outputs)), np.flatnonzero(outputs == CLOSE) + 1)
        order = np.concatenate([*(phrases[n] for n in rng.permutation(len(phrases))), end])
        mixed.append((outputs[order], inputs[order]))
    return mixed


def _bits(model: HHMM, pairs: Pairs, told_marks: bool) -> np.ndarray:
    """For each piece; with `told_marks`, those that are left once its brackets and end mark are known.

    A hierarchy pays for guessing which phrase is the last. When it plays, backward messages tell it.
    """
    outputs, inputs = zip(*pairs)
    likelihoods = model.score_each(outputs, inputs)
    if told_marks:
        tables = model.hierarchy.tables
        merged = np.add.reduceat(tables.emission, [*MARKS, len(MARKS)], axis=2)  # all notes as one symbol
        outline = HHMM(replace(model.hierarchy, tables=tables._replace(emission=merged)))
        likelihoods -= np.nan_to_num(outline.score_each([np.minimum(each, len(MARKS)) for each in outputs], inputs))
    return -likelihoods / math.log(2)


def _sampled(training: Sequence[Score], unseen: Sequence[Score], rate: int, contexts: Sequence[str]) -> list[_Split]:
    splits = (_Split(each, sample_scores(training, rate, each), sample_scores(unseen, rate, each)) for each in contexts)
    return [split for split in splits if split.training and split.unseen]


def _scored(
    network: Network,
    amounts: Sequence[Amounts],
    splits: Sequence[_Split],
    *,
    shuffle: np.random.Generator | None = None,
    told_marks: bool = False,
) -> _Scored:
    """Every piece must have the network's voices."""
    layers = network.pitch_layers
    bits = []
    symbols = []
    for context, training, unseen in splits:
        bits.append(np.full((len(amounts), len(layers), len(unseen)), np.inf))
        symbols.append(np.empty((len(layers), len(unseen))))
        for n, layer in enumerate(layers):
            slot = Slot.of(network, layer, context)
            pairs = pairs_of(training, layer)
            tested = pairs_of(unseen, layer)
            symbols[-1][n] = [len(outputs) for outputs, _ in tested]
            if counts := train_layer((slot, shuffled(pairs, shuffle) if shuffle else pairs)):
                bits[-1][:, n] = [_bits(layer_model(counts, slot, *each), tested, told_marks) for each in amounts]
    return _Scored(np.concatenate(bits, axis=-1), np.concatenate(symbols, axis=-1))


def folds(scores: Sequence[Score], count: int = FOLDS) -> Iterator[tuple[list[Score], list[Score]]]:
    """Splits that leave each piece out once, together with the other settings of its tune."""
    done: list[Score] = []
    rest = list(scores)
    for left in range(count, 0, -1):
        rest, unseen = split_by_tune(rest, 1 / left)
        yield done + rest, unseen
        done = done + unseen


def cross_validate(
    network: Network,
    amounts: Sequence[Amounts],
    training: Sequence[Score],
    contexts: Sequence[str] = CONTEXTS,
) -> dict[Amounts, float]:
    """Bits a symbol for each way of smoothing, from the training pieces alone."""
    splits = [split for fold in folds(training) for split in _sampled(*fold, network.rate, contexts)]
    scored = _scored(network, amounts, splits)
    return dict(zip(amounts, scored.total(scored.accepted).tolist()))


def compare(
    deep: Network,
    flat: Network,
    training: Sequence[Score],
    held_out: Sequence[Score],
    contexts: Sequence[str] = CONTEXTS,
    *,
    told_marks: bool = False,
) -> dict[str, Result]:
    """Each network with its own smoothing, beside the thesis's and the control, on the pieces that all accept."""
    rng = np.random.default_rng(0)
    score = partial(_scored, splits=_sampled(training, held_out, deep.rate, contexts), told_marks=told_marks)
    own = (deep.smoothing, deep.backoff)
    parts = (score(flat, [(flat.smoothing, 0)]), score(deep, [THESIS, own]), score(deep, [own], shuffle=rng))
    names = ("flat", "hierarchy, Lidstone", "hierarchy, back-off", "back-off, phrases shuffled")
    scored = _Scored(np.concatenate([part.bits for part in parts]), parts[0].symbols)
    pieces = scored.accepted
    totals = scored.total(pieces)
    resampled = scored.total(rng.choice(pieces, (_RESAMPLINGS, len(pieces))))
    low, high = np.percentile(resampled - resampled[0], _INTERVAL, axis=1)
    rows = np.stack([totals, totals - totals[0], low, high], axis=1)
    return {name: Result(*row) for name, row in zip(names, rows.tolist())}
