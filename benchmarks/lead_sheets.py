"""Harmonises tunes that have chords or words: does it obey the symbols, and does what it writes read back?"""

import tempfile
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
from common import arguments, melody_of, table
from threadpoolctl import threadpool_limits

from ripieno.agent import harmonize
from ripieno.models import load_style
from ripieno.music import Grid, four_part, read, write
from ripieno.music.files.read import read_many
from ripieno.music.theory.chords import mask_of

FOLDERS = {"lead-sheets/folk": 6, "lead-sheets/songs": 2, "more-hymns": 3, "lieder": 6}  # with every nth piece taken


def obedience(done, chords):
    """At each beat and change under a symbol: only its notes, its bass, and the three that matter most."""
    grid = Grid.of(done, legato=1)
    starts = [round(at * 4) - grid.first for at, _ in chords]
    for step in sorted({*grid.beats.tolist(), *(step for step in starts if 0 <= step < len(grid))}):
        passed = np.searchsorted(starts, step, "right")
        if passed and (chord := chords[passed - 1][1]):
            pitches = grid.pitch[step].tolist()
            yield (
                mask_of(pitches[1:]) & ~chord.mask == 0,
                pitches[3] % 12 == chord.bass,
                mask_of(chord.by_importance[:3]) & ~mask_of(pitches) == 0,
            )


def essence(score):
    """All that a page should hold. A breath is not written, so notes are told by their starts."""
    chords = [next(run) for _, run in groupby(score.chords, key=lambda mark: mark[1])]
    return {
        "notes": {name: [(n.pitch, round(n.start, 2)) for n in line] for name, line in score.voices.items()},
        "bars": [round(start, 2) for start, _, _ in score.bars()],
        "words": [(round(word.start, 2), *word[1:]) for word in score.words],
        "chords": [(round(at, 2), chord) for at, chord in chords if at < score.end - 0.01],
        "heading": (score.title, score.composer, score.more_words, str(score.key)),
    }


def lost_in(done, path):
    write(done, path)
    before, after = essence(done), essence(read(path))
    return [name for name in before if before[name] != after[name]]


def main():
    args = arguments(__doc__, show=0)
    threadpool_limits(1)
    style, rows = load_style(), []
    for name, every in FOLDERS.items() if args.data else ():
        tunes = [melody_of(score) for score in read_many([args.data / name])[0][::every]]
        done = [harmonize(tune, style, seed=n) for n, tune in enumerate(tunes)]
        kept = [check for each, tune in zip(done, tunes) for check in obedience(each, tune.chords)]
        free = (harmonize(replace(tune, chords=()), style) for tune in tunes if tune.chords)
        control = [
            check[0]
            for each, tune in zip(free, (t for t in tunes if t.chords))
            for check in obedience(each, tune.chords)
        ]
        same, folded = [], []
        with tempfile.TemporaryDirectory() as folder:
            for each in done:
                lost = [lost_in(each, Path(folder, "a" + suffix)) for suffix in (".musicxml", ".abc")]
                same.append(not any(lost))
                folded += [bool(read(Path(folder, "a.abc")).repeats)] if each.repeats else []
                if args.show and any(lost):
                    print(each.title, lost)
        shares = [*np.mean(kept, axis=0), np.mean(control)] if kept else [None] * 4
        shares += [np.mean(folded) if folded else None, np.mean(same)]
        parallels = four_part([Grid.of(each) for each in done])["parallels"]
        rows.append([f"`{name}`", len(tunes), *("" if s is None else 100 * float(s) for s in shares), float(parallels)])
    header = [
        "In the chord %",
        "Its bass %",
        "Main notes %",
        "In the chord, not told %",
        "Keeps repeats %",
        "Reads back %",
    ]
    table(["", "Tunes", *header, "Parallels %"], rows)


if __name__ == "__main__":
    main()
