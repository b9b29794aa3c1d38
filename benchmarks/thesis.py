"""The thesis's networks: their smoothing, hierarchy against flat, and how they heed temperature and given chords."""

import re
import subprocess
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from common import arguments, chorales, table
from peers import RIPIENO, ROOT, Server
from rigs import bach

from ripieno.models import load_network
from ripieno.models.evaluation import layer_bits
from ripieno.models.thesis.comparison import compare, cross_validate
from ripieno.music import VOICES, Chord, read

NETWORKS = ("B-S", "S-B", "B-S-A-T", "B-S-A-S-T", "BS-AT")
SMOOTHINGS = (0.01, 0.03, 0.1, 0.3)
BACKOFFS = (0, 10, 30, 100, 300, 1000)
TEMPERATURES = (0.4, 1, 1.8)
CHART = "G . Em | C D7 | Bm . E7 | Am/C A7 | D . Eb | Cm . F#dim | G"  # in 3/4, so two changes are off the beat
MESSAGES = ("C", "Ab", "F#m7", "C/E", "B7", "Dm", "Ebmaj7", "G7")


def smoothing():
    rows = []
    for name in (*NETWORKS, "B-S-quaver"):
        deep = cross_validate(load_network(name), list(product(SMOOTHINGS, BACKOFFS)), chorales()[0])
        searches = {"back-off": deep, "Lidstone": {each: bits for each, bits in deep.items() if not each[1]}}
        if name in NETWORKS:
            searches["flat"] = cross_validate(load_network(f"{name}-flat"), [(s, 0) for s in SMOOTHINGS], chorales()[0])
        for kind, found in searches.items():
            best = min(found, key=found.get)
            rows.append([name, kind, *best, f"{found[best]:.3f}"])
    table(["cross-validated on the training pieces", "", "smoothing", "backoff", "bits"], rows)


def hierarchy():
    rows = []
    for told, name in product((False, True), NETWORKS):
        results = compare(load_network(name), load_network(f"{name}-flat"), *chorales(), told_marks=told)
        flat, *others = results.values()
        rows.append([name + ", told the marks" * told, flat.cells[0], *(each.cells[1] for each in others)])
    table(["held out", *results], rows)


def ripieno(*words):
    subprocess.run([RIPIENO, *map(str, words)], check=True, capture_output=True)


def temperature():
    rows = []
    for name in NETWORKS:
        cells = []
        for value in TEMPERATURES:
            with tempfile.TemporaryDirectory() as folder:
                flags = ("--network", name, "--temperature", value, "--key", "C", "--seed", 1)
                ripieno("generate", "-o", folder, "--count", 20, *flags)
                scores = [read(path) for path in sorted(Path(folder).iterdir())]
            foreign = np.mean([note.pitch % 12 not in score.key.scale for score in scores for note in score.notes])
            bits = sum(each.bits for each in list(layer_bits(bach().layers, load_network(name), scores).values())[1:])
            cells.append(f"{bits:.2f}, {100 * foreign:.1f}%")
        rows.append([name, *cells])
    table(["bits a symbol in the pitch layers, and notes out of the key, at", *TEMPERATURES], rows)


def is_heard(chord, added, tune=()):
    """Only its notes, with its own bass lowest; and in four parts its third too."""
    parts = [*added, *tune]
    has_third = len(parts) < len(VOICES) or chord.by_importance[1] in {pitch % 12 for pitch in parts}
    return bool(added) and all(map(chord.has, added)) and min(added) % 12 == chord.bass and has_third


def harmonized(name, *flags):
    heard = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(3):
            out = Path(folder) / "a.musicxml"
            ripieno("harmonize", ROOT / "examples" / "melody.abc", "-o", out, "--network", name, "--seed", seed, *flags)
            score = read(out)
            after_upbeat = [each for each in score.chords if each[0] >= score.metre.crotchets]
            for at, chord in after_upbeat[: len(re.findall(r"[A-G]\S*", CHART))]:
                now = {voice: n.pitch for voice, line in score.voices.items() for n in line if n.start <= at < n.end}
                tune = [now.pop("soprano")] if "soprano" in now else []
                heard.append(is_heard(chord, list(now.values()), tune))
    return 100 * np.mean(heard)


def served(name, *flags, messages=False):
    """On each beat, against the chord that was sent, or that the song has in that bar."""
    heard = []
    with Server("--network", name, "--tempo", 240, "--seed", 1, "--texture", "chorale", *flags) as server:
        server.osc.expect("beat")
        for n in range(4 * len(MESSAGES)):
            chord = MESSAGES[n // 4]
            if messages and n % 4 == 0:
                server.osc.send("chord", chord)
            bar = server.osc.expect("beat")[0]
            server.osc.listen(0.05)
            chord = chord if messages else MESSAGES[(bar - 1) % len(MESSAGES)]
            heard.append(is_heard(Chord.parse(chord), list(server.osc.sounding().values())))
    return 100 * np.mean(heard)


def chords():
    rows = [
        [
            name,
            harmonized(name, "--chords", CHART),
            harmonized(name, "--chords", CHART, "--live"),
            served(name, messages=True),
            served(name, "--chords", " | ".join(MESSAGES)),
        ]
        for name in NETWORKS
    ]
    table(["% of chords that are heard", "harmonize", "--live", "a message", "a song"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (smoothing, hierarchy, temperature, chords)}
    for name in arguments(__doc__, parts=",".join(parts)).parts.split(","):
        parts[name]()
