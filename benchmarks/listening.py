"""Following a player's key and pulse, on a virtual clock, with no song loaded.

`--tuning 1` gives the tunes and pianists that constants may be set on.
"""

import csv
import math
from dataclasses import replace

import mido
import numpy as np
from common import arguments, chorales, hymns, table
from music21 import note, stream
from rigs import Rig
from singers import RUBATOS, anticipated, counted_in, syncopation
from threadpoolctl import threadpool_limits

from ripieno.agent import Agent, Beat, Do, NoteOut, Played
from ripieno.models import load_style
from ripieno.music import REST, Grid, Key, four_part
from ripieno.music.files.read import read_many

AIR_TEMPO = 56
SYNCOPATED_TEMPOS = (84, 100, 120, 140)
SYNCOPATED = 0.08  # the share of a song's notes
TUNING_PIANISTS = 4


def play(agent, events, until):
    out = agent.hear(Do(0, "start"))
    for event in sorted(events, key=lambda e: e.time):
        out += agent.run_until(event.time) + agent.hear(event)
    return out + agent.run_until(until)


def f_measure(out, truth):
    """Each true beat is matched by at most one that was sent within 70 ms of it."""
    sent = np.array([b.time for b in out if isinstance(b, Beat) and truth[0] - 0.07 <= b.time <= truth[-1] + 0.07])
    hits = sum(np.abs(sent - time).min() <= 0.07 for time in truth) if len(sent) else 0
    return 2 * hits / (len(sent) + len(truth))


def wandering(score, style, rng):
    """The melody with its tempo wandering by 15% either way, and 20 ms of jitter."""
    grid, base = Grid.of(score), rng.uniform(64, 112)
    steps = np.arange(len(grid) + 1)
    tempo = base * (1 + 0.15 * np.sin(2 * np.pi * (steps / rng.uniform(96, 192) + rng.random())))
    clock = rng.uniform(2, 4) + np.cumsum(15 / tempo)
    events = []
    for n in score.melody:
        on, off = np.interp([4 * n.start - grid.first, 4 * n.end - grid.first], steps, clock)
        events += [Played(on + rng.normal(0, 0.02), n.pitch, 80), Played(off - 0.06, n.pitch, 0)]
    out = play(Agent(style, seed=int(rng.integers(10**6))), events, clock[-1])
    # What sounds in the middle of each of the player's own sixteenths.
    pitch = np.full((len(grid), 4), REST)
    pitch[:, 0] = grid.pitch[:, 0]
    for o in out:
        if isinstance(o, NoteOut) and o.voice:
            pitch[np.searchsorted((clock[:-1] + clock[1:]) / 2, o.time) :, o.voice] = o.pitch if o.velocity else REST
    last = int(4 * score.melody[-1].start - grid.first)
    return replace(grid, pitch=pitch), f_measure(out, clock[grid.beats[grid.beats <= last]])


def krumhansl(notes):
    line = stream.Stream([note.Note(n.pitch, quarterLength=n.duration) for n in notes])
    found = line.analyze("Krumhansl")
    return Key(found.tonic.pitchClass, found.mode == "minor")


def heard_key(style, score, notes):
    """As it is reported a beat after the last of these notes, which are played to a click."""
    agent = Agent(style, mode="accompany", texture="pad", clock="internal", tempo=60, metre=str(score.metre))
    events = [Played(at, n.pitch, velocity) for n in notes for at, velocity in ((n.start, 80), (n.end - 0.01, 0))]
    play(agent, events, notes[-1].end + 0.3)
    return agent.status.key


def pianist(path, style, metre, beat, bar):
    """After a bar of taps at the pianist's opening tempo. `beat` is in the file's units."""
    rows = np.array([[float(x) for x in row] for row in list(csv.reader(path.open()))[1:]])
    onsets, places = rows[:, 0] + 10, rows[:, 4]
    period = (np.interp(places[0] + 6, places, onsets) - onsets[0]) / 6 * beat
    taps = bar + round(places[0] / beat) % bar
    events = [Do(onsets[0] - period * (taps - n), "tap") for n in range(taps)]
    for on, (_, off, pitch, velocity, _) in zip(onsets, rows):
        events += [Played(on, int(pitch), int(velocity)), Played(off + 10, int(pitch), 0)]
    out = play(Agent(style, metre=metre, mode="accompany"), events, onsets[-1] + 1)
    return f_measure(out, np.interp(np.arange(places[0], places[-1] + 0.01, beat), places, onsets))


def whole_performance(path):
    """Every message of a piano performance, pedal and all, through a MIDI input. Counts what is left sounding."""
    rig = Rig(mode="accompany")
    for message in mido.MidiFile(path):
        rig.run(message.time)
        if not message.is_meta:
            rig.input.hear(rig.time, bytes(message.bytes()))
    rig.run(40)
    return [path.stem, len(rig.struck()), len(rig.sounding()), rig.conductor.counts["faults"]]


