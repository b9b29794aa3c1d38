"""Made-up players who count in and have no song loaded, for tests and benchmarks of keeping the beat."""

from typing import NamedTuple

import numpy as np

from ripieno.agent import Beat, Do, Played
from ripieno.music import STEPS

_START = 1.0  # the first tap


def _wave(bars, rng):
    return np.sin(2 * np.pi * (bars / rng.uniform(2, 8) + rng.random()))


def _arch(bars, rng):
    """Each phrase presses on to its middle and holds back at its end."""
    return 1 - 2 * (2 * (bars / rng.choice([2, 4]) % 1) - 1) ** 2


def _walk(bars, rng):
    """A new tempo to make for, in every half bar."""
    marks = np.arange(0, bars[-1] + 1, 0.5)
    return np.interp(bars, marks, rng.uniform(-1, 1, len(marks)))


def _lurch(bars, rng):
    """Every quarter of a bar has a tempo of its own."""
    return rng.uniform(-1, 1, int(4 * bars[-1]) + 1)[(4 * bars).astype(int)]


# How the tempo strays, from -1 to 1, at so many bars from the first bar line.
RUBATOS = {"wave": _wave, "arch": _arch, "walk": _walk, "lurch": _lurch}


class Playing(NamedTuple):
    events: list
    beats: np.ndarray  # seconds, from the first note to the last
    numbers: np.ndarray  # of those beats in their bars, from 1

    def in_place(self, out):
        """For each beat, whether the nearest that was sent has its number, and is within a third of a beat."""
        times, numbers = np.array([(b.time, b.beat) for b in out if isinstance(b, Beat)]).T
        nearest = np.abs(times - self.beats[:, None]).argmin(axis=1)
        is_near = np.abs(times[nearest] - self.beats) < np.gradient(self.beats) / 3
        return is_near & (numbers[nearest] == self.numbers)

    def tempos(self, out):
        return np.array([b.tempo for b in out if isinstance(b, Beat) and self.beats[0] <= b.time <= self.beats[-1]])


def counted_in(melody, metre, tempo, rng, rubato=0.0, shape="wave", jitter=0.015):
    """After a bar of taps, and those of the next that come before an upbeat. The notes count from a bar line."""
    steps = np.arange(STEPS * melody[-1].end + 2)
    pace = 60 / STEPS / tempo / (1 + rubato * RUBATOS[shape](steps / metre.bar, rng))
    first = STEPS * melody[0].start
    pace[steps < first] = 60 / STEPS / tempo
    clock = _START + metre.bar * 60 / STEPS / tempo + np.cumsum([0, *pace[:-1]])
    taps = np.arange(0, metre.bar + first - 0.01, metre.beat)
    events = [Do(_START + tap * 60 / STEPS / tempo, "tap") for tap in taps]
    for note in melody:
        on, off = np.interp([STEPS * note.start, STEPS * note.end], steps, clock)
        on += rng.normal(0, jitter)
        events += [Played(on, note.pitch, 80), Played(max(off - 0.05, on + 0.01), note.pitch, 0)]
    beats = np.flatnonzero((steps % metre.beat == 0) & (steps >= first) & (steps <= STEPS * melody[-1].start))
    return Playing(events, clock[beats], beats % metre.bar // metre.beat + 1)


def syncopation(melody, metre):
    """The share of notes that start off the beat and last over the next."""
    starts = STEPS * np.array([note.start for note in melody])
    within = starts[:-1] % metre.beat
    return float(np.mean((within > 0) & (within + np.diff(starts) > metre.beat + 0.01)))


def anticipated(melody, share, rng):
    """With a share of the notes on the first and third beats of 4/4 played a quaver early, where there is room."""
    notes = [melody[0]]
    for note in melody[1:]:
        before = notes[-1]
        if note.start % 2 == 0 and note.start - before.start >= 1 and rng.random() < share:
            note = note._replace(start=note.start - 0.5, duration=note.duration + 0.5)
            notes[-1] = before._replace(duration=min(before.duration, note.start - before.start))
        notes.append(note)
    return notes
