"""A pianist plays folk tunes with the sheet's chords in the left hand, and no split: does it play those chords?"""

from functools import partial

import numpy as np
from accompanying import agreement, opening, sheets, summed, triad_in
from common import arguments, table
from rigs import Take
from threadpoolctl import threadpool_limits

from ripieno.agent import Played
from ripieno.models import load_style
from ripieno.music.score import in_force

JITTER = 0.012  # seconds


def _tones(chord, lowest):
    root = lowest + (chord.root - lowest) % 12
    third, fifth = (
        next((s for s in steps if chord.mask >> (root + s) % 12 & 1), steps[0]) for steps in ((4, 3), (7, 6, 8))
    )
    return root, root + third, root + fifth


def block(chord, quaver, metre):
    return _tones(chord, 43) if quaver % (metre.beat // 2) == 0 else ()


def oompah(chord, quaver, metre):
    beat, within = divmod(quaver, metre.beat // 2)
    if metre.beat == 6:
        return (_tones(chord, 36)[:1], (), _tones(chord, 45))[within]
    is_bass = beat == 0 or (beat == 2 and metre.beats == 4)
    return () if within else _tones(chord, 36)[:1] if is_bass else _tones(chord, 45)


def alberti(chord, quaver, metre):
    figure = (0, 1, 2) if metre.beat == 6 else (0, 2, 1, 2, 1, 2) if metre.beats == 3 else (0, 2, 1, 2)
    return (_tones(chord, 43)[figure[quaver % len(figure)]],)


def spread(chord, quaver, metre):
    root, third, fifth = _tones(chord, 36)
    figure = (root, fifth, third + 12, fifth, third + 12, fifth)[
        : 3 if metre.beat == 6 else 6 if metre.beats == 3 else 4
    ]
    return (figure[quaver % len(figure)],)


def played(sheet, pattern, style, texture, rng):
    seconds = 60 / min(sheet.tempo, 140)
    notes = [(note.start, note.duration, note.pitch) for note in sheet.melody]
    for start, end, metre in sheet.bars():
        for quaver in range(round(2 * (end - start))):
            if pattern and (chord := in_force(sheet.chords, start + quaver / 2, None)):
                notes += [(start + quaver / 2, 0.5, pitch) for pitch in pattern(chord, quaver, metre)]
    events = []
    for start, length, pitch in notes:
        time = max(start * seconds + rng.normal(0, JITTER), 0)
        events += [Played(time, pitch, 70), Played(time + 0.9 * length * seconds, pitch, 0)]
    settings = {"tempo": 60 / seconds, "metre": str(sheet.metre), "clock": "internal", "texture": texture}
    return Take(events, sheet.end * seconds, band=[style], mode="accompany", **settings), seconds


def triads(take, seconds, late, times):
    return [triad_in(list(take.sounding((time + late) * seconds).values())) for time in times]


def main():
    args = arguments(__doc__, half=1, every=5, texture="pad")
    if not args.data:
        return
    threadpool_limits(1)
    style = load_style()
    tunes = [opening(s) for s in sheets(args.data, "folk", args.half)[:: args.every] if not s.metre_changes]
    rows = []
    for pattern in (None, block, oompah, alberti, spread):
        rng = np.random.default_rng(0)
        takes = [played(sheet, pattern, style, args.texture, rng) for sheet in tunes]
        early, late = (
            summed([agreement(sheet, partial(triads, *take, late)) for sheet, take in zip(tunes, takes)])
            for late in (0.25, 0.9)
        )
        rows.append([pattern.__name__ if pattern else "none", early[0], late[0], early[1]])
    table(["Left hand", "Agreement a sixteenth into the beat %", "Most of a crotchet into it %", "Changes"], rows)


if __name__ == "__main__":
    main()
