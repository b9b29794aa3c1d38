"""Random tunes, sung or played in random rooms, with the right answer for each frame."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..frames import HOP, PITCH, Analyser
from ..network import NO_NOTE, OLD, Features
from .instruments import played
from .samples import Sample, assembled, sample_sets
from .singers import Manner, sung
from .sound import RATE, Heard, Recording, in_a_room, loudness, noise, tones

_SECONDS = 16
_LEAPS = np.arange(-12, 13)
_LEAP_ODDS = np.array([25, 13, 18, 6, 4, 4, 0.3, 2, 0.7, 0.7, 0.3, 0.1, 1])[np.abs(_LEAPS)]
_SCOOP = 15  # hops
_LAG = 0.015  # seconds by which a note's end shows in a frame


class Lesson(NamedTuple):
    """A row for each frame."""

    inputs: np.ndarray
    ages: np.ndarray  # as the network's classes
    offsets: np.ndarray


def _tune(rng: np.random.Generator, low: float, high: float, shortest: float) -> list[Heard]:
    unit = shortest * np.exp(rng.uniform(0, 1.1))
    legato = rng.uniform(0.5, 1)
    notes = []
    pitch = round(rng.uniform(low, high))
    time = rng.uniform(0.5, 1.5)
    while time < _SECONDS:
        length = unit * rng.choice([1, 2, 3, 4, 8], p=[0.42, 0.34, 0.1, 0.1, 0.04]) * rng.uniform(0.85, 1.2)
        sounds = length if rng.random() < legato else max(length * rng.uniform(0.5, 0.95), 0.7 * shortest)
        notes.append(Heard(time, pitch, time + sounds))
        time += length + rng.uniform(0.2, 1.5) * (rng.random() < 0.1)
        odds = _LEAP_ODDS * (low - 1 <= pitch + _LEAPS) * (pitch + _LEAPS <= high + 1)
        pitch += int(rng.choice(_LEAPS, p=odds / odds.sum()))
    return notes


@cache
def _as_they_settle(data: Path, instrument: str) -> list[list[Sample]]:
    """Each sample with the pitch that it really comes to, since a singer may be flat of their label."""

    def measured(sample: Sample) -> Sample:
        errors = Analyser(RATE).frames(sample.sound)[int(sample.onset / HOP) + _SCOOP :, PITCH] - sample.pitch
        error = float(np.median(errors[np.abs(errors) < 2]))
        return sample._replace(pitch=sample.pitch + error, origin=sample.origin and sample.origin + error)

    return [list(map(measured, samples)) for samples in sample_sets(data, instrument, held_out=False)]


def _performance(data: Path, rng: np.random.Generator) -> Recording:
    luck = rng.random()
    if luck < 0.52:
        low = rng.uniform(39, 66)
        return sung(_tune(rng, low, low + 15, 0.14), Manner.random(rng), rng)
    if luck < 0.72:
        low = rng.uniform(37, 79)
        return played(_tune(rng, low, low + 17, 0.08), rng)
    is_voice = luck < 0.9
    sets = _as_they_settle(data, "voice" if is_voice else "sax")
    samples = sets[rng.integers(len(sets))]
    pitches = [each.pitch for each in samples]
    return assembled(_tune(rng, min(pitches), max(pitches) + 2, 0.16 if is_voice else 0.11), samples, rng)


def _band(notes: list[Heard], rng: np.random.Generator) -> np.ndarray:
    """Chords that come just after some of the notes, and between them."""
    times = {note.onset + rng.uniform(0.04, 0.12) for note in notes if rng.random() < 0.5}
    times = sorted({*times, *rng.uniform(0, _SECONDS, rng.integers(2, 20)).tolist()})
    chords = [
        Heard(time, root + above, later)
        for time, later, root in zip(times, times[1:], rng.integers(38, 56, len(times)).tolist())
        for above in (0, rng.choice([7, 12]), rng.choice([15, 16]))
        if rng.random() < 0.8 and later > time + 0.05
    ]
    return tones(chords, tilt=rng.uniform(1, 2.5), decay=rng.choice([0.4, 1.0, np.inf]))


def _bumps(size: int, rng: np.random.Generator) -> np.ndarray:
    """Steps, knocks and rustles."""
    envelope = np.zeros(size)
    for start in rng.integers(0, size - RATE, 6):
        envelope[start : start + RATE] += rng.random() * np.exp(-np.arange(RATE) / RATE / rng.uniform(0.005, 0.15))
    return envelope * noise(size, rng, rng.uniform(0, 1.5))


def lesson(data: Path, seed: int) -> Lesson:
    rng = np.random.default_rng(seed)
    dry, notes = _performance(data, rng)
    level = loudness(dry)
    if rng.random() < 0.3:
        band = _band(notes, rng)[: len(dry)]
        dry[: len(band)] += band * level / loudness(band) * 10 ** (-rng.uniform(9, 24) / 20)
    if rng.random() < 0.25:
        dry += 0.5 * level * _bumps(len(dry), rng)
    direct = rng.uniform(-2, 10) if rng.random() < 0.55 else rng.uniform(10, 30)
    sound = in_a_room(dry, rng, rng.uniform(20, 55), direct, rng.uniform(0.25, 0.9))
    frames = Analyser(RATE).frames(sound)
    times = HOP * np.arange(1, len(frames) + 1)
    ages = np.full(len(frames), NO_NOTE)
    offsets = np.zeros(len(frames), np.float32)
    for onset, pitch, end in notes:
        span = slice(*np.searchsorted(times, (onset, end + _LAG)))
        offsets[span] = pitch - frames[span, PITCH]
        ages[span] = np.minimum(np.arange(span.stop - span.start), OLD)
    return Lesson(Features().of(frames), ages, offsets)
