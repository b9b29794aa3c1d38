"""`ripieno inspect`"""

from argparse import Namespace
from collections import Counter
from itertools import zip_longest
from pathlib import Path

from ..models import Network, Style, load_network
from ..models.thesis.inspection import frequencies, phrase_graph, transitions
from ..models.thesis.layers import Slot, context_of, structure
from ..models.voices.form import CADENCES, SECTIONS, cadence_structure
from ..music import Chord, Key, Metre, RipienoError
from ..support.errors import unknown
from .display import table
from .options import band_of
from .paths import write_beside


def print_transitions(title: str, columns: list[list[tuple[str, float]]]) -> None:
    rows = zip_longest(*([f"{name} {chance:.4f}" for name, chance in column] for column in columns), fillvalue="")
    table(title, [f"phrase {n}" for n in range(1, len(columns) + 1)], list(rows))


def _print_cadences(style: Style, key: Key) -> None:
    counts = style.layers["cadences"].tables(cadence_structure()).emission[int(key.minor)].sum(axis=0)
    made = Counter(dict(zip(CADENCES, counts.tolist())))
    rows = [
        [
            Chord.on(c.root + key.tonic, "m" * c.minor).name(key),
            "its dominant" if c.authentic else "elsewhere",
            round(n),
        ]
        for c, n in made.most_common(10)
    ]
    table(f"Where phrases end, in {key}", ["chord", "from", "phrases"], rows)


def _slot(style: Style, network: Network, name: str | None, context: str) -> Slot:
    layers = {layer.name: layer for layer in network.layers[1:]}
    if name and name not in layers:
        raise unknown("layer", name, layers)
    slot = Slot.of(network, layers[name] if name else network.layers[1], context)
    if str(slot) not in style.layers:
        raise RipienoError(f"this style has not learnt {network.name} in {context}")
    return slot


def run(args: Namespace) -> None:
    style, network = band_of(args)
    key = Key() if args.key in (None, "auto") else Key.parse(args.key)
    context = context_of(key, Metre.parse(args.metre or "4/4"))
    table("The style", list(style.about), [list(style.about.values())])
    # The ensemble's voice layers are no table that could be printed, so B-S shows the style's voice leading.
    counted = load_network("B-S") if network.learnt else network
    slot = _slot(style, counted, args.layer, context)
    if network.learnt:
        names, graph = [*SECTIONS, "end"], phrase_graph(style.layers["cadences"], cadence_structure())
        _print_cadences(style, key)
    else:
        metre = Slot.of(network, network.layers[0], context)
        names = [*(f"phrase {n + 1}" for n in range(network.phrases)), "end"]
        graph = phrase_graph(style.layers[str(metre)], structure(metre)) if network.phrases else None
    if graph is not None:
        table("The phrase graph", ["from", *names], [[name, *row] for name, row in zip(names[:-1], graph.tolist())])
    given = args.input or (context[-3] if slot.layer.hears == ("metre",) else "G")
    title = f"{counted.name}, {slot.layer.label}, {context}: from {args.origin}, given {given}"
    print_transitions(title, transitions(style.layers[str(slot)], slot, args.origin, given))
    symbols, pairs = frequencies(style.layers[str(slot)], slot)
    table(
        "The commonest symbols",
        ["rank", "symbol", "count"],
        [[n, *s] for n, s in enumerate(symbols.most_common(12), 1)],
    )
    if args.out:
        from . import pictures

        series = {slot.layer.plays[0]: symbols, f"{slot.layer.label} pairs": pairs}
        figures = {"rank-frequency.png": pictures.rank_frequency(series)}
        if graph is not None:
            figures["phrase-graph.png"] = pictures.phrase_graph(names, graph)
        written = [
            write_beside(args.out / name, pictures.encode(figure, Path(name))) for name, figure in figures.items()
        ]
        print("\nThe pictures are", " and ".join(map(str, written)))
