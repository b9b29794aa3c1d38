"""What `ripieno train` picks up: rests and entries, strains of eight bars, and figures of accompaniment."""

import secrets
import subprocess
import sys
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import music21
import numpy as np
from common import arguments, table

from ripieno.agent import generate
from ripieno.models import load_style
from ripieno.models.patterns import load_patterns
from ripieno.models.patterns.bars import bars_of
from ripieno.models.patterns.figures import Figure, figure_of
from ripieno.models.patterns.files import SHIPPED
from ripieno.models.patterns.learning import figures_of
from ripieno.models.patterns.lieder import split_songs
from ripieno.models.training import with_strains
from ripieno.models.voices import few
from ripieno.models.voices.entries import opens_in_imitation
from ripieno.models.voices.rests import rest_share
from ripieno.models.voices.strains import Tune
from ripieno.music import REST, Grid, four_part, load_corpus, read, split_by_tune
from ripieno.music.files.read import read_many

CORPUS = Path(music21.__file__).parent / "corpus"
RIPIENO = Path(sys.executable).with_name("ripieno")
NEAR = 0.15  # the share of two bars' attacks that only one of them has
CONTROLS = 20


def files(pattern):
    return sorted(CORPUS.glob(pattern))


def corpora():
    """Constants were set on every 22nd Palestrina and every third trecento piece from the first, and on Mozart."""
    trios = [path for path in files("trecento/*.xml")[1::3] if [len(s.voices) for s in read_many([path])[0]] == [3]]
    return {
        "Palestrina": files("palestrina/*.krn")[11::44],
        "Palestrina, five": files("palestrina/*.krn")[5::264],
        "Monteverdi": files("monteverdi/*.mxl")[1::4],
        "Haydn's quartets": files("haydn/*/*.mxl"),
        "Haydn, five": files("haydn/opus1no1/*.mxl"),
        "Trecento, in three parts": trios,
        "Mozart's quartets (constants set on these)": [p for p in files("mozart/*/*.mxl") if p.parent.name != "k545"],
    }


def trained(paths, folder):
    subprocess.run([RIPIENO, "train", *paths, "-o", folder / "a.style"], check=True, capture_output=True)
    return folder / "a.style"


def generated(style, args, *flags):
    """By the command, and read back from its MIDI files."""
    with tempfile.TemporaryDirectory() as out:
        options = ["--style", style, "--count", str(args.pieces), "--seed", str(args.seed), *flags]
        subprocess.run([RIPIENO, "generate", "-o", out, *options], check=True, capture_output=True)
        return [read(path) for path in sorted(Path(out).iterdir())]


def percent(values):
    return round(100 * float(np.mean(list(values))))


def thin_harmony(scores):
    """Of beats in two or three voices, the % with a third or sixth above the lowest, and the % with a fourth."""
    grids = [Grid.of(score, legato=1) for score in scores]
    chords = [row[row != REST] for grid in grids for row in grid.pitch[grid.beats]]
    above = [set((chord - chord.min()) % 12) for chord in chords if len(chord) in (2, 3)]
    return f"{percent(bool(each & {3, 4, 8, 9}) for each in above)}, {percent(5 in each for each in above)}"


def rests(args, folder):
    shares = []
    harmony = []
    for name, paths in corpora().items():
        source = read_many(paths)[0]
        path = trained(paths, folder)
        ours = generated(path, args)
        style = load_style(path)
        layers = {name: counts for name, counts in style.layers.items() if name != "rests"}
        without = list(islice(generate(replace(style, layers=layers, imitation_share=0), seed=args.seed), args.pieces))
        with patch.object(few, "sound_whole"):
            muted = list(islice(generate(style, seed=args.seed), args.pieces))
        resting = [percent([rest_share(scores)]) for scores in (source, ours, without)]
        imitating = [percent(map(opens_in_imitation, scores)) for scores in (source, ours)]
        cadences = [round(four_part([Grid.of(score) for score in scores])["cadences"]) for scores in (ours, without)]
        shares.append([name, len(source), *resting, *imitating])
        harmony.append([name, *map(thin_harmony, (source, ours, muted)), *cadences])
    table(["", "pieces", "resting: source", "generated", "with no layer", "imitation: source", "generated"], shares)
    table(["", "thirds, fourths: source", "generated", "only muted", "cadences: generated", "with no layer"], harmony)


