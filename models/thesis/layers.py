"""The thesis's layers: their left-to-right phrase structure, and their training."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...music import Key, Metre, Score
from ...support.workers import Progress, quiet, spread
from ..hmm.counts import Counts
from ..hmm.hhmm import HHMM
from ..hmm.hierarchy import Hierarchy, Tables, lidstone, parents_of
from ..hmm.sampling import Impossible
from ..network import Layer, Network
from .symbols import CLOSE, DEGREE, END, FIRST_HELD, NO_DEGREE, OPEN, ORNAMENTS, Sampled, alphabet

# Each layer is trained apart for each mode and metre. The thesis has only the first.
CONTEXTS = ("major 4/4", "minor 4/4", "major 3/4", "minor 3/4")
_TOLERANCE = 5e-4  # at which training has converged
Pairs = list[tuple[np.ndarray, np.ndarray]]  # for each piece, what a layer plays and what it hears


def context_of(key: Key, metre: Metre) -> str:
    return f"{'minor' if key.minor else 'major'} {metre}"


class Slot(NamedTuple):
    """What a trained layer is. Networks that agree on all of it share the layer."""

    layer: Layer
    rate: int
    phrases: int
    context: str

    @classmethod
    def of(cls, network: Network, layer: Layer, context: str) -> Slot:
        return cls(layer, network.rate, 0 if layer.table == "passing" else network.phrases, context)

    def __str__(self) -> str:
        return f"{self.layer.label}, rate {self.rate}, {self.phrases} phrases, {self.context}"


def state_of_symbol(part: str) -> np.ndarray:
    """Within a phrase, the production state that emits each symbol. Enharmonic names share one."""
    symbols = np.arange(len(alphabet(part)))
    if part == "metre":
        return np.array([OPEN, CLOSE, -1, *(symbols[3:] - 1)])
    states = 2 + DEGREE + (NO_DEGREE + 1) * (symbols >= FIRST_HELD)  # after the two brackets
    return np.array([OPEN, CLOSE, -1, *states[3:]])


def structure(slot: Slot, inputs: int | None = None) -> Hierarchy:
    """Even probabilities over all that the layer may do."""
    layer = slot.layer
    phrases = slot.phrases
    if layer.table == "passing":
        return Hierarchy.uniform([1], len(ORNAMENTS), inputs or 12 * 12)  # pairs of pitch classes
    emits = state_of_symbol(layer.plays[0])
    size = int(emits.max()) + 1
    copies = max(phrases, 1)
    parent, leaves = parents_of([*[[size]] * phrases, 1] if phrases else [size + 1])
    last = leaves - 1  # the end of the piece: a production state beside the phrase states
    vertical, end = np.zeros((2, len(parent)))
    horizontal = np.zeros((len(parent), len(parent)))
    emission = np.zeros((leaves, len(emits)))
    emission[last, END] = 1
    for at in range(0, copies * size, size):
        emission[at : at + size] = np.arange(size)[:, None] == emits
        vertical[at + OPEN] = horizontal[at + OPEN, at + 2 : at + size] = 1
        horizontal[at + 2 : at + size, at + CLOSE : at + size] = 1
        if phrases:
            end[at + CLOSE] = 1
        else:
            horizontal[CLOSE, [OPEN, last]] = 1
    for n in range(phrases):
        # The first and last phrase states are used once; those between may repeat.
        horizontal[leaves + n, leaves + n] = 0 < n < phrases - 1 or (phrases < 3 and n == 0)
        horizontal[leaves + n, leaves + n + 1 if n < phrases - 1 else last] = 1
    vertical[leaves : leaves + 1] = 1
    kinds = inputs or (len(alphabet(layer.hears[0])) if layer.hears else 1)
    one = Tables(vertical[None], horizontal[None], end[None], emission[None])
    even = Hierarchy(parent, one).with_counts(one).tables
    return Hierarchy(parent, Tables(*(np.broadcast_to(t, (kinds, *t.shape[1:])) for t in even)))


def layer_model(counts: Counts, slot: Slot, smoothing: float = 0.0, backoff: float = 0.0) -> HHMM:
    """As in the thesis, only the pitch layers are smoothed.

    With `backoff`, each row in a phrase state gets that many counts, shared out as all the phrases together would
    have it, in place of Lidstone's even ones. It is those pooled counts that then get `smoothing`.
    """
    shape = structure(slot)
    if not (smoothing and slot.layer.hears and slot.layer.table == "counts"):
        return counts.model(shape)
    if not (backoff and slot.phrases):
        return counts.model(shape, smoothing)
    own = counts.tables(shape)
    prior = Tables(*(smoothing * (table > 0) for table in shape.tables))
    size = shape.production // slot.phrases
    phrases = [slice(at, at + size) for at in range(0, slot.phrases * size, size)]
    for table, added, is_square in ((own.horizontal, prior.horizontal, True), (own.emission, prior.emission, False)):
        blocks = [np.s_[:, phrase, phrase if is_square else slice(None)] for phrase in phrases]
        pooled = lidstone(added[blocks[0]] + sum(table[block] for block in blocks), 0)
        for block in blocks:
            added[block] = backoff * pooled
    return HHMM(shape.with_counts(Tables(*map(np.add, own, prior))))


def train_layer(job: tuple[Slot, Pairs]) -> Counts | None:
    """None if the layer's structure can produce none of the pieces."""
    slot, pairs = job
    outputs, inputs = zip(*pairs)
    seen = np.unique(np.concatenate(inputs))  # inputs that never occur need no tables
    try:
        renumbered = [seen.searchsorted(each) for each in inputs]
        model = HHMM(structure(slot, len(seen))).fit(outputs, renumbered, tolerance=_TOLERANCE)
    except Impossible:
        return None
    counts = Tables(*(np.zeros(table.shape) for table in structure(slot).tables))
    for full, part in zip(counts, model.counts or ()):
        full[seen] = part
    return Counts.of(counts)


def slots_of(networks: Iterable[Network], contexts: Sequence[str] = CONTEXTS) -> list[Slot]:
    """The distinct layers that these networks need, in each context."""
    counted = [network for network in networks if not network.learnt]
    slots = (Slot.of(n, layer, c) for n in counted for layer in n.layers for c in contexts)
    return list({str(slot): slot for slot in slots}.values())


def sample_scores(scores: Sequence[Score], rate: int, context: str) -> list[Sampled]:
    """The scores that stay in this mode and metre, as symbols."""
    fitting = (score for score in scores if context_of(score.key, score.metre) == context)
    return [Sampled(score, rate) for score in fitting if not score.metre_changes]


def pairs_of(pieces: Sequence[Sampled], layer: Layer) -> Pairs:
    """Of the pieces that have the layer's voices."""
    return [pair for piece in pieces if (pair := piece.sequences(layer))]


def train_layers(
    slots: Sequence[Slot], scores: Sequence[Score], progress: Progress = quiet, fewest: int = 1
) -> dict[str, Counts]:
    """Each layer for which there are at least `fewest` pieces."""
    sampled = {pair: sample_scores(scores, *pair) for pair in {(s.rate, s.context) for s in slots}}
    jobs = []
    for slot in slots:
        pairs = pairs_of(sampled[slot.rate, slot.context], slot.layer)
        if len(pairs) >= fewest:
            jobs.append((slot, pairs))
    trained = list(spread(train_layer, jobs, "Training the thesis's layers", progress))
    return {str(slot): counts for (slot, _), counts in zip(jobs, trained) if counts}
