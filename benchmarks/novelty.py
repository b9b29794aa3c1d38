"""The novelty layers: the lines that they make beside controls, the paper's claims, and their speed beside artlib."""

import time
import tracemalloc
from dataclasses import replace
from itertools import cycle, product

import numpy as np
from artlib import FuzzyART as Peer
from common import arguments, seconds, table
from lines import after_priming, figures_of, in_their_rhythm, is_within_bounds, line_of, notes_of, told_apart
from threadpoolctl import threadpool_limits

from ripieno.art import PRESETS, WEIGHTINGS, FuzzyART, Improviser
from ripieno.art.code import NOTE_CELLS, RAISED
from ripieno.music import one_line
from ripieno.music.analysis.measures import motifs
from ripieno.music.files.read import read_many

SEEDS = 20
STUCK = 20  # distinct figures in 200 notes
CONTROLS = {"": None, ", random rewards": "random"}


def primers(data, folder):
    """The first 128 notes of 20 tunes."""
    scores = read_many([data / "lead-sheets" / folder])[0]
    return [score.melody[:128] for score in scores[:: len(scores) // SEEDS][:SEEDS]]


def primed_table(melodies):
    cases = product(("bare", "full"), CONTROLS.items())
    rows = [[f"`{name}`{label}", *after_priming(melodies, preset=name, control=how)] for name, (label, how) in cases]
    table(["primed", "from that tune, %", "from any one other", "distinct", "leap"], rows)


def alone_table():
    cases = {
        "`feedforward`": {},
        "the upper layers' reward made flat": {"control": "flat above"},
        "the upper layers' reward made random": {"control": "random above"},
        "all rewards random": {"control": "random"},
        "nothing forgotten": {"preset": replace(PRESETS["full"], tunings=PRESETS["bare"].tunings)},
        "no leaning to steps": {"preset": replace(PRESETS["full"], reach=None)},
        "`one-layer`": {"preset": "one-layer"},
        "`fixed`": {"weighting": "fixed"},
        "`policy`": {"weighting": "policy"},
    }
    rows = []
    for name, how in cases.items():
        lines = [notes_of(seed, 2000, **how) for seed in range(100, 100 + SEEDS)]
        found = [[*one_line([pitch for pitch, _ in notes]).values(), in_their_rhythm(notes)] for notes in lines]
        rows.append([name, *np.median(found, axis=0).tolist(), sum(is_within_bounds(*each[:4]) for each in found)])
    table(["alone, medians", "leap", "loop", "returns", "fresh", "in their rhythm, %", "seeds within bounds"], rows)
    seeds = range(100, 100 + SEEDS)
    rows = [[f"`full`{label}", told_apart(seeds, control=control)] for label, control in CONTROLS.items()]
    table(["", "weighting named from 200 notes, %"], rows)


def paper_tunings(rng):
    """The paper's model, with each number from a third to three times the shipped one."""

    def varied(tuning):
        scales = 3 ** rng.uniform(-1, 1, 4)
        tolerance, rate, ideal, fade = scales * (tuning.tolerance, tuning.rate, tuning.ideal, tuning.fade)
        return replace(tuning, tolerance=tolerance, rate=min(rate, 1), ideal=ideal, fade=min(fade, 1))

    return replace(PRESETS["bare"], tunings=tuple(map(varied, PRESETS["bare"].tunings)))


def claims_table(melodies, trials):
    """At each tuning that makes variations under some weighting, on the next tune: notes 200 to 400 after priming."""
    rng = np.random.default_rng(0)
    found = []
    for seed, melody in zip(range(trials), cycle(melodies)):
        preset = paper_tunings(rng)
        lines = [line_of(seed, 400, melody, preset=preset, weighting=weighting) for weighting in WEIGHTINGS]
        if any(works(line[:64], melody) for line in lines):
            found.append([len(set(motifs(line[200:], 3))) for line in lines])
    found = np.array(found)
    is_stuck = found < STUCK
    explores_most = found == found.max(axis=1, keepdims=True)
    is_alone = explores_most.sum(axis=1, keepdims=True) == 1
    fixed = is_stuck[:, WEIGHTINGS.index("fixed")]
    columns = {
        "stuck": is_stuck.sum(axis=0),
        "free where `fixed` is stuck": (~is_stuck[fixed]).sum(axis=0),
        "distinct figures, median": np.median(found, axis=0),
        "has the most": (explores_most & is_alone).sum(axis=0),
    }
    rows = zip(WEIGHTINGS, np.array(list(columns.values()), int).T.tolist())
    table([f"{len(found)} tunings of {trials}", *columns], [[f"`{name}`", *row] for name, row in rows])


def works(line, melody):
    known = figures_of(melody)
    figures = motifs(line, 3)
    is_varied = len(set(figures)) >= 30 and one_line(line)["leap"] <= 5
    return is_varied and np.mean([figure in known for figure in figures]) >= 0.25


def speed_tables(notes):
    rng = np.random.default_rng(0)
    rows = []
    for count in (300, 2000):
        inputs = rng.random((count, NOTE_CELLS))
        ours, peer = (
            FuzzyART(NOTE_CELLS, 0.99, capacity=count, dtype=np.float32),
            Peer(rho=0.99, alpha=0.001, beta=1.0),
        )
        for row in inputs:
            ours.learn(row)
        peer.fit(np.hstack([inputs, 1 - inputs]))
        base = rng.random(NOTE_CELLS)
        candidates = np.maximum(base, RAISED[24])
        coded = np.hstack([candidates, 1 - candidates])
        assert (
            ours.count == len(peer.W) == count
            and (ours.attempt(base, RAISED[24]).category == peer.predict(coded)).mean() > 0.95
        )
        fast = seconds(lambda a=ours, b=base: a.attempt(b, RAISED[24]), 200)
        slow = seconds(lambda p=peer, c=coded: p.predict(c))
        rows.append([count, 1000 * fast, 1000 * slow, slow / fast])
    table(["categories", "all 49 candidates, ms", "artlib", "ratio"], rows)

    improviser, rows, played = Improviser(), [], 0
    for mark in (2000, notes):
        for _ in range(mark - played - 1000):
            improviser.play(rng)
        times, rewards, played = [], [], mark
        for _ in range(1000):
            start = time.perf_counter()
            improviser.play(rng)
            times.append(1000 * (time.perf_counter() - start))
            rewards.append(improviser.stack.rewards)
        tracemalloc.start()
        for _ in range(500):
            improviser.play(rng)
        held = tracemalloc.get_traced_memory()[0] / 1000
        tracemalloc.stop()
        rows.append(
            [
                mark,
                *np.percentile(times, [50, 99]).tolist(),
                held,
                ", ".join(f"{r:.2f}" for r in np.mean(rewards, axis=0)),
            ]
        )
    table(["at note", "a step, median ms", "99th", "kB held after 500 more", "mean reward by layer"], rows)


def main():
    args = arguments(__doc__, notes=100_000, trials=150, folder="folk", music=1)
    threadpool_limits(1)
    if args.music:
        alone_table()
    if args.music and args.data:
        melodies = primers(args.data, args.folder)
        primed_table(melodies)
        claims_table(melodies, args.trials)
    if args.notes:
        speed_tables(args.notes)


if __name__ == "__main__":
    main()
