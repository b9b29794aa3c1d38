"""The ensemble's music and speed, with default settings and fresh seeds."""

import secrets
import tempfile
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from common import arguments, chorales, hymns, measures_table, melody_of, seconds, table
from threadpoolctl import threadpool_limits

from ripieno.agent import Agent, Do, generate, harmonize
from ripieno.models import load_style
from ripieno.models.voices.training_set import TrainingSet
from ripieno.music import Grid, four_part, read, write


def plain(score, folder):
    """The melody as a bare MIDI file would give it: key and phrases are found again."""
    write(replace(melody_of(score), phrase_ends=(), key=type(score.key)()), folder / "melody.mid")
    return read(folder / "melody.mid")


def main():
    args = arguments(__doc__, pieces=100, seed=secrets.randbelow(10**6))
    threadpool_limits(1)
    style, (training, held_out) = load_style(), chorales()
    known = [Grid.of(score) for score in training]

    def measured(scores, against=known):
        return four_part([Grid.of(score) for score in scores], against)

    def pieces(count, **settings):
        return list(islice(generate(style, seed=args.seed, **settings), count))

    results = {"Bach, all": measured(training + held_out, []), "Bach, held out": measured(held_out)}
    if args.data:
        fakes = [read(path) for path in (args.data / "js-fakes").glob("*.mid")]
        results["JS Fakes"] = measured(fakes, [Grid.of(score) for score in training + held_out])
    results["generated"] = measured(pieces(args.pieces))
    results["generated in 3/4"] = measured(pieces(args.pieces // 2, metre="3/4"))
    with tempfile.TemporaryDirectory() as folder:
        for name, scores in (("held-out chorales", held_out), ("hymns", hymns(args.data))):
            tunes = [plain(score, Path(folder)) for score in scores]
            for live in (False, True) if tunes else ():
                done = (harmonize(tune, style, live=live, seed=args.seed + n) for n, tune in enumerate(tunes))
                results[name + ", live" * live] = measured(done)
    measures_table(results)

    rows = []
    for novelty in (0, 0.25, 0.5, 0.75, 1):
        scores = pieces(30, novelty=novelty)
        loss, steps = TrainingSet.of(scores).nats(style.voices)
        rows.append([novelty, loss.sum() / steps.sum(), measured(scores)["chords"]])
    table(["novelty", "surprise (nats a voice a step)", "chords"], rows)

    agent, times = Agent(style, seed=args.seed), []
    agent.hear(Do(0, "start"))
    for _ in range(4000):
        start = time.perf_counter()
        agent.advance(agent.due())
        times.append(1000 * (time.perf_counter() - start))
    tune = melody_of(next(s for s in held_out if 62 <= s.end <= 68))
    long = replace(
        tune,
        voices={"soprano": tuple(n._replace(start=n.start + 68 * k) for k in range(10) for n in tune.melody)},
        phrase_ends=tuple(at + 68 * k for k in range(10) for at in tune.phrase_ends),
    )
    table(
        ["", "ms"],
        [
            ["a step for four voices, median", float(np.median(times))],
            ["the same, mean", float(np.mean(times))],
            ["harmonise 16 bars", 1000 * seconds(lambda: harmonize(tune, style))],
            ["harmonise 160 bars", 1000 * seconds(lambda: harmonize(long, style), 2)],
        ],
    )


if __name__ == "__main__":
    main()
