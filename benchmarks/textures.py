"""The textures under folk tunes and hymns, with no count-in: stumbles, wrong notes, and what `auto` picks."""

from collections import Counter
from dataclasses import replace

import numpy as np
from common import arguments, half_of, hymns, table
from listening_in import Sounded, notes_of, reported_chords, said, stumbles, time_in_chord
from metre import KINDS, TEMPOS
from rigs import Take
from threadpoolctl import threadpool_limits

from ripieno.agent import PARAMETERS, Played, harmonize
from ripieno.music.files.read import read_many

BARS = 16
JITTER = 0.012  # seconds
START = 1.0
BASS = 3


def performed(score, tempo, rng):
    crotchet = 60 / tempo
    line = [note for note in score.melody if note.start < score.start + BARS * score.metre.crotchets]
    ons = [START + (note.start - score.start) * crotchet + rng.normal(0, JITTER) for note in line]
    events = []
    for note, on, following in zip(line, ons, [*ons[1:], np.inf]):
        off = max(min(on + 0.9 * note.duration * crotchet, following - 0.005), on + 1e-3)
        events += [Played(on, note.pitch, 80), Played(off, note.pitch, 0)]
    return events


def under(score, tempo, **settings):
    """What it put out, and the notes that it played while the player did."""
    events = performed(score, tempo, np.random.default_rng(0))
    take = Take(events, events[-1].time, **settings)
    return take, [note for note in notes_of(take, events[-1].time) if note.start >= events[0].time]


def dance_tempo(score):
    return np.mean(TEMPOS[str(score.metre)])


def counted(notes, texture):
    """The notes that should be in the chord."""
    return [note for note in notes if (note.voice, texture) != (BASS, "walking")]


def on_the_sheet(score, texture):
    score = replace(score, voices={"soprano": score.melody}, tempo=dance_tempo(score), tempo_changes=())
    done = harmonize(score, texture=texture)
    lines = enumerate(done.voices.get(name, ()) for name in ("alto", "tenor", "bass"))
    notes = [Sounded(n + 1, note.pitch, note.velocity, note.start, note.end) for n, line in lines for note in line]
    return time_in_chord(counted(notes, texture), score.chords)


def share(pairs):
    part, whole = np.sum(pairs, axis=0)
    return 100 * float(part / whole)


def picked(score, tempo):
    """The texture at the start of the third bar, the one that sounded longest, and the changes after the third."""
    take, notes = under(score, tempo)
    marks = said(take, "texture")
    settled = START + (score.upbeat + 2.05 * score.metre.crotchets) * 60 / tempo
    spans = Counter()
    for (time, name), (until, _) in zip(marks, [*marks[1:], (notes[-1].end, "")]):
        spans[name] += until - time
    return (
        [name for time, name in marks if time <= settled][-1],
        max(spans, key=spans.get),
        sum(t > settled for t, _ in marks),
    )


def main():
    args = arguments(__doc__, half=1, every=6, textures=",".join(PARAMETERS["texture"].choices))
    if not args.data:
        return
    threadpool_limits(1)
    folk = [s for s in read_many([args.data / "lead-sheets" / "folk"])[0] if half_of(s) == args.half]
    folk = [score for score in folk if str(score.metre) in TEMPOS]
    some = folk[:: args.every]
    rows = []
    for texture in filter(None, args.textures.split(",")):
        takes = [
            under(score, dance_tempo(score), texture=texture)
            for score in (folk if texture == "auto" and args.every == 6 else some)
        ]
        quick = share([(stumbles(notes), len(notes)) for _, notes in takes])
        live = share([time_in_chord(counted(notes, texture), reported_chords(take)) for take, notes in takes])
        rows.append(
            [f"`{texture}`", len(takes), quick, live, share([on_the_sheet(score, texture) for score in some[::2]])]
        )
    table(["", "Tunes", "Within 120 ms %", "In its own chord, live %", "In the sheet's chord, `harmonize` %"], rows)

    kinds = {kind: [(s, dance_tempo(s)) for s in folk if KINDS[str(s.metre)] == kind] for kind in set(KINDS.values())}
    kinds = {kind: tunes[:: max(len(tunes) * args.every // 200, 1)] for kind, tunes in sorted(kinds.items())}
    kinds["Hymns"] = [(score, score.tempo) for score in hymns(args.data) if half_of(score) == args.half]
    rows = []
    for kind, tunes in kinds.items():
        early, longest, changes = zip(*(picked(*tune) for tune in tunes))
        names = (", ".join(f"{name} {n}" for name, n in Counter(each).most_common()) for each in (early, longest))
        rows.append([kind, len(tunes), *names, float(np.mean(changes))])
    table(["", "Tunes", "After two bars", "For most of 16 bars", "Later changes, a tune"], rows)


if __name__ == "__main__":
    main()
