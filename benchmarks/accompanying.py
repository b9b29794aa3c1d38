"""What it plays under lead sheets' melodies, read from the notes that sound: chords, keys and endings."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import mido
import numpy as np
from common import arguments, half_of, hymns, melody_of, table
from threadpoolctl import threadpool_limits

from ripieno.agent import Agent, Do, Played, Report, harmonize
from ripieno.models import load_style
from ripieno.music import REST, Grid, read, write
from ripieno.music.files.read import read_many
from ripieno.music.score import in_force

BARS = 32
TRIADS = [(root, minor) for root in range(12) for minor in (False, True)]


def opening(score):
    bars = list(score.bars())
    end = bars[min(BARS + (score.start > 0), len(bars)) - 1][1]
    notes = tuple(n._replace(duration=min(n.end, end) - n.start) for n in score.melody if n.start < end - 0.01)
    return replace(score, voices={"soprano": notes})


def bare(score):
    """The melody and its metre, as a MIDI file with no key signature gives them."""
    kept = {name: getattr(score, name) for name in ("metre", "metre_changes", "tempo")}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "melody.mid")
        write(type(score)({"soprano": score.melody}, **kept), path)
        midi = mido.MidiFile(path)
        for track in midi.tracks:
            track[:] = [m for m in track if m.type != "key_signature"]
        midi.save(path)
        return read(path)


def triad_in(pitches):
    """The major or minor triad with most of these notes, and of several the one on the bass."""
    classes = {pitch % 12 for pitch in pitches}

    def fit(triad):
        root, minor = triad
        return len(classes & {root, (root + 4 - minor) % 12, (root + 7) % 12}), root == min(pitches) % 12

    return max(TRIADS, key=fit) if pitches else None


def triad_of(chord):
    return chord.root, bool(chord.mask >> (chord.root + 3) % 12 & 1 and not chord.mask >> (chord.root + 4) % 12 & 1)


def sounding(done, times):
    """The triad that the added voices make at each time."""
    grid = Grid.of(done, legato=1)
    rows = (grid.pitch[min(max(round(4 * time) - grid.first, 0), len(grid) - 1), 1:].tolist() for time in times)
    return [triad_in([pitch for pitch in row if pitch != REST]) for row in rows]


def agreement(sheet, triads_at):
    """The share of beats with the sheet's triad, and how often each of the two changes."""
    grid = Grid.of(sheet)
    times = [time for time in ((grid.beats + grid.first) / 4).tolist() if in_force(sheet.chords, time, None)]
    wanted = [triad_of(in_force(sheet.chords, time, None)) for time in times]
    played = triads_at(times)
    changes = [sum(a != b for a, b in zip(line, line[1:])) for line in (played, wanted)]
    return np.mean([a == b for a, b in zip(played, wanted)]), *changes


def summed(found):
    shares, played, wanted = np.array(found).T
    return [100 * float(shares.mean()), float(played.sum() / wanted.sum())]


def ends_at_home(score, done):
    """The chord that the last note is met with: at the note, or at the next beat if it comes between two."""
    beat = score.metre.beat / 4
    last = score.melody[-1]
    next_beat = np.ceil(last.start / beat - 0.01) * beat
    (triad,) = sounding(done, [next_beat if next_beat < last.end - 0.01 else last.start])
    return triad == (score.key_at(last.start).tonic, score.key_at(last.start).minor)


def key_changes(score, style):
    """Reported after the first four bars, for each 16 bars."""
    seconds = 60 / score.tempo
    agent = Agent(style, mode="accompany", texture="pad", clock="internal", metre=str(score.metre), tempo=score.tempo)
    out = agent.hear(Do(0, "start"))
    for note in score.melody:
        for time, velocity in ((note.start * seconds, 80), (note.end * seconds - 1e-3, 0)):
            out += agent.run_until(time - 1e-6) + agent.hear(Played(time, note.pitch, velocity))
    bar = score.metre.crotchets
    settled = (score.start + 4 * bar) * seconds
    count = sum(isinstance(each, Report) and each.topic == "key" and each.time > settled for each in out)
    return count, (score.end - score.start) / bar / 16 - 0.25


def sheets(data, name, which):
    scores = read_many([data / "lead-sheets" / name])[0]
    return [s for s in scores if half_of(s) == which and any(c for at, c in s.chords if at < opening(s).end)]


def main():
    args = arguments(__doc__, half=1, every=1, style="bach", texture="pad")
    if not args.data:
        return
    threadpool_limits(1)
    style = load_style(args.style)
    sets = {name: sheets(args.data, name, args.half)[:: args.every] for name in ("folk", "songs")}

    def under(tune, live):
        return harmonize(tune, style, live=live, texture=args.texture)

    rows = []
    for name, scores in sets.items():
        rows.append([f"`{name}`", len(scores)])
        pairs = [(sheet, bare(sheet)) for sheet in map(opening, scores)]
        for live in (False, True):
            rows[-1] += summed([agreement(s, partial(sounding, under(tune, live))) for s, tune in pairs])
    table(["", "Tunes", "Whole %", "Changes", "Live %", "Changes"], rows)

    rows = []
    for name, scores in (("folk", sets["folk"]), ("hymns", hymns(args.data))):
        pairs = [(melody_of(score), bare(score)) for score in scores]
        homes = [np.mean([ends_at_home(s, under(tune, live)) for s, tune in pairs]) for live in (False, True)]
        counts, spans = np.array([key_changes(opening(tune), style) for _, tune in pairs]).T
        steady = np.mean(counts <= np.maximum(spans, 1))
        rows.append([f"`{name}`", *(100 * float(x) for x in homes), counts.sum() / spans.sum(), 100 * float(steady)])
    header = ["Last note on the tonic chord %", "The same, live", "Live changes of key in 16 bars", "At most one %"]
    table(["", *header], rows)


if __name__ == "__main__":
    main()
