"""The installed command, start to finish, on small and large inputs; and styles trained on the hymns."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from common import arguments, chorales, hymns, melody_of, table
from peers import RIPIENO, Server

from ripieno.music import split_by_tune, write


def timed(line):
    """Through GNU time, since a child of this process would count this one's memory as its own."""
    done = subprocess.run(["time", "-f", "%e %M", RIPIENO, *line.split()], capture_output=True, text=True, check=True)
    took, kilobytes = map(float, done.stderr.split()[-2:])
    return [f"`{line}`", took, kilobytes / 1000]


def first_note():
    start = time.perf_counter()
    with Server(midi=True) as server:
        server.osc.expect("note")
        took = server.osc.of("note")[0][0] - start
        server.osc.listen(2)
        process = psutil.Process(server.pid)
        ports = sum(child.memory_info().rss for child in process.children())
        return took, (process.memory_info().rss + ports) / 1e6


def evaluated(line):
    return json.loads(
        subprocess.run([RIPIENO, "evaluate", "--json", *line.split()], capture_output=True, check=True).stdout
    )


def hymn_styles(data):
    paths = sorted((data / "hymns").glob("*.abc"))
    scores = hymns(data)
    training, held_out = split_by_tune(scores)
    for folder, chosen in (("hymns", scores), ("five", training[::8][:5]), ("unseen", held_out)):
        Path(folder).mkdir()
        for score in chosen:
            shutil.copy(paths[scores.index(score)], folder)
    rows = [["bach", "", evaluated("unseen")["cross_entropy"]["these"]["mean"], "", ""]]
    for name in ("hymns", "five"):
        took = timed(f"train {name} -o {name}.style")[1]
        timed(f"generate --style {name}.style --count 50 -o from-{name}")
        found = evaluated(f"from-{name}")["measures"]["these"]
        rows.append(
            [
                name,
                took,
                evaluated(f"unseen --style {name}.style")["cross_entropy"]["these"]["mean"],
                found["chords"],
                found["parallels"],
            ]
        )
    table(["style", "seconds to train", "bits on held-out hymns", "chords", "parallels"], rows)


def main():
    args = arguments(__doc__)
    data, (training, held_out) = args.data and args.data.absolute(), chorales()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        tune = melody_of(next(s for s in held_out if 62 <= s.end <= 68))
        for times in (1, 10, 100):
            line = tuple(n._replace(start=n.start + 68 * k) for k in range(times) for n in tune.melody)
            write(replace(tune, voices={"soprano": line}, phrase_ends=()), f"{16 * times}-bars.mid")
        write(tune, "16-bars.musicxml")
        for count in (25, 250):
            for n, score in enumerate(training[:count]):
                write(score, f"{count}-files/{n}.mid")
        rows = [
            [
                "`serve`, to its first note, with its two MIDI ports",
                *np.median([first_note() for _ in range(5)], axis=0).tolist(),
            ]
        ]
        lines = ["--help", "generate -o a.mid", "generate --count 100 -o many", "evaluate many"]
        lines += [
            f"harmonize {name} -o a.mid"
            for name in ("16-bars.mid", "160-bars.mid", "1600-bars.mid", "16-bars.musicxml")
        ]
        lines += [
            "improvise --notes 2000 -o a.mid",
            "train 25-files -o a.style",
            "train 250-files -o a.style",
            "inspect",
            "evaluate --thesis",
        ]
        table(["", "seconds", "peak MB"], rows + [timed(line) for line in lines])
        if data:
            hymn_styles(data)


if __name__ == "__main__":
    main()
