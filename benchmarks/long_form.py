"""Hours alone with default settings, on the virtual clock. `--plot FILE` draws the first as a piano roll."""

import numpy as np
from common import arguments, table
from listening_in import notes_of, said, shape
from rigs import Take
from threadpoolctl import threadpool_limits

from ripieno.agent.texture.curiosity import Curious

HOUR = 3600
ROWS = 6


def draw(take, path):
    from matplotlib.collections import LineCollection
    from matplotlib.colors import to_rgba
    from matplotlib.figure import Figure

    figure = Figure(figsize=(15, 11), layout="constrained")
    notes = notes_of(take, HOUR)
    lines = [[(note.start / 60, note.pitch), (note.end / 60, note.pitch)] for note in notes]
    colours = [to_rgba(f"C{note.voice}", min(max(note.velocity - 20, 10) / 80, 1)) for note in notes]
    for row, axes in enumerate(figure.subplots(ROWS)):
        span = (60 / ROWS * row, 60 / ROWS * (row + 1))
        axes.add_collection(LineCollection(lines, colors=colours, linewidths=2.2))
        axes.set(xlim=span, ylim=(33, 90), yticks=[36, 48, 60, 72], yticklabels=["C2", "C3", "C4", "C5"])
        for time, name in said(take, "texture"):
            if span[0] <= time / 60 < span[1]:
                axes.text(time / 60, 85, name, fontsize=8, clip_on=True)
    figure.supxlabel("Minutes. Each voice has a colour, which is paler when it is soft")
    figure.savefig(path, dpi=90)


def boredom(take):
    """The share of pieces after which it is bored: by the hour's top line, and by that line stuck in a loop."""
    line = [note.pitch for note in notes_of(take, HOUR) if note.voice == 0]
    pieces = [line[at : at + 60] for at in range(0, len(line) - 60, 60)]
    curious = Curious("feedforward")
    found = {"new": [], "loop": []}
    for n, piece in enumerate(pieces):
        kind = "loop" if n % 3 == 2 else "new"
        for step, pitch in enumerate(piece[:4] * 15 if kind == "loop" else piece):
            curious.hear(pitch, 4 * (60 * n + step))
        found[kind].append(curious.end_piece())
    return [100 * float(np.mean(found[kind])) for kind in found]


def main():
    args = arguments(__doc__, hours=3, plot="")
    threadpool_limits(1)
    rows = []
    for seed in range(args.hours):
        take = Take(until=HOUR, seed=seed)
        found = shape(take, HOUR)
        rows.append([seed, *found.values(), *boredom(take)])
        if args.plot and not seed:
            draw(take, args.plot)
    table(["seed", *found, "bored by its own tunes %", "by a four-note loop %"], rows)


if __name__ == "__main__":
    main()
