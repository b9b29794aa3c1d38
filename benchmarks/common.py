"""What the benchmarks share."""

import argparse
import hashlib
import sys
import time
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from ripieno.music import load_corpus, read, split_by_tune

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its real peers and its rigs


def arguments(about, **options):
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--data", type=Path, help="the folder of outside data that docs/benchmarks.md lists")
    for name, default in options.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    return parser.parse_args()


def table(header, rows):
    """As Markdown, ready for the docs."""

    def cell(value):
        return (
            f"{value:.3g}"
            if isinstance(value, float) and abs(value) < 100
            else f"{value:.0f}"
            if isinstance(value, float)
            else str(value)
        )

    print()
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)


def measures_table(results):
    table(["", *next(iter(results.values()))], [[name, *found.values()] for name, found in results.items()])


def seconds(work, repeats=5):
    """The median time of some runs, after one to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times[1:]))


def chorales():
    return split_by_tune(load_corpus())


def hymns(data):
    return [read(path) for path in sorted((data / "hymns").glob("*.abc"))] if data else []


def half_of(score):
    """Constants may be set on half 0. Figures are reported on half 1."""
    return hashlib.sha256(score.title.encode()).digest()[0] % 2


def melody_of(score):
    return replace(score, voices={"soprano": score.melody})