def squareness(scores):
    tunes = [Tune.of(score) for score in scores]
    forms = [tune.form if tune else "" for tune in tunes]
    repeats = (len(set(form)) < len(form) for form in forms)
    return [len(scores), percent(map(bool, tunes)), percent(repeats), percent(form == "AABB" for form in forms)]


def strains(args, folder):
    rows = [["Ryan's, held out", *squareness(split_by_tune(load_corpus("ryans"))[1])]]
    for metre in ("2/4", "6/8", "4/4"):
        rows.append([f"`ryans` in {metre}", *squareness(generated("ryans", args, "--metre", metre))])
    without = generate(with_strains(load_style("ryans"), []), metre="6/8", seed=args.seed)
    rows.append(["the same in 6/8, with no layers", *squareness(list(islice(without, args.pieces)))])
    if args.data:
        tunes = {path: read_many([path])[0] for path in sorted((args.data / "lead-sheets" / "folk").iterdir())}
        waltzes = [path for path, scores in tunes.items() if scores and all(str(s.metre) == "3/4" for s in scores)]
        rows.append(["Nottingham, in 3/4", *squareness([score for path in waltzes for score in tunes[path]])])
        rows.append(["trained on them", *squareness(generated(trained(waltzes, folder), args, "--metre", "3/4"))])
    table(["", "pieces", "whole strains", "one comes back", "AABB"], rows)


def covered(bars, figures):
    """The % of bars whose bass and upper attacks are exactly those of one of the figures, and the % that are near."""

    def distance(bar):
        alike = (figure.rhythm for figure in figures if bar and figure.metre == bar.metre)
        pairs = [list(zip(bar.rhythm, rhythm)) for rhythm in alike]
        return min((sum(len(a ^ b) for a, b in p) / sum(len(a) + len(b) for a, b in p) for p in pairs), default=1)

    distances = {bar: distance(bar) for bar in set(bars)}
    return [100 * np.mean([distances[bar] <= most for bar in bars]) for most in (0, NEAR)]


def figures(args):
    training, held_out = (read_many(paths)[0] for paths in split_songs(args.data / "lieder"))
    every = [figure_of(bar) for score in held_out for bar in bars_of(score)]
    kept_up = [figure for score in held_out for figure in figures_of(score)]
    shipped = [
        Figure(pattern.metre, tuple((part, "".join(c.sign for c in cells)) for part, cells in pattern.cells.items()))
        for pattern in load_patterns(SHIPPED / "lieder.toml")
    ]
    rng = np.random.default_rng(args.seed)
    readable = [figure for score in training for bar in bars_of(score) if (figure := figure_of(bar))]
    learnt_from = [figure for score in training for figure in figures_of(score)]

    def drawn(pool):
        return [[pool[n] for n in rng.choice(len(pool), len(shipped), replace=False)] for _ in range(CONTROLS)]

    sets = {
        f"the {len(shipped)} shipped patterns": [shipped],
        "as many training bars, at random": drawn(readable),
        "as many training figures, at random": drawn(learnt_from),
    }
    rows = [
        [name, *np.mean([covered(every, each) + covered(kept_up, each) for each in tries], axis=0).tolist()]
        for name, tries in sets.items()
    ]
    print(f"\n{len(held_out)} held-out songs: {len(every)} bars, {percent(map(bool, every))}% of them readable")
    table(["", "all bars: same", "near", f"the {len(kept_up)} figures: same", "near"], rows)


def main():
    args = arguments(__doc__, pieces=30, seed=secrets.randbelow(10**6), only="")
    print(f"Seed {args.seed}")
    with tempfile.TemporaryDirectory() as folder:
        if args.only in ("", "rests"):
            rests(args, Path(folder))
        if args.only in ("", "strains"):
            strains(args, Path(folder))
    if args.data and args.only in ("", "figures"):
        figures(args)


if __name__ == "__main__":
    main()