def pianists_table(data, style, tuning):
    rows = []
    for name, metre, *rest in [("Mozart", "6/8", 3, 2), ("Mozart", "3/4", 1, 3), ("Schubert", "3/4", 1, 3)]:
        paths = sorted(data.glob(f"performances/{name}*.csv"))[: TUNING_PIANISTS if tuning else None]
        found = [pianist(path, style, metre, *rest) for path in paths]
        rows.append([name, metre, np.mean(found), "" if tuning else np.mean(found[TUNING_PIANISTS:])])
    table(["pianists", "counted in", "beat F", "pianists 5 to 8"], rows)


def counted_row(name, tunes, style, tempos, **manner):
    """`tunes` are melodies with their metres. One has slipped if most of its last eight beats are out of place."""
    found = []
    for n, (melody, metre) in enumerate(tunes):
        tempo = tempos[n % len(tempos)]
        playing = counted_in(melody, metre, tempo, np.random.default_rng(n), **manner)
        agent = Agent(style, metre=str(metre), mode="accompany", texture="pad")
        out = play(agent, playing.events, playing.beats[-1] + 1)
        has_slipped = playing.in_place(out)[-8:].mean() < 0.5
        found.append((f_measure(out, playing.beats), has_slipped, playing.tempos(out).max() / tempo))
    beat_f, slipped, fastest = np.array(found).T
    return [name, len(tunes), beat_f.mean(), int(slipped.sum()), int((fastest > 1.5).sum()), fastest.max()]


def counted_table(data, style, tuning):
    def openings(scores):
        """The first 16 bars of those in one common metre."""
        usual = (s for s in scores if not s.metre_changes and str(s.metre) in ("4/4", "3/4", "6/8", "2/4", "2/2"))
        return [([n for n in s.melody if n.start < 16 * s.metre.crotchets], s.metre) for s in usual]

    airs = openings(read_many([data / "more-hymns"])[0][::5] if tuning else hymns(data))
    songs = openings(read_many([data / "lead-sheets" / ("train" if tuning else "songs")])[0])
    rng = np.random.default_rng(0)
    syncopated = {
        "syncopated songs": [song for song in songs if syncopation(*song) > SYNCOPATED],
        "hymns, anticipated": [(anticipated(air, 0.7, rng), metre) for air, metre in airs if str(metre) == "4/4"],
    }
    rows = [
        counted_row(f"hymns at {AIR_TEMPO}, 20% rubato: {shape}", airs, style, [AIR_TEMPO], rubato=0.2, shape=shape)
        for shape in RUBATOS
    ]
    for name, tunes in syncopated.items():
        for rubato in (0, 0.05):
            rows.append(counted_row(f"{name}, {rubato:.0%} rubato", tunes, style, SYNCOPATED_TEMPOS, rubato=rubato))
    table(["counted in", "tunes", "beat F", "slipped", "ran away", "fastest, times the count"], rows)


def main():
    args = arguments(__doc__, seed=1, tuning=0)
    threadpool_limits(1)
    style, rng, (training, held_out) = load_style(), np.random.default_rng(args.seed), chorales()
    sets = (
        {"training chorales": training[::6]}
        if args.tuning
        else {"held-out chorales": held_out, "hymns": hymns(args.data)}
    )
    rows = []
    for name, scores in sets.items():
        scores = [s.transposed((n - s.key.tonic + 6) % 12 - 6) for n, s in enumerate(scores)]
        if not scores:
            continue
        grids, beats = zip(*(wandering(score, style, rng) for score in scores))
        found = four_part(grids)
        ours = sum(heard_key(style, s, s.melody[:8]) != s.key for s in scores)
        theirs = sum(krumhansl(s.melody[:8]) != s.key for s in scores)
        jumps, afresh = [], []
        for s in scores:
            bar = s.metre.crotchets
            opening = [n._replace(pitch=n.pitch + 6) for n in s.melody if n.start < s.start + 2 * bar]
            later = [n._replace(start=n.start + math.ceil((s.end - s.start) / bar - 0.01) * bar) for n in opening]
            jumps.append(heard_key(style, s, [*s.melody, *later]) == s.key.transposed(6))
            afresh.append(heard_key(style, s, opening) == s.key.transposed(6))
        rows.append(
            [
                name,
                len(scores),
                found["chords"],
                found["parallels"],
                np.mean(beats),
                ours,
                theirs,
                sum(jumps),
                sum(afresh),
            ]
        )
    table(
        [
            "",
            "melodies",
            "chords",
            "parallels",
            "beat F",
            "key errors",
            "Krumhansl's",
            "tritone followed",
            "the same bars alone",
        ],
        rows,
    )
    if args.data:
        performances = sorted(args.data.glob("performances/*.mid"))
        table(["whole performance", "notes sent", "stuck", "faults"], map(whole_performance, performances))
        pianists_table(args.data, style, args.tuning)
        counted_table(args.data, style, args.tuning)


if __name__ == "__main__":
    main()
