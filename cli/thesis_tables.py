"""`ripieno evaluate --thesis`: the thesis's tables, trained afresh on its kind of chorale."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..models import Network, load_network
from ..models.evaluation import Bits, sampled_bits
from ..models.hmm.counts import Counts
from ..models.hmm.hierarchy import lidstone
from ..models.thesis.comparison import compare
from ..models.thesis.inspection import frequencies, transitions
from ..models.thesis.layers import (
    CONTEXTS,
    Slot,
    layer_model,
    sample_scores,
    slots_of,
    train_layers,
)
from ..models.thesis.symbols import CLOSE, DEGREE, END, MARKS, PITCH_SYMBOLS, Sampled
from ..music import Score
from .display import table
from .inspect import print_transitions

_CONTEXT = CONTEXTS[0]
_TABLES = (
    ("8.13", "B-S", 0),
    ("8.14", "S-B", 0),
    ("8.15", "B-S", 0.1),
    ("8.16", "S-B", 0.1),
    ("8.17", "B-S-flat", 0),
    ("8.17, smoothed", "B-S-flat", 0.1),
    ("8.18", "B-S-A-T", 0),
    ("8.19", "B-S-A-S-T", 0),
)


def _cell(bits: float, rejected: int) -> str:
    return ("-" if np.isnan(bits) else f"{bits:.3f}") + f" ({rejected})" * bool(rejected)


def _endings(lines: Sequence[np.ndarray]) -> list[float]:
    """The percentages of bass lines that reach the end mark, end on the tonic, and end V-I."""
    ended = [line for line in lines if len(line) > 4 and line[-1] == END and line[-2] == CLOSE]
    degrees = [DEGREE[line[line >= len(MARKS)]] for line in ended]
    home = [d for d in degrees if d[-1] == 0]
    perfect = [d for d in home if d[d != 0][-1:].tolist() == [7]]
    return [100 * len(some) / len(lines) for some in (ended, home, perfect)]


def _cadences(layers: dict[str, Counts], network: Network, look_ahead: bool) -> list[float]:
    slots = [Slot.of(network, layer, _CONTEXT) for layer in network.layers[:2]]
    metre, bass = (layer_model(layers[str(slot)], slot) for slot in slots)
    rng = np.random.default_rng(0)
    lines = []
    for _ in range(300):
        beats = metre.walk(800, stop=END, seed=rng)
        lines.append(bass.sample(beats, seed=rng) if look_ahead else bass.walk(beats, seed=rng))
    return _endings(lines)


def _print_comparison(training: Sequence[Score], held_out: Sequence[Score]) -> None:
    networks = (load_network("B-S"), load_network("B-S-flat"))
    whole, told = (compare(*networks, training, held_out, [_CONTEXT], told_marks=each) for each in (False, True))
    table(
        "B-S, cross-validated; held-out bits a symbol in its pitch layers (95% interval)",
        ["", "bits", "less flat", "told the marks", "less flat"],
        [[name, *whole[name].cells, *told[name].cells] for name in whole],
    )


def print_tables(training: Sequence[Score], held_out: Sequence[Score]) -> None:
    networks = [replace(load_network(name), rate=rate) for _, name, _ in _TABLES for rate in (4, 2)]
    layers = train_layers(slots_of(networks, [_CONTEXT]), training)
    bass = Slot.of(networks[0], networks[0].layers[1], _CONTEXT)
    sampled = {rate: [sample_scores(scores, rate, _CONTEXT) for scores in (training, held_out)] for rate in (4, 2)}
    originals, unseen = sampled[4]
    print(f"{len(originals)} training and {len(unseen)} held-out chorales, major and in 4/4.")

    amounts = (0, 1, 0.5, 0.1)
    rows = zip("XYZ", *(lidstone(np.array([3, 0, 2]), amount).tolist() for amount in amounts))
    header = ["", *(f"λ = {a}" for a in amounts)]
    table("Table 3.1: additive smoothing of X Z X X Z", header, list(rows))

    seen = frequencies(layers[str(bass)], bass)[0]
    amounts = (0, 0.1, 0.3, 0.5, 1)
    names = [name for name, _ in seen.most_common()]
    counts = np.array([*(seen[name] for name in names), *[0] * (len(PITCH_SYMBOLS) - len(names))])
    percentages = [(100 * lidstone(counts, a)).tolist() for a in amounts]
    rows = zip([*names, "each unseen"], counts.tolist(), *percentages)
    table(
        "Table 7.1: bass symbols at the crotchet rate, in percent",
        ["symbol", "count", *(f"λ = {a}" for a in amounts)],
        list(rows),
    )
    from_c = transitions(layers[str(bass)], bass, "C", "4")
    print_transitions("Table 7.2: the bass, from C, given beat 4", from_c)

    def bits(name: str, rate: int, smoothing: float, pieces: list[Sampled]) -> dict[str, Bits]:
        network = replace(load_network(name), rate=rate, smoothing=smoothing, backoff=0)
        return sampled_bits(layers, network, {_CONTEXT: pieces})

    def total(found: dict[str, Bits]) -> float:
        return sum(each.bits for each in found.values())

    for number, name, smoothing in _TABLES:
        columns = [bits(name, rate, smoothing, pieces) for rate, halves in sampled.items() for pieces in halves]
        cells = [[label, *(_cell(*each[label][:2]) for each in columns)] for label in columns[0]]
        table(
            f"Table {number}: {name}, λ = {smoothing}; bits a symbol (pieces rejected)",
            ["layer", "crotchets, training", "held out", "quavers, training", "held out"],
            [*cells, ["total", *(_cell(total(column), 0) for column in columns)]],
        )
    _print_comparison(training, held_out)

    endings = [["Bach, held out", *_endings([piece.parts["bass"] for piece in unseen])]]
    for name in ("B-S", "B-S-flat"):
        for look_ahead in (False, True):
            how = "backward messages" if look_ahead else "random walk"
            endings.append([f"{name}, {how}", *_cadences(layers, load_network(name), look_ahead)])
    table(
        "Endings of 300 unsmoothed bass lines, in percent",
        ["", "reach the end", "on the tonic", "from the dominant"],
        endings,
        0,
    )
