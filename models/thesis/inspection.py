"""What a layer has learnt, in forms that can be printed or drawn."""

from collections import Counter

import numpy as np

from ...music import RipienoError
from ...support.errors import unknown
from ..hmm.counts import Counts
from ..hmm.hierarchy import ROOT, Hierarchy
from .layers import Slot, layer_model, state_of_symbol, structure
from .symbols import PITCH_SYMBOLS, alphabet

_LEAST_SHOWN = 5e-5  # a smaller chance would print as 0.0000


def phrase_graph(counts: Counts, shape: Hierarchy) -> np.ndarray:
    """(phrase states + the end, the same): the moves on the middle level, over all inputs."""
    # The end, a production state, is numbered first.
    top = np.roll(np.flatnonzero(shape.parent == ROOT), -1)
    moves = counts.tables(shape).horizontal.sum(axis=0)[np.ix_(top, top)]
    return moves / np.maximum(moves.sum(axis=1, keepdims=True), 1e-12)


def transitions(
    counts: Counts,
    slot: Slot,
    origin: str,
    given: str,
) -> list[list[tuple[str, float]]]:
    """Table 7.2: for each phrase state, where `origin` goes given an input, least likely first."""
    if slot.layer.table != "counts" or not slot.layer.hears:
        raise RipienoError("a transition table needs a layer that plays a voice")
    inputs = alphabet(slot.layer.hears[0])
    for what, symbol, known in (("pitch", origin, PITCH_SYMBOLS[3:]), ("input", given, inputs)):
        if symbol not in known:
            raise unknown(what, symbol, known)
    tables = layer_model(counts, slot).hierarchy.tables
    emits = state_of_symbol(slot.layer.plays[0])
    u = inputs.index(given)
    size = int(emits.max()) + 1
    columns = []
    for at in range(0, size * max(slot.phrases, 1), size):
        chance = (
            tables.horizontal[u, at + emits[PITCH_SYMBOLS.index(origin)], : len(tables.emission[u])]
            @ tables.emission[u]
        )
        shown = [s for s in np.argsort(chance) if chance[s] >= _LEAST_SHOWN]
        columns.append([(PITCH_SYMBOLS[s], float(chance[s])) for s in shown])
    return columns


def frequencies(counts: Counts, slot: Slot) -> tuple[Counter[str], Counter[str]]:
    """How often a layer's training pieces had each symbol, and each pair of input and symbol."""
    together = counts.tables(structure(slot)).emission.sum(axis=1).round().astype(int)
    names = alphabet(slot.layer.plays[0])
    inputs = alphabet(slot.layer.hears[0])
    pairs = {f"{inputs[u]}/{names[s]}": int(together[u, s]) for u, s in zip(*together.nonzero())}
    return +Counter(dict(zip(names, together.sum(axis=0).tolist()))), Counter(pairs)
