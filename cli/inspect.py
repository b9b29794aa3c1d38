"""`ripieno inspect`"""

from argparse import Namespace
from collections import Counter
from itertools import zip_longest
from pathlib import Path

from ..models import Network, Style, load_network
from ..models.harmony.inspection import Habits, habits
from ..models.patterns import toml_of
from ..models.thesis.inspection import frequencies, phrase_graph, transitions
from ..models.thesis.layers import Slot, context_of, structure
from ..models.voices.form import CADENCES, SECTIONS, cadence_structure
from ..music import Key, Metre, RipienoError
from ..support.errors import unknown
from .display import table
from .options import band_of
from .paths import write_beside

_LISTED = 8
_RARE = 0.005  # a share that is not worth listing


def print_transitions(title: str, columns: list[list[tuple[str, float]]]) -> None:
    rows = zip_longest(*([f"{name} {chance:.4f}" for name, chance in column] for column in columns), fillvalue="")
    table(title, [f"phrase {n}" for n in range(1, len(columns) + 1)], list(rows))


def _print_cadences(style: Style, key: Key) -> None:
    counts = style.layers["cadences"].tables(cadence_structure()).emission[int(key.minor)].sum(axis=0)
    made = Counter(dict(zip(CADENCES, counts.tolist())))
    rows = [
        [
            c.transposed(key.tonic).chord.name(key),
            "its dominant" if c.authentic else "elsewhere",
            round(n),
        ]
        for c, n in made.most_common(10)
    ]
    table(f"Where phrases end, in {key}", ["chord", "from", "phrases"], rows)


def _print_chords(idioms: dict[str, Habits], key: Key, metre: Metre) -> None:
    chords = []
    moves = []
    for found in idioms.values():
        commonest = (-found.shares).argsort()[:_LISTED]
        chords.append([f"{found.names[n]} {found.shares[n]:.0%}" for n in commonest if found.shares[n] > _RARE])
        pairs = (divmod(cell, len(found.names)) for cell in (-found.moves).argsort(axis=None)[:_LISTED])
        moves.append(
            [
                f"{found.names[a]} to {found.names[b]} {found.moves[a, b]:.0%}"
                for a, b in pairs
                if found.moves[a, b] > _RARE
            ]
        )
    table(f"The commonest chords, in {key}", list(idioms), list(zip_longest(*chords, fillvalue="")))
    table("The commonest changes of chord", list(idioms), list(zip_longest(*moves, fillvalue="")))
    rates = zip_longest(*(found.changes.tolist() for found in idioms.values()), fillvalue="")
    rows = [[bar, *row] for bar, row in enumerate(rates, 1)]
    table(f"Changes of chord in each bar of a strain, in {metre}", ["bar", *idioms], rows, digits=2)


def print_habits(style: Style) -> None:
    """A line each for its rests, strains and figures, if it has them."""
    lines = []
    if style.rests:
        entries = f"; {style.imitation_share:.0%} of pieces open in imitation" if style.imitates else ""
        lines.append(f"Rests: some voice rests for {style.rest_share:.0%} of the time{entries}")
    if style.strains:
        forms = (f"{form} {share:.0%}" for form, share in style.strains.usual_forms())
        lines.append(f"Strains of eight bars: {', '.join(forms)}")
    if style.patterns:
        textures = Counter(pattern.texture for pattern in style.patterns)
        lines.append(f"Patterns: {', '.join(f'{count} {texture}' for texture, count in textures.items())}")
    if lines:
        print("", *lines, sep="\n")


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
    bar = Metre.parse(args.metre or "4/4")
    context = context_of(key, bar)
    table("The style", list(style.about), [list(style.about.values())])
    print_habits(style)
    idioms = habits(style.chords, key, bar)
    _print_chords(idioms, key, bar)
    # The ensemble's voice layers are no table that could be printed, so B-S shows the style's voice leading.
    counted = load_network("B-S") if network.learnt else network
    if network.learnt and str(Slot.of(counted, counted.layers[1], context)) not in style.layers:
        context = context_of(key, Metre())  # the chorales have few metres
    slot = _slot(style, counted, args.layer, context)
    if network.learnt:
        names = [*SECTIONS, "end"]
        graph = phrase_graph(style.layers["cadences"], cadence_structure())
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
    if style.patterns:
        print("\n# The style's patterns, as a file of your own would have them\n")
        print(toml_of(style.patterns), end="")
    if args.out:
        from . import pictures

        series = {slot.layer.plays[0]: symbols, f"{slot.layer.label} pairs": pairs}
        figures = {"rank-frequency.png": pictures.rank_frequency(series), "chords.png": pictures.strains(idioms)}
        if graph is not None:
            figures["phrase-graph.png"] = pictures.phrase_graph(names, graph)
        written = [
            write_beside(args.out / name, pictures.encode(figure, Path(name))) for name, figure in figures.items()
        ]
        print("\nThe pictures are", ", ".join(map(str, written)))
