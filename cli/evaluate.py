"""`ripieno evaluate`"""

import json
import math
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..models import Network, Style
from ..models.evaluation import layer_bits, voice_bits
from ..music import Grid, RipienoError, Score, four_part, load_corpus, one_line, split_by_tune
from ..music.files.read import read_many
from .display import progress, report_skipped, table
from .options import band_of
from .paths import expand


def _bits(style: Style, network: Network, scores: Sequence[Score]) -> dict[str, Any]:
    if network.learnt:
        return voice_bits(style, scores)
    found = layer_bits(style.layers, network, scores)
    bits = {label: each.bits for label, each in found.items()}
    bits["total"] = sum(bits.values())
    worst = max(found.values(), key=lambda each: each.rejected)
    return {label: None if math.isnan(value) else value for label, value in bits.items()} | {
        "rejected": f"{worst.rejected} of {worst.pieces}"
    }


def run(args: Namespace) -> None:
    style, network = band_of(args)
    with progress() as report:
        scores, skipped = read_many(expand(args.paths), report)
        report_skipped(skipped)
        if args.paths and not scores:
            raise RipienoError("there are no scores to evaluate")
        training, held_out = split_by_tune(load_corpus("bach", report))
    if args.thesis:
        from .thesis_tables import print_tables

        print_tables(training, held_out)
        return
    sets = {"these": scores} if scores else {"Bach, training": training}
    sets["Bach, held out"] = held_out
    results = {
        "cross_entropy": {name: _bits(style, network, each) for name, each in sets.items()},
        "measures": {},
        "line": {},
    }
    known = [Grid.of(score) for score in training]
    if in_parts := [Grid.of(score) for score in scores if len(score.voices) > 1]:
        results["measures"]["these"] = four_part(in_parts, known)
    unseen = [Grid.of(score) for score in held_out]
    results["measures"]["Bach"] = four_part(known + unseen)
    results["measures"]["Bach"]["copied"] = four_part(unseen, known)["copied"]
    melodies = [score.melody for score in scores if len(score.voices) == 1]
    if lines := [one_line([note.pitch for note in melody]) for melody in melodies]:
        medians = {name: float(np.median([line[name] for line in lines])) for name in lines[0]}
        results["line"]["these"] = medians
    if args.json:
        print(json.dumps(results, indent=1))
        return
    titles = (
        f"Cross-entropy by layer of {network.name}, in bits a symbol"
        + ", told the key and the coming cadence unless past only" * network.learnt,
        "Four-part measures",
        "Single lines, medians",
    )
    for title, digits, rows in zip(titles, (3, 2, 1), results.values()):
        if rows:
            columns = list(max(rows.values(), key=len))
            cells = [[name, *("-" if row.get(c) is None else row[c] for c in columns)] for name, row in rows.items()]
            table(title, ["", *columns], cells, digits)
