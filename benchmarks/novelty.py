"""The novelty layers: the lines that they make, and their speed beside artlib."""

import time
import tracemalloc

import numpy as np
from artlib import FuzzyART as Peer
from common import arguments, seconds, table
from threadpoolctl import threadpool_limits

from ripieno.art import PRESETS, WEIGHTINGS, FuzzyART, Improviser
from ripieno.art.code import NOTE_CELLS, RAISED
from ripieno.music import REST, one_line


def line(weighting, preset, seed):
    improviser, rng, pitches, rewards = (Improviser(weighting, PRESETS[preset]), np.random.default_rng(seed), [], [])
    while len(pitches) < 2000 and len(rewards) < 8000:
        pitch, _ = improviser.play(rng)
        pitches += [pitch] * (pitch != REST)
        rewards.append(max(improviser.stack.rewards))
    return pitches, {
        "no reward, %": 100 * np.mean(np.array(rewards) < 0.01),
        "categories": improviser.stack.layers[0].art.count,
    }


def main():
    args = arguments(__doc__, seeds=20, notes=100_000)
    threadpool_limits(1)
    rows, rng = [], np.random.default_rng(0)
    for preset, weighting in [*((p, w) for p in ("full", "bare") for w in WEIGHTINGS), ("one-layer", "fixed")]:
        lines = [line(weighting, preset, seed) for seed in range(args.seeds)]
        found = [one_line(pitches) | more for pitches, more in lines]
        rows.append([f"{preset}, {weighting}", *np.median([list(f.values()) for f in found], axis=0).tolist()])
        if len(rows) == 1:
            rows.append(
                [
                    "the same, shuffled",
                    *np.median([list(one_line(rng.permutation(p)).values()) for p, _ in lines], axis=0).tolist(),
                    "",
                    "",
                ]
            )
    table(["medians", *found[0]], rows)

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
    for mark in (2000, args.notes):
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


if __name__ == "__main__":
    main()
