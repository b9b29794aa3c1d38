"""Plots."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..models.harmony.inspection import Habits
from ..music import Note, RipienoError


def encode(figure: Figure, path: Path) -> bytes:
    if path.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg"):
        raise RipienoError(f"{path}: a picture's name must end in .png, .svg, .pdf or .jpg")
    buffer = io.BytesIO()
    figure.savefig(buffer, format=path.suffix[1:].lower(), dpi=110)
    return buffer.getvalue()


def line_and_rewards(notes: Sequence[Note], rewards: np.ndarray) -> Figure:
    """`rewards` is (notes and rests, layers)."""
    figure = Figure((11, 6), layout="constrained")
    layers = rewards.shape[1]
    line, *rows = figure.subplots(1 + layers, squeeze=False, height_ratios=[3] + [1] * layers)[:, 0]
    line.hlines([n.pitch for n in notes], [n.start for n in notes], [n.end for n in notes], linewidth=2.5)
    line.set(ylabel="MIDI pitch", xlabel="crotchets", xlim=(0, notes[-1].end))
    for axes, layer in zip(rows, reversed(range(layers))):
        axes.fill_between(range(len(rewards)), rewards[:, layer], color=f"C{layer + 1}", linewidth=0, step="mid")
        axes.set(ylabel=("notes", "motifs", "phrases")[layer] + "\nreward", ylim=(0, 1), xlim=(0, len(rewards)))
    rows[-1].set_xlabel("note")
    return figure


def rank_frequency(series: Mapping[str, Counter[str]]) -> Figure:
    figure = Figure((6, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, counts in series.items():
        ordered = np.array(sorted(counts.values(), reverse=True))
        ranks = np.arange(1, len(ordered) + 1)
        (drawn,) = axes.loglog(ranks, ordered, "o", markersize=3, label=name)
        axes.loglog(ranks, ordered[0] / ranks, ":", color=drawn.get_color(), label="Zipf's law")
    axes.set(xlabel="rank", ylabel="frequency")
    axes.legend()
    return figure


def strains(idioms: Mapping[str, Habits]) -> Figure:
    """For each idiom, the chance of its commonest chords on every beat of a strain."""
    figure = Figure((9, 2.3 * len(idioms)), layout="constrained")
    rows = figure.subplots(len(idioms), squeeze=False)[:, 0]
    for axes, (idiom, found) in zip(rows, idioms.items()):
        bars = len(found.chords)
        shown = [chord for chord in (-found.shares).argsort()[:8] if found.shares[chord] > 0.005]
        chances = found.chords.reshape(-1, len(found.names))[:, shown].T
        extent = (1, bars + 1, len(shown) - 0.5, -0.5)
        image = axes.imshow(chances, aspect="auto", cmap="Blues", vmin=0, vmax=1, extent=extent)
        axes.set_yticks(range(len(shown)), [found.names[chord] for chord in shown])
        axes.set(title=idiom, xticks=range(1, bars + 1))
        figure.colorbar(image, label="chance")
    rows[-1].set_xlabel("bar of the strain")
    return figure


def phrase_graph(names: Sequence[str], moves: np.ndarray) -> Figure:
    figure = Figure((1.9 * len(names), 2.6), layout="constrained")
    axes = figure.subplots()
    axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(-1, 1))
    axes.axis("off")
    for n, name in enumerate(names):
        axes.text(n, 0, name, ha="center", va="center", bbox={"boxstyle": "round,pad=0.6", "facecolor": "#f3e3c0"})
    for a, b in zip(*np.nonzero(moves > 0.005)):
        if a == b:
            start = (a - 0.12, 0.15)
            end = (a + 0.12, 0.15)
            bend = -1.8
            label = (a, 0.62)
        elif b == a + 1:
            start = (a + 0.24, 0)
            end = (b - 0.24, 0)
            bend = 0
            label = (a + 0.5, 0.1)
        else:
            start = (a, -0.15)
            end = (b, -0.15)
            bend = 0.3
            label = ((a + b) / 2, -0.85)
        axes.annotate(
            "", end, start, arrowprops={"arrowstyle": "-|>", "color": "k", "connectionstyle": f"arc3,rad={bend}"}
        )
        axes.text(*label, f"{moves[a, b]:.2f}", ha="center")
    return figure
