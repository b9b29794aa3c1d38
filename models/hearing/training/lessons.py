"""Random tunes, sung or played in random rooms, with the right answer for each frame."""

from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..frames import HOP, PITCH, Analyser
from ..network import NO_NOTE, OLD, Features
from .instruments import played
from .samples import Sample, assembled, sample_sets
from .singers import Manner, sung
from .sound import RATE, Heard, Recording, in_a_room, loudness, noise, tones

_SECONDS = 16
_LEAPS = np.arange(-12, 13)
_LEAP_ODDS = np.array([25, 13, 18, 6, 4, 4, 0.3, 2, 0.7, 0.7, 0.3, 0.1, 1])[np.abs(_LEAPS)]
_RINGING = 0.3  # seconds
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
    time = rng.uniform(0.5, 2)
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


def _synthesised(notes: list[Heard], rng: np.random.Generator) -> Recording:
    notes = [note._replace(end=note.end - 0.04) for note in notes]
    return Recording(tones(notes, tilt=rng.choice([0.7, 1.5, 3, 9])), notes)


def _performance(data: Path, rng: np.random.Generator) -> Recording:
    luck = rng.random()
    if luck < 0.52:
        low = rng.uniform(39, 66)
        return sung(_tune(rng, low, low + 15, 0.14), Manner.random(rng), rng)
    if luck < 0.72:
        low = rng.uniform(37, 79)
        notes = _tune(rng, low, low + 17, 0.08)
        return played(notes, rng) if luck < 0.69 else _synthesised(notes, rng)
    is_voice = luck < 0.9
    sets = _as_they_settle(data, "voice" if is_voice else "sax")
    samples = sets[rng.integers(len(sets))]
    pitches = [each.pitch for each in samples]
    return assembled(_tune(rng, min(pitches), max(pitches) + 2, 0.16 if is_voice else 0.11), samples, rng)


def _band(notes: list[Heard], rng: np.random.Generator) -> list[Heard]:
    """Chords that come just after some of the notes, and have them in."""
    changes = [(note.onset + rng.uniform(0, 0.12), round(note.pitch)) for note in notes if rng.random() < 0.6]
    chords = []
    for (time, top), (later, _) in zip(changes, [*changes[1:], (_SECONDS + 1, 0)]):
        root = top - int(rng.choice([0, 4, 7]))
        voices = (38 + (root - 38) % 12, 48 + (root + 7 - 48) % 12, 55 + (root + 4 - 55) % 12)
        spans = [(time, later)] if rng.random() < 0.6 else [(time, (time + later) / 2), ((time + later) / 2, later)]
        chords += [Heard(start, pitch, end) for start, end in spans for pitch in voices if rng.random() < 0.8]
    return [note for note in chords if note.end > note.onset + 0.05]


def _bumps(size: int, rng: np.random.Generator) -> np.ndarray:
    """Steps, knocks and rustles."""
    envelope = np.zeros(size)
    for start in rng.integers(0, size - RATE, 6):
        envelope[start : start + RATE] += rng.random() * np.exp(-np.arange(RATE) / RATE / rng.uniform(0.005, 0.15))
    return envelope * noise(size, rng, rng.uniform(0, 1.5))


def _recorded(dry: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In a room; or straight from a synth, where silence is nothing at all. Some have a noise gate, or are clipped."""
    direct = rng.uniform(-2, 10) if rng.random() < 0.55 else rng.uniform(10, 30)
    sound = in_a_room(dry, rng, rng.uniform(20, 55), direct, rng.uniform(0.25, 0.9))
    luck = rng.random()
    if luck < 0.12:
        return dry
    if luck < 0.2:
        return sound * (uniform_filter1d(np.abs(dry), RATE // 10) > 0.03 * loudness(dry))
    if luck < 0.25:
        return (sound / loudness(sound) * rng.uniform(0.5, 3)).clip(-1, 1)
    sound[: int(rng.uniform(0, 0.4) * RATE)] = 0
    return sound


def _frames(sound: np.ndarray, band: list[Heard]) -> np.ndarray:
    """With the band's notes shunned, as the tracker does when it is told of them."""
    analyser = Analyser(RATE)
    cuts = sorted({0, len(sound), *(int(time * RATE) for note in band for time in (note.onset, note.end + _RINGING))})
    frames = []
    for start, end in pairwise(cuts):
        analyser.shun({round(note.pitch) for note in band if note.onset < (start + 1) / RATE < note.end + _RINGING})
        frames.append(analyser.frames(sound[start:end]))
    return np.concatenate(frames)


def lesson(data: Path, seed: int) -> Lesson:
    rng = np.random.default_rng(seed)
    dry, notes = _performance(data, rng)
    level = loudness(dry)
    band = _band(notes, rng) if rng.random() < 0.35 else []
    if band:
        echo = tones(band, tilt=rng.uniform(1, 2.5), decay=rng.choice([0.4, 1.0, np.inf]))[: len(dry)]
        dry[: len(echo)] += echo * level / loudness(echo) * 10 ** (-rng.uniform(8, 20) / 20)
    if rng.random() < 0.25:
        dry += 0.5 * level * _bumps(len(dry), rng)
    frames = _frames(_recorded(dry, rng), band if rng.random() < 0.75 else [])
    times = HOP * np.arange(1, len(frames) + 1)
    ages = np.full(len(frames), NO_NOTE)
    offsets = np.zeros(len(frames), np.float32)
    for onset, pitch, end in notes:
        span = slice(*np.searchsorted(times, (onset, end + _LAG)))
        offsets[span] = pitch - frames[span, PITCH]
        ages[span] = np.minimum(np.arange(span.stop - span.start), OLD)
    return Lesson(Features().of(frames), ages, offsets)
