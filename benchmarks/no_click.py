"""Finds tempo and bar lines in MIDI files that were played with no click.

Real pianists, and scores played by a program with rubato and uneven timing.
"""

import re
import tempfile
from pathlib import Path

import mido
import numpy as np
import symusic
from common import arguments, chorales, table

from ripieno.music import Metre, RipienoError, load_corpus, read
from ripieno.music.files.read import read_many
from ripieno.music.files.write_midi import midi_file, track_of

TICK = 0.5  # seconds in a crotchet of a file with no tempo


def performed(score, tempo, rng):
    """A MIDI file's bytes, and the seconds at which its bars begin."""
    grid = np.arange(0, score.end + 2, 0.5)
    pace = 60 / tempo * (1 + 0.06 * np.sin(grid / 5 + rng.uniform(0, 6)) + rng.normal(0, 0.02, len(grid)))
    clock = 0.7 + np.cumsum([0, *pace[:-1] / 2])
    events = []
    for note in score.notes:
        start, end = np.interp([note.start, note.end], grid, clock) + rng.normal(0, 0.008)
        events.append((start / TICK, mido.Message("note_on", note=note.pitch, velocity=int(rng.integers(66, 82)))))
        events.append(((start + 0.9 * (end - start)) / TICK, mido.Message("note_off", note=note.pitch)))
    bars = [start for start, _, _ in score.bars() if start >= score.start]
    return midi_file([track_of(events)]), np.interp(bars, grid, clock)


def bar_lines(score, first_onset):
    times, tempos = np.array([(0, score.tempo), *score.tempo_changes, (1e6, 60)]).T
    clock = np.cumsum([0, *(np.diff(times) * 60 / tempos[:-1])])
    found = np.interp([start for start, _, _ in score.bars() if start >= score.start], times, clock)
    return found - np.interp(score.start, times, clock) + first_onset


def judged(path, true_lines, **hints):
    """Whether the tempo is one that people count, the bars are as long, half or twice, and their lines agree."""
    try:
        score = read(path, **hints)
    except RipienoError:
        return True, False, False, False
    first = min(n.time for track in symusic.Score(path).to("second").tracks for n in track.notes)
    found = bar_lines(score, first)
    ratio = len(found) / len(true_lines)
    near = [np.abs(few[:, None] - many).min(axis=1) < 0.1 for few, many in ((found, true_lines), (true_lines, found))]
    related = any(abs(ratio / simple - 1) < 0.12 for simple in (0.5, 1, 2))
    return False, 40 <= score.tempo <= 200, related, related and max(each.mean() for each in near) > 0.8


def played_by_program(scores, tempo_of, folder):
    rng = np.random.default_rng(0)
    for n, score in enumerate(scores):
        tempo = tempo_of(score)
        data, lines = performed(score, tempo, rng)
        (folder / f"{n}.mid").write_bytes(data)
        yield folder / f"{n}.mid", lines, {"metre": score.metre, "tempo": tempo}


def pianists(data):
    for path in sorted((data / "alignments").glob("*.mid")):
        match = path.with_suffix(".match").read_text("utf-8")
        downbeats = dict(re.findall(r"snote\([^\]]*\],\d,(\d+):1,0,.*-note\(\w+,\d+,(\d+)", match))
        lines = np.sort([int(tick) / 960 for tick in downbeats.values()])
        metre = Metre.parse(re.search(r"timeSignature,([\d/]+)", match)[1])
        yield path, lines, {"metre": metre, "tempo": 60 * metre.crotchets / np.median(np.diff(lines))}


def row(name, files):
    files = list(files)
    alone = np.mean([judged(path, lines) for path, lines, _ in files], axis=0)
    told = np.mean([judged(path, lines, **hints)[-1] for path, lines, hints in files])
    return [name, len(files), *(100 * alone).tolist(), 100 * float(told)]


def steady(scores):
    return [score for score in scores if not score.metre_changes and score.end < 600]


def dance_tempo(score):
    return {"2/4": 100, "3/4": 140, "6/8": 165, "9/8": 165}.get(str(score.metre), 190)


def main():
    args = arguments(__doc__)
    sets = {
        "Chorales (constants set on these)": (steady(chorales()[0])[::8], lambda score: 76),
        "Ryan's tunes (and these)": (steady(load_corpus("ryans"))[::20], dance_tempo),
    }
    if args.data:
        folk = read_many([args.data / "lead-sheets/folk"])[0]
        sets["`lead-sheets/folk`"] = (steady(folk)[::10], dance_tempo)
        songs = [read(path) for path in sorted((args.data / "lieder").glob("*.mxl"))[::4]]
        sets["`lieder`"] = (steady(songs), lambda score: min(max(score.tempo, 50), 160))
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (scores, tempo_of) in sets.items():
            rows.append(row(name, played_by_program(scores, tempo_of, Path(folder))))
    rows += [row("Pianists", pianists(args.data))] if args.data else []
    table(["", "Files", "Asks %", "Tempo %", "Bar length %", "Bar lines %", "Bar lines, when told %"], rows)


if __name__ == "__main__":
    main()
