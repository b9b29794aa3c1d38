"""Made-up players of a song, who take liberties with its time and its notes."""

from typing import NamedTuple

import numpy as np

from ripieno.agent import Played

SLIPS = [-4, -3, -2, -2, -1, -1, 1, 1, 2, 2, 3, 4]  # semitones


class Struck(NamedTuple):
    time: float
    pitch: int
    position: float | None  # None for a note that is not in the score
    end: float = 0.0
    velocity: int = 80
    marks: tuple[str, ...] = ()


def rubato(crotchets, tempo, rng, depth=0.15, start=2.0, slowing=0.25):
    """From position to time: two waves of tempo, up to `depth` together, and a ritardando in the last six crotchets."""
    grid = np.arange(0, crotchets + 8, 1 / 12)
    long, short = (np.sin(2 * np.pi * (grid / rng.uniform(*span) + rng.random())) for span in ((24, 48), (8, 20)))
    period = 60 / tempo / (1 + depth * (0.7 * long + 0.3 * short))
    period *= 1 + slowing * np.clip((grid - crotchets + 6) / 6, 0, 1)
    times = start + np.cumsum([0, *period[:-1]]) / 12
    return lambda position: float(np.interp(position, grid, times))


def performed(notes, clock, rng=None, jitter=0.015, shift=0):
    """A score's notes at the times that a clock gives their positions."""
    played = []
    for note in notes:
        on = clock(note.start) + (rng.normal(0, jitter) if rng else 0)
        played.append(Struck(on, note.pitch + shift, note.start, max(clock(note.end) - 0.04, on + 0.03)))
    return sorted(played, key=lambda note: note.time)


def with_faults(notes, rng, wrong=0.05, missing=0.05, added=0.05):
    """A wrong or an added note lies within a third of a right one."""
    played = []
    for note, following in zip(notes, [*notes[1:], None]):
        slip, other = (int(n) for n in rng.choice(SLIPS, 2))
        luck = rng.random()
        if luck >= missing:
            played.append(note._replace(pitch=note.pitch + slip) if luck < missing + wrong else note)
        if following and rng.random() < added:
            time = rng.uniform(note.time, following.time)
            played.append(Struck(time, note.pitch + other, None, time + 0.08))
    return played


def improvised(score, clock, rng, start, end, shift=0.0):
    """Scales, leaps and rests in a score's key, between two positions. The clock runs `shift` crotchets later."""
    scale = [pitch for pitch in range(60, 85) if pitch % 12 in score.key.scale]
    degree = len(scale) // 2
    direction = 1
    played = []
    while start < end:
        length = float(rng.choice([0.5, 1, 1.5, 2], p=[0.6, 0.25, 0.05, 0.1]))
        direction *= -1 if rng.random() < 0.3 or not 2 < degree + direction < len(scale) - 3 else 1
        degree = int(
            np.clip(degree + direction * rng.choice([0, 1, 2, 3], p=[0.08, 0.62, 0.2, 0.1]), 0, len(scale) - 1)
        )
        if rng.random() > 0.08:
            on = clock(start + shift) + rng.normal(0, 0.015)
            played.append(Struck(on, scale[degree], None, clock(min(start + length, end) + shift) - 0.04))
        start += length
    return played


def events_of(notes):
    """A key that is struck again has come up first."""
    events = []
    struck = {}
    for note in sorted(notes, key=lambda note: -note.time):
        end = min(note.end, struck.get(note.pitch, 1e9) - 0.001)
        events += [Played(note.time, note.pitch, note.velocity), Played(max(end, note.time + 1e-4), note.pitch, 0)]
        struck[note.pitch] = note.time
    return sorted(events, key=lambda event: event.time)


def downbeats(take, song, clock, shift=0):
    """For each bar line under the tune that has a chord: whether that is played, and within 60 ms if it is new."""
    struck = np.array([note.time for note in take.struck()])
    for bar in song.bars:
        chord = song.chord_at(bar.start)
        if chord and song.step_for(0, 0) <= bar.start <= song.last:
            time = clock(bar.start / 4)
            near = struck[np.abs(struck - time) <= 0.06]
            is_new = chord != song.chord_at(bar.start - 1)
            under = [pitch for voice, pitch in take.sounding(near[-1] if len(near) else time + 0.06).items() if voice]
            is_right = all(chord.has(pitch - shift) for pitch in under)
            yield is_right and bool(len(near) if is_new else under)


def with_left_hand(notes, song, clock, rng):
    """A bass note on each bar line and a chord on every other beat, under the tune."""
    under = []
    for bar in song.bars:
        for step in range(bar.start, bar.start + bar.metre.bar, bar.metre.beat):
            if song.start <= step <= song.last and (chord := song.chord_at(step)):
                pitches = [36 + chord.bass] if step == bar.start else [p for p in range(45, 57) if chord.has(p)]
                times = clock(step / 4) + rng.normal(0.01, 0.015, len(pitches))
                under += [Struck(time, pitch, None, time + 0.2) for time, pitch in zip(times, pitches)]
    return sorted([*notes, *under], key=lambda note: note.time)


def with_ornaments(notes, rng, share=0.3):
    """That share of the longer notes get a grace note before them, or a mordent, a turn or a trill."""
    played = []
    for note in notes:
        length = note.end - note.time
        if length < 0.4 or rng.random() > share:
            played.append(note)
        elif figure := [(), (0, -1, 0), (0, 2, 0, -1, 0), (0, 2) * int(length / 0.2) + (0,)][rng.integers(4)]:
            for n, interval in enumerate(figure):
                time = note.time + 0.075 * n
                end = note.end if n == len(figure) - 1 else time + 0.07
                played.append(Struck(time, note.pitch + interval, None if n else note.position, end))
        else:
            played += [Struck(note.time - 0.08, note.pitch + 2, None, note.time), note]
    return sorted(played, key=lambda note: note.time)
